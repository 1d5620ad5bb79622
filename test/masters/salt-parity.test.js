import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { parse, stringify } from 'yaml';
import { startGitServer, startProxy } from '../support/git-server.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { gitroots } from '../support/site.js';
import { makeRepositories, setups } from './support/salt-setups.js';
import { runSalt } from './support/salt.js';
import { makeKey, startSshd } from './support/sshd.js';

const repositories = scratch();
const commit = makeRepositories(repositories);
const secrets = { token: 'the-password', passphrase: 'the-passphrase' };

async function startServers(t, root) {
  const http = await startGitServer(t, repositories, { login: `deploy:${secrets.token}` });
  const sshd = await startSshd(t);
  const key = makeKey(join(root, 'key'), secrets.passphrase);
  sshd.authorize(key);
  writeFiles(root, { '.ssh/known_hosts': sshd.hostLine() });
  const [cert, tlsKey] = [join(root, 'cert.pem'), join(root, 'key.pem')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=untrusted'.split(' ');
  execFileSync('openssl', [...request, '-out', cert, '-keyout', tlsKey], { stdio: 'ignore' });
  const tls = { cert: readFileSync(cert), key: readFileSync(tlsKey) };
  const https = await startGitServer(t, repositories, { login: http.login, tls });
  const proxy = `http://${(await startProxy(t, https)).address}`;
  const urls = { http: http.url, https: https.url, ssh: sshd.url(repositories), proxy };
  return { ...urls, key, password: secrets.token, passphrase: secrets.passphrase };
}

async function view(root, { asks = [], release }) {
  const script = fileURLToPath(new URL('support/salt-view.py', import.meta.url));
  const env = { ...process.env, HOME: root };
  const { code, stdout, stderr } = await runSalt('python', [script, join(root, 'master'), JSON.stringify(asks)], {
    env,
    release,
  });
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** Puts the imported config's paths into the scratch folder, and each secret where its note asks for it. */
function install(root, text) {
  const config = { ...parse(text), state_dir: join(root, 'state') };
  Object.assign(config.targets.salt, { dir: join(root, 'environments'), restart: ['true'] });
  for (const entry of config.credentials ?? []) {
    if (entry.ssh_key) entry.known_hosts = join(root, '.ssh/known_hosts');
    for (const [kind, secret] of Object.entries(secrets)) {
      if (!entry[`${kind}_file`]) continue;
      entry[`${kind}_file`] = join(root, basename(entry[`${kind}_file`]));
      writeFileSync(entry[`${kind}_file`], secret, { mode: 0o600 });
    }
  }
  writeFileSync(join(root, 'gitroots.yaml'), stringify(config));
}

/** Makes the changes to the master that the output asks for, and no others. */
function cutOver(text) {
  for (const [, file, change] of text.matchAll(/^# - In (\S+), (.*)\.$/gm)) {
    const settings = parse(readFileSync(file, 'utf8'), { version: '1.1' });
    if (change === 'remove git from ext_pillar')
      settings.ext_pillar = settings.ext_pillar.filter((entry) => !entry.git);
    else if (change.startsWith('remove ')) for (const key of change.slice(7).split(', ')) delete settings[key];
    else settings.fileserver_backend = parse(change.replace('set fileserver_backend to ', ''));
    writeFileSync(file, stringify(settings, { version: '1.1' }));
  }
}

/** The backend adds one file and one pillar key. */
function withoutOurs({ files, pillars }) {
  for (const listed of Object.values(files)) delete listed['_modules/gitroots.py'];
  for (const pillar of pillars) delete pillar.gitroots;
  return { files, pillars };
}

for (const [title, setup] of Object.entries(setups)) {
  test.serial(`the import serves what gitfs and git_pillar serve: ${title}`, async (t) => {
    const root = scratch(t);
    const values = { root: repositories, commit, ...(setup.master.includes('$ssh') && (await startServers(t, root))) };
    const fill = (text = '') =>
      text.replace(/@(\w+)/g, `file://${repositories}/$1.git`).replace(/\$([a-z]+)/g, (_, name) => values[name]);
    const defaults = { root_dir: root, cachedir: '/cache', fileserver_backend: '[gitfs]', pillar_roots: '{}' };
    const lines = Object.entries(defaults).flatMap(([key, value]) =>
      setup.master.includes(`\n${key}:`) ? [] : `${key}: ${value}`,
    );
    writeFiles(root, { master: lines.join('\n') + fill(setup.master), 'master.d/git.conf': fill(setup.included) });
    mkdirSync(join(root, 'cache'));

    const before = await view(root, setup);
    t.is(Object.keys(before.files).sort().join(' '), setup.environments);
    const empty = Object.keys(before.files).filter((name) => Object.keys(before.files[name]).length === 0);
    t.is(empty.join(' '), setup.empty ?? '');
    t.deepEqual(
      before.pillars.map(({ winner }) => winner),
      setup.winners ?? [],
    );
    t.false(before.pillars.some((pillar) => '_errors' in pillar));

    const imported = await gitroots(['import', 'salt', join(root, 'master')]);
    t.is(imported.code, 0, imported.stderr);
    install(root, imported.stdout);
    const cli = (...args) => gitroots(['--config', join(root, 'gitroots.yaml'), ...args]);
    const synced = await cli('sync');
    t.is(synced.code, 0, synced.stdout + synced.stderr);
    cutOver(imported.stdout);
    t.notRegex(readFileSync(join(root, 'master'), 'utf8'), /gitfs|git_pillar|git:/);

    t.deepEqual(withoutOurs(await view(root, setup)), before, 'with the backend');
    const listed = readFileSync(join(root, 'gitroots.yaml'), 'utf8').replace('backend: true', 'backend: false');
    writeFileSync(join(root, 'gitroots.yaml'), listed);
    t.is((await cli('sync')).code, 0);
    // Salt keeps its lists of the old roots for 20 s.
    rmSync(join(root, 'cache/file_lists'), { recursive: true, force: true });
    t.deepEqual(await view(root, setup), before, 'with listed roots');
    if (setup.asks) t.is((await cli('verify')).code, 0, 'Salt wrote nothing into an environment');
  });
}
