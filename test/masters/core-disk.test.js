import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import test from 'ava';
import { actions, makeSite } from '../support/site.js';

const treeAt = (n) =>
  Object.fromEntries(['states/top.sls', 'states/a/b', 'pillar/p'].map((path) => [path, `${n} ${path} `.repeat(600)]));

for (const [what, keys] of [
  ['dir and the config file', (s) => [{ dir: s.path('small/envs'), config_file: s.path('small/roots.conf') }, {}]],
  ['state_dir', (s) => [{}, { state_dir: s.path('small/state') }]],
]) {
  test(`a full disk under ${what} leaves every environment whole, and the next run finishes the work`, async (t) => {
    const site = makeSite(t);
    mkdirSync(site.path('small'));
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', site.path('small')]);
    t.teardown(() => execFileSync('umount', ['--lazy', site.path('small')]));
    site.configure(...keys(site));
    const { dir, config_file } = site.config.targets.salt;
    site.dir = dir;
    site.configure({ restart: ['cp', config_file, site.path('loaded')], keep: 1, grace: 0 });
    const push = (branch, n) => site.remote.commit(branch, treeAt(n), { from: null });
    for (const branch of ['main', 'pinned', 'b0']) push(branch, 0);
    await site.sync();
    push('pinned', 1);
    await site.sync();
    await (await site.engine()).rollback('pinned', { trigger: 'cli' });

    // Each round leaves one more page free, so the disk runs out at a later write.
    const codes = new Set();
    let hadRoom = false;
    for (let n = 1; !hadRoom; n++) {
      push('main', n);
      push(`b${n}`, n);
      site.remote.remove(`b${n - 1}`);
      const { bavail, bsize } = statfsSync(site.path('small'));
      writeFileSync(site.path('small/filler'), Buffer.alloc((bavail - n + 1) * bsize));
      const run = await site.sync();
      for (const { code, message } of run.errors) codes.add(code === 'disk_full' ? code : `${code}: ${message}`);
      hadRoom = run.ok;
      for (const name of new Set(['base', 'pinned', ...site.environments()])) {
        t.true(
          [0, n - 1, n].some((version) => isDeepStrictEqual(site.tree(name), treeAt(version))),
          `round ${n}: ${name}`,
        );
      }

      rmSync(site.path('small/filler'));
      t.like(await site.sync(), { ok: true, errors: [] }, `round ${n}`);
      t.deepEqual(site.environments(), [`b${n}`, 'base', 'pinned']);
      t.deepEqual(['base', `b${n}`, 'pinned'].map(site.tree), [treeAt(n), treeAt(n), treeAt(0)]);
      t.is(readFileSync(site.path('loaded'), 'utf8'), readFileSync(config_file, 'utf8'));
    }
    t.deepEqual([...codes], ['disk_full']);
  });
}

test('a branch that is too large for the disk keeps neither other branches nor a rollback from going live', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  mkdirSync(site.dir);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', site.dir]);
  t.teardown(() => execFileSync('umount', ['--lazy', site.dir]));
  site.remote.commit('main', treeAt(1));
  await site.sync();
  site.remote.commit('large', Object.fromEntries(Array.from({ length: 900 }, (_, n) => [`f${n}`, `${n}`])));
  for (const name of ['main', 'small']) site.remote.commit(name, treeAt(2));
  t.deepEqual(actions(await site.sync()), { large: 'failed:disk_full', main: 'updated', small: 'created' });
  t.true((await (await site.engine()).rollback('main', { trigger: 'cli' })).ok);
  t.deepEqual(site.tree('main'), treeAt(1));
});
