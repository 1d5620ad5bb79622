// Shows gitroots at work in a temporary folder: a bare repository with the hook, the daemon, and a few pushes.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const project = fileURLToPath(new URL('..', import.meta.url));
const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'gitroots-demo-')));
const at = (path) => join(root, path);
const read = (path) => (fs.existsSync(at(path)) ? fs.readFileSync(at(path), 'utf8') : '');
const cli = [join(project, 'bin/gitroots.js'), '--config', at('gitroots.yaml')];
const secret = randomBytes(24).toString('hex');
const hasCurl = spawnSync('curl', ['--version']).status === 0;
// None of the user's own git settings, repositories or proxies have a say.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('GIT'))),
  HOME: root,
  XDG_CONFIG_HOME: root,
  GIT_CONFIG_NOSYSTEM: '1',
  no_proxy: '*',
};
const daemon = { child: undefined, log: '', url: '' };
let interrupted = false;

async function demo() {
  heading('A bare repository, with one commit on main');
  git('.', 'init', '--quiet', '--bare', '--initial-branch=main', 'salt.git');
  git('.', 'init', '--quiet', '--initial-branch=main', 'work');
  git('work', 'remote', 'add', 'origin', at('salt.git'));
  write('work/states/top.sls', "'{{ saltenv }}':\n  '*': [motd]\n");
  write('work/states/motd.sls', '/etc/motd:\n  file.managed:\n    - contents_pillar: greeting\n');
  write('work/pillar/top.sls', "'{{ saltenv }}':\n  '*': [site]\n");
  commit('Hello');
  await push('main');

  heading('The daemon starts, and syncs by itself');
  await startDaemon();
  git('salt.git', 'config', 'core.hooksPath', join(project, 'hooks'));
  git('salt.git', 'config', 'gitroots.url', daemon.url);
  git('salt.git', 'config', 'gitroots.secretFile', at('webhook.secret'));
  if (!hasCurl) say('The git hook needs curl, which is not installed, so this demo sends the webhooks for it.');
  await show({ base: 'Hello' }, 1);
  showRoots();

  heading('A push goes live through the hook: the link moves, and nothing restarts');
  commit('Hello again');
  await push('main');
  await show({ base: 'Hello again' }, 1);

  heading('A new branch becomes an environment, and joins the roots file');
  git('work', 'checkout', '--quiet', '-b', 'feature/motd');
  commit('Hello from a branch');
  await push('feature/motd');
  await show({ base: 'Hello again', feature_motd: 'Hello from a branch' }, 2);
  showRoots();

  heading('The branch is deleted, and its environment goes');
  await push('--delete', 'feature/motd');
  await show({ base: 'Hello again' }, 3);
  showRoots();

  heading('gitroots status');
  say(execFileSync(process.execPath, [...cli, 'status'], { env, encoding: 'utf8' }));
}

async function startDaemon() {
  write('webhook.secret', secret);
  write(
    'gitroots.yaml',
    `state_dir: state
listen: 127.0.0.1:0
webhook: { secret_file: webhook.secret }
targets:
  salt:
    type: salt
    dir: environments
    config_file: roots.conf
    cachedir: cache
    restart: [sh, -c, 'echo >> "$0"', ${JSON.stringify(at('restarts'))}] # in place of a master
    restart_interval: 0
    sources:
      - remote: salt.git
`,
  );
  fs.mkdirSync(at('cache'));
  say(`gitroots.yaml:\n${indent(read('gitroots.yaml'))}\n$ gitroots serve`);
  daemon.child = spawn(process.execPath, [...cli, 'serve'], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  daemon.child.stderr.setEncoding('utf8').on('data', (text) => (daemon.log += text));
  await until('the daemon to listen', () => (daemon.url = /listening on (http:[^"\s]+)["\s]/.exec(daemon.log)?.[1]));
}

function commit(greeting) {
  write('work/pillar/site.sls', `greeting: ${greeting}\n`);
  git('work', 'add', '.');
  git('work', '-c', 'user.name=Demo', '-c', 'user.email=demo@example.com', 'commit', '-qm', `Say "${greeting}"`);
}

async function push(...args) {
  say(`$ git push origin ${args.join(' ')}`);
  git('work', 'push', '--quiet', 'origin', ...args);
  if (hasCurl || !daemon.url) return;
  const headers = { 'x-gitlab-event': 'Push Hook', 'x-gitlab-token': secret };
  await fetch(`${daemon.url}/webhook`, { method: 'POST', headers, body: '{}' });
}

/** Waits until exactly these environments are live with these greetings, and shows what is on disk. */
async function show(greetings, restarts) {
  const names = () => fs.readdirSync(at('environments')).filter((name) => !name.startsWith('.'));
  const site = (name) => `environments/${name}/pillar/site.sls`;
  await until(
    'the push to go live',
    () =>
      Object.entries(greetings).every(([name, greeting]) => read(site(name)) === `greeting: ${greeting}\n`) &&
      names().length === Object.keys(greetings).length &&
      read('restarts').length === restarts,
  );
  for (const name of names()) {
    say(`environments/${name} -> ${fs.readlinkSync(at(`environments/${name}`))}`);
    say(indent(`pillar/site.sls: ${read(site(name))}`));
  }
  say(`restarts of the master so far: ${read('restarts').length}`);
}

function showRoots() {
  say(`roots.conf:\n${indent(read('roots.conf').replace(/^(\s*#.*)?\n/gm, ''))}`);
}

async function until(what, check) {
  for (const deadline = Date.now() + 60_000; !check(); await setTimeout(20)) {
    if (interrupted) throw new Error('It was interrupted.');
    if (hasEnded(daemon.child) || Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.\n${daemon.log}`);
  }
}

const hasEnded = (child) => child.exitCode !== null || child.signalCode !== null;
const git = (folder, ...args) => execFileSync('git', args, { cwd: at(folder), env, stdio: ['ignore', 1, 2] });
const indent = (text) => text.trimEnd().replace(/^/gm, '    ');
const say = (text) => console.log(indent(text.replaceAll(root, '.')));
const heading = (text) => console.log(`\n== ${text}`);

function write(path, text) {
  fs.mkdirSync(dirname(at(path)), { recursive: true });
  fs.writeFileSync(at(path), text);
}

// Even then, the daemon is stopped and the folder removed.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => (interrupted = true));
process.stdout.on('error', () => (interrupted = true));
try {
  console.log(`Everything happens in ${root}, which is removed at the end.`);
  await demo();
  console.log('\nDone. To set up a real master, start with "gitroots init --help".');
} catch (error) {
  console.error(`\nThe demo failed: ${error.message}`);
  process.exitCode = 1;
} finally {
  if (daemon.child && !hasEnded(daemon.child) && daemon.child.kill()) await once(daemon.child, 'exit');
  fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 });
}
