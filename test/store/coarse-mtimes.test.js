import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import test from 'ava';
import { makeSite } from '../support/site.js';

// Stands in for a file system that keeps whole seconds, such as ext2: it drops the fraction of each time that is set.
const { futimesSync } = fs;
fs.futimesSync = (fd, atime, mtime) => futimesSync(fd, Math.floor(atime), Math.floor(mtime));
syncBuiltinESMExports();

test('on a file system with whole seconds, each content still gets an mtime of its own', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  const mtimes = [];
  for (const version of ['1', '2', '3', '4']) {
    site.remote.commit('main', { a: version });
    t.like(await site.sync(), { ok: true, warnings: [] });
    mtimes.push(fs.statSync(`${site.dir}/main/a`, { bigint: true }).mtimeNs);
  }
  t.true(mtimes.every((mtime) => mtime % 1_000_000_000n === 0n));
  t.is(new Set(mtimes).size, 4);
});
