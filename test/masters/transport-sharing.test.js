import { randomBytes } from 'node:crypto';
import { copyFileSync, existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { commandLines, setEnv } from '../support/git-server.js';
import { until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';
import { startSlowLink } from '../support/slow-link.js';
import { makeKey, startSshd } from './support/sshd.js';

// The tests take turns, as their links run in this process: one that is held up looks like a dropped connection.

/** A site whose source is behind a link to its own sshd. */
async function served(t, { config, type, roundTrip = 0 } = {}) {
  const site = makeSite(t, { type });
  const sshd = await startSshd(t, { config: config?.(site) });
  const link = await startSlowLink(t, sshd.port, roundTrip);
  writeFileSync(sshd.knownHosts, sshd.hostLine(undefined, link.port));
  const url = (path) => `ssh://${sshd.user}@127.0.0.1:${link.port}${path}`;
  const entry = { url: url(''), ssh_key: sshd.key, known_hosts: sshd.knownHosts };
  site.configure({ sources: [{ remote: url(site.remote.path) }] }, { credentials: [entry] });
  let count = 0;
  const commit = () => site.remote.commit('main', { 'states/a.sls': String(++count) });
  if (type === undefined) commit();
  const push = async () => {
    commit();
    t.deepEqual((await site.push('main')).errors, []);
    t.is(site.read('base/states/a.sls'), String(count));
  };
  const masters = () => commandLines().filter((line) => /^ssh -N /.test(line) && line.includes(` -p ${link.port} `));
  return { site, sshd, link, url, entry, push, masters };
}

/** A Puppetfile with a module for each name. */
function withModules(site, url, names) {
  const lines = names.map((name) => {
    const module = site.addRemote(name);
    module.commit('main', { 'manifests/init.pp': name });
    return `mod '${name}', git: '${url(module.path)}', branch: 'main'\n`;
  });
  site.remote.commit('production', { Puppetfile: lines.join('') });
}

test.serial('pushes and resyncs share one login, and take few round trips', async (t) => {
  const { site, sshd, link, push } = await served(t, { roundTrip: 100 });
  await site.sync();
  // On a busy machine, the two sides' messages can cross and count twice, so the lowest of a few counts is taken.
  await until(async () => (await link.count(push)) === 3, 'a push of three round trips');
  await until(async () => (await link.count(() => site.sync())) === 3, 'a resync of three round trips');

  // With many refs, asking for one is quicker than being sent all.
  const tip = site.remote.tip('main');
  const refs = Array.from({ length: 500 }, (_, n) => `${tip} refs/pull/${n}/head\n`);
  writeFileSync(`${site.remote.path}/packed-refs`, refs.join(''));
  await site.sync();
  t.true((await link.count(push)) >= 5);
  t.is(sshd.logins(), 1);
});

test.serial('ssh_sharing: false closes the connection, and each command logs in', async (t) => {
  const { site, sshd, push, masters } = await served(t);
  await site.sync();
  t.is(masters().length, 1);
  site.configure({}, { ssh_sharing: false });
  await push();
  await site.sync();
  t.is(sshd.logins(), 3);
  t.deepEqual(masters(), []);
});

test.serial('"gitroots sync" logs in once for all modules, and leaves no ssh', async (t) => {
  const { site, sshd, url, masters } = await served(t, { type: 'puppet' });
  withModules(site, url, ['a', 'b', 'c', 'd']);
  t.like(await site.cli('sync'), { code: 0 });
  t.is(site.read('production/modules/d/manifests/init.pp'), 'd');
  t.is(sshd.logins(), 1);
  await until(() => masters().length === 0);
});

test.serial('a server with MaxSessions 1 serves modules side by side, and its errors are clear', async (t) => {
  const { site, url } = await served(t, { type: 'puppet', config: () => ['MaxSessions 1'], roundTrip: 50 });
  withModules(site, url, ['a', 'b', 'c', 'd']);
  t.deepEqual((await site.sync()).errors, []);
  t.is(site.read('production/modules/d/manifests/init.pp'), 'd');
  site.remote.commit('production', { Puppetfile: `mod 'x', git: '${url('/no/such.git')}'\n` });
  const [{ code, message }] = (await site.sync()).errors;
  t.is(code, 'repository_not_found');
  t.notRegex(message, /debug/);
});

test.serial('two keys for one host never share a connection', async (t) => {
  const { site, sshd, url, entry } = await served(t, { type: 'puppet' });
  withModules(site, url, ['own']);
  const other = makeKey(site.path('other'));
  site.configure({}, { credentials: [entry, { url: url(site.path('own.git')), ssh_key: other }] });
  t.like((await site.sync()).errors[0], { code: 'ssh_key_refused' });
  sshd.authorize(other);
  t.deepEqual((await site.sync()).errors, []);
  t.is(new Set(sshd.log.match(/(?<=^Accepted publickey.*)SHA256:\S+/gm)).size, 2);
});

test.serial('a replaced key or known-hosts file ends the connection, and counts at once', async (t) => {
  const { site, sshd, link, push, masters } = await served(t);
  await site.sync();
  const stranger = makeKey(site.path('stranger'));
  copyFileSync(stranger, sshd.key);
  copyFileSync(`${stranger}.pub`, `${sshd.key}.pub`);
  t.like((await site.sync()).errors[0], { code: 'ssh_key_refused' });

  sshd.authorize(stranger);
  await until(async () => (await push(), masters().length === 1));
  writeFileSync(sshd.knownHosts, sshd.hostLine(stranger, link.port));
  await until(() => masters().length === 0, 'the connection to end without a run');
  t.like((await site.sync()).errors[0], { code: 'host_key_changed' });
});

test.serial('a connection that was silently dropped is given up, and the push goes live', async (t) => {
  const { site, sshd, link, push, masters } = await served(t);
  await site.sync();
  const [dropped] = masters();
  link.drop();
  await push();
  t.false(masters().includes(dropped));
  await push();
  t.is(sshd.logins(), 3, 'one for that push, and one for those to come');
});

test.serial('a connection that the server closes is opened again before it is needed', async (t) => {
  const { site, sshd, push } = await served(t);
  await site.sync();
  sshd.hangUp();
  await until(() => sshd.logins() === 2);
  await push();
  t.is(sshd.logins(), 2);
});

/** While the file `hold` exists, the next session sends no more than `bytes`. */
const stalling = (bytes) => (site) => {
  const [hold, held] = [site.path('hold'), site.path('held')];
  const stall = `{ stdbuf -o0 head -c ${bytes}; while [ -e ${held} ]; do sleep 0.1; done; cat; }`;
  return [
    `ForceCommand if mv ${hold} ${held} 2>/dev/null; then eval "$SSH_ORIGINAL_COMMAND" | ${stall}; else eval "$SSH_ORIGINAL_COMMAND"; fi`,
  ];
};

test.serial('a fetch whose connection is closed halfway is repeated', async (t) => {
  const { site, sshd, push } = await served(t, { config: stalling(0) });
  await site.sync();
  writeFileSync(site.path('hold'), '');
  const pushed = push();
  await until(() => existsSync(site.path('held')));
  sshd.hangUp();
  await pushed;
});

test.serial('a large download keeps its connection to itself, and a protected push finds another open', async (t) => {
  const { site, sshd, push, masters } = await served(t, { config: stalling(2_000_000) });
  await site.sync();
  site.remote.commit('big', { 'states/big': randomBytes(3_000_000) }, { from: 'main' });
  writeFileSync(site.path('hold'), '');
  const download = site.push('big');
  await until(() => sshd.logins() === 2);
  await push();
  t.deepEqual([sshd.logins(), masters().length], [2, 2]);
  rmSync(site.path('held'));
  t.deepEqual((await download).errors, []);
  await until(() => masters().length === 1);
});

test.serial('the socket is in a private folder, and no ssh outlives a daemon that is stopped or killed', async (t) => {
  const { site, masters } = await served(t);
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    const daemon = await startDaemon(t, site);
    const [, folder] = /ControlPath=(\S+)\/%r/.exec(masters()[0]);
    t.teardown(() => rmSync(folder, { recursive: true, force: true }));
    t.is(statSync(folder).mode & 0o777, 0o700);
    await daemon.stop(signal);
    await until(() => masters().length === 0);
    if (signal === 'SIGTERM') t.false(existsSync(folder));
  }
});

test.serial("without credentials, the operator's ControlPath, core.sshCommand and insteadOf hold", async (t) => {
  const { site, sshd, link, push, masters } = await served(t);
  const own = [
    'Host Forge',
    'HostName 127.0.0.1',
    `Port ${link.port}`,
    `IdentityFile ${sshd.key}`,
    `UserKnownHostsFile ${sshd.knownHosts}`,
  ];
  const command = `ssh -F ${site.path('ssh_config')}`;
  const isShared = async (sshLines, gitConfig, env) => {
    writeFileSync(site.path('ssh_config'), [...own, ...sshLines].join('\n'));
    writeFileSync(site.path('gitconfig'), gitConfig);
    process.env.GIT_SSH_COMMAND = env;
    if (env === '') delete process.env.GIT_SSH_COMMAND;
    await push();
    return masters().length > 0;
  };
  setEnv(t, { GIT_SSH_COMMAND: '', GIT_CONFIG_GLOBAL: site.path('gitconfig') });
  site.configure({ sources: [{ remote: `ssh://Forge:${link.port}${site.remote.path}` }] }, { credentials: [] });
  t.false(await isShared([], `[core]\nsshCommand = ${command}\n`, ''));
  t.true(await isShared([], '', command));
  const logins = sshd.logins();
  await push();
  t.is(sshd.logins(), logins);
  t.false(
    await isShared([`ControlPath ${site.path('theirs')}`, 'ControlMaster auto', 'ControlPersist 30'], '', command),
  );
  t.true(existsSync(site.path('theirs')));
  t.false(await isShared([], `[url "file://"]\ninsteadOf = ssh://Forge:${link.port}\n`, `${command} -q`));
});
