import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { scratch, until, writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

const shipped = (name) => fileURLToPath(new URL(`../../systemd/${name}`, import.meta.url));
const run = (program, ...args) => spawnSync(program, args, { encoding: 'utf8' });

/** A root folder on which the user has been made. */
function rootWithUser(t) {
  const root = scratch(t);
  chmodSync(root, 0o755);
  writeFiles(root, { 'etc/passwd': readFileSync('/etc/passwd'), 'etc/group': readFileSync('/etc/group') });
  execFileSync('systemd-sysusers', [`--root=${root}`, shipped('gitroots.sysusers')], { stdio: 'pipe' });
  const [, uid, gid] = /^gitroots:x:(\d+):(\d+):/m.exec(readFileSync(join(root, 'etc/passwd'), 'utf8'));
  return { root, uid: Number(uid), gid: Number(gid) };
}

/** The arguments of `unshare` for a command that sees that root's users, after `setUp`. */
function withUsersOf(root, setUp, ...command) {
  const script = `mount --bind "$0/etc/passwd" /etc/passwd; mount --bind "$0/etc/group" /etc/group; ${setUp}; exec "$@"`;
  return ['--mount', 'sh', '-ec', script, root, ...command];
}

test('systemd-analyze verify has nothing to say about the unit, and does about a mistyped one', (t) => {
  const { status, stderr } = run('systemd-analyze', 'verify', shipped('gitroots.service'));
  t.deepEqual({ status, stderr }, { status: 0, stderr: '' });

  const folder = scratch(t);
  const mistyped = readFileSync(shipped('gitroots.service'), 'utf8').replace('ProtectHome', 'ProtectHomes');
  writeFiles(folder, { 'gitroots.service': mistyped });
  t.regex(run('systemd-analyze', 'verify', join(folder, 'gitroots.service')).stderr, /ProtectHomes/);
});

test("systemd rates the unit's exposure below 3 of 10", (t) => {
  const { status, stdout } = run(
    'systemd-analyze',
    'security',
    '--offline=true',
    '--threshold=30',
    shipped('gitroots.service'),
  );
  t.is(status, 0, stdout);
  t.log(stdout.trim().split('\n').at(-1));
});

test("sysusers and tmpfiles let the user read its secrets and replace the master's file, but not change its config", (t) => {
  const { root, uid, gid } = rootWithUser(t);
  writeFiles(root, {
    'etc/gitroots/api.token': 'a-token',
    'etc/gitroots/gitroots.yaml': '',
    'etc/salt/master.d/roots.conf': '',
  });
  chmodSync(join(root, 'etc/gitroots/api.token'), 0o600);
  execFileSync(
    'unshare',
    withUsersOf(root, ':', 'systemd-tmpfiles', '--create', `--root=${root}`, shipped('gitroots.tmpfiles')),
  );

  const asUser = (script) => spawnSync('sh', ['-ec', script], { cwd: root, uid, gid, encoding: 'utf8' });
  t.is(asUser('cat etc/gitroots/api.token').stdout, 'a-token');
  t.is(asUser('cd etc/salt/master.d; echo new > .next; mv -f .next roots.conf').stderr, '');
  t.is(asUser('mkdir srv/gitroots/salt var/lib/gitroots/mirrors').stderr, '');
  t.regex(asUser('echo >> etc/gitroots/gitroots.yaml').stderr, /Permission denied/);
  t.is(statSync(join(root, 'etc/salt/master.d')).uid, 0);
  t.false(existsSync(join(root, 'etc/puppetlabs')));
});

test('real polkit lets the user restart a master, and nothing else', async (t) => {
  const { root, uid, gid } = rootWithUser(t);
  mkdirSync(join(root, 'rules'));
  writeFiles(root, {
    'rules/50-gitroots.rules': readFileSync(shipped('50-gitroots.rules')),
    'bus.conf': `<busconfig><listen>unix:path=${root}/bus</listen><auth>EXTERNAL</auth><policy context="default">
      <allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`,
  });
  const env = { ...process.env, DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${root}/bus` };
  const start = (program, args, options) => {
    const child = spawn(program, args, { env, stdio: 'ignore', ...options });
    t.teardown(() => child.kill());
    return child;
  };
  start('dbus-daemon', [`--config-file=${root}/bus.conf`, '--nofork']);
  await until(() => existsSync(join(root, 'bus')));
  start('unshare', withUsersOf(root, 'mount --bind "$0/rules" /etc/polkit-1/rules.d', '/usr/lib/polkit-1/polkitd'));

  const [ours, other] = [start('sleep', ['600'], { uid, gid }), start('sleep', ['600'], { uid: 65534, gid: 65534 })];
  const may = ({ pid }, verb, unit) => {
    const question = ['--action-id', 'org.freedesktop.systemd1.manage-units', '-d', 'verb', verb, '-d', 'unit', unit];
    return spawnSync('pkcheck', [...question, '--process', String(pid)], { env }).status;
  };
  await until(() => may(ours, 'restart', 'salt-master.service') === 0);
  t.is(may(ours, 'reload', 'puppetserver.service'), 0);
  const needsPassword = 2;
  t.is(may(ours, 'stop', 'salt-master.service'), needsPassword);
  t.is(may(ours, 'restart', 'ssh.service'), needsPassword);
  t.is(may(other, 'restart', 'salt-master.service'), needsPassword);
});

test('the daemon reports readiness through real systemd-notify, and its commands do not inherit the socket', async (t) => {
  const site = makeSite(t, { target: ({ path }) => ({ restart: ['sh', '-c', 'env > "$0"', path('env')] }) });
  site.remote.commit('main', { 'states/top.sls': '' });
  const receive = `import socket, sys
s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
s.bind(sys.argv[1])
print(s.recv(100).decode())
s.recv(100)`;
  const manager = spawn('python3', ['-c', receive, site.path('notify')]);
  const heard = once(manager.stdout, 'data');
  t.teardown(() => manager.kill());
  await until(() => existsSync(site.path('notify')));

  await startDaemon(t, site, { env: { NOTIFY_SOCKET: site.path('notify') } });
  t.regex(String(await heard), /^READY=1/);
  t.notRegex(await until(() => readFileSync(site.path('env'), 'utf8')), /NOTIFY_SOCKET/);
});
