import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, chownSync, mkdirSync } from 'node:fs';
import test from 'ava';
import { writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

test("doctor as root reads the master's config, and tests permissions as the owner of state_dir", async (t) => {
  const site = makeSite(t);
  writeFiles(site.root, { 'salt/master': 'fileserver_backend: [gitfs]\n', 'cache/.keep': '', token: 'a-token' });
  mkdirSync(site.path('state'), { mode: 0o700 });
  chownSync(site.path('state'), 65534, 65534);
  chmodSync(site.root, 0o755);
  for (const name of ['salt/master', 'token']) chmodSync(site.path(name), 0o600);
  site.configure(
    { config_file: site.path('salt/master.d/roots.conf'), group: 'root' },
    { api: { token_file: 'token' } },
  );
  const { code, stdout } = await site.cli('doctor');
  t.is(code, 1);
  t.regex(stdout, /fail +fileserver_backend is \[gitfs]/);
  t.regex(stdout, /fail +api\.token_file: .* nobody may not read it/);
  t.regex(stdout, /fail +dir: nobody cannot create/);
  t.regex(stdout, /fail +config_file: nobody cannot create/);
  t.regex(stdout, /fail +group: nobody is not in the group root/);
  t.regex(stdout, /warn +nobody cannot write to the cachedir/);
});

test('a fetch that fills the disk says so, and the next run goes on', async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/a.sls': 'one' });
  mkdirSync(site.path('state'));
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=1m,mode=700', 'tmpfs', site.path('state')]);
  t.teardown(() => execFileSync('umount', ['--lazy', site.path('state')]));
  t.true((await site.sync()).ok);
  site.remote.commit('main', { 'states/a.sls': 'two', 'states/large': randomBytes(2_000_000) });
  t.like((await site.sync()).errors[0], { code: 'disk_full' });
  t.is(site.read('base/states/a.sls'), 'one');
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'remount,size=20m', 'tmpfs', site.path('state')]);
  t.deepEqual((await site.sync()).errors, []);
  t.is(site.read('base/states/a.sls'), 'two');
});
