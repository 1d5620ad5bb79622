import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { scratch } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

// npm works from its cache here, which setup.d/core.sh has filled.

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const npm = (cwd, ...args) =>
  execFileSync('npm', ['--offline', '--no-audit', '--no-fund', ...args], { cwd, encoding: 'utf8', stdio: 'pipe' });
const nobody = { uid: 65534, gid: 65534 };
const home = scratch();
const packed = join(home, 'packed/node_modules/.bin/gitroots');

test.before(() => {
  chmodSync(home, 0o755);
  const [{ filename }] = JSON.parse(npm(checkout, 'pack', '--json', '--ignore-scripts', '--pack-destination', home));
  npm(home, 'install', '--prefix', 'packed', join(home, filename));
});

function saltSite(t) {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/a': '1', 'pillar/top.sls': '' });
  const cli = (bin, args, options) =>
    spawnSync(bin, ['--config', site.file, ...args], { cwd: '/', encoding: 'utf8', ...options });
  return { site, cli };
}

test('installed from its tarball, it syncs', (t) => {
  const { site, cli } = saltSite(t);
  t.like(cli(packed, ['sync']), { status: 0, stderr: '' });
  t.is(site.read('base/states/a'), '1');
});

test('installed from a git URL, it syncs', (t) => {
  const { site, cli } = saltSite(t);
  npm(home, 'install', '--prefix', 'cloned', `git+file://${checkout}`);
  t.like(cli(join(home, 'cloned/node_modules/.bin/gitroots'), ['sync']), { status: 0, stderr: '' });
  t.is(site.read('base/states/a'), '1');
});

test('root drops to the owner of the state, and another user is refused', (t) => {
  const { site, cli } = saltSite(t);
  const giveAway = () => execFileSync('chown', ['-R', '65534:65534', site.root]);
  const first = site.remote.tip('main');
  site.remote.commit('main', { 'states/a': '2' });
  chmodSync(site.root, 0o755);
  giveAway();
  t.like(cli(packed, ['sync'], { ...nobody, env: { PATH: process.env.PATH } }), { status: 0 });

  // It does so even when the state is lost.
  rmSync(site.path('state'), { recursive: true });
  t.like(cli(packed, ['rollback', 'base', '--to', first]), { status: 0 });
  t.is(site.read('base/states/a'), '1');
  t.is(execFileSync('find', [site.root, '!', '-user', 'nobody'], { encoding: 'utf8' }), '');

  const refused = cli(packed, ['sync'], { uid: 4242, gid: 4242 });
  t.is(refused.status, 2);
  t.regex(refused.stderr, /belongs to nobody/);
});
