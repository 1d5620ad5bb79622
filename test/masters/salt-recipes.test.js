import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import test from 'ava';
import { parse } from 'yaml';
import { until, writeFiles } from '../support/scratch.js';
import { bin, makeSite } from '../support/site.js';
import { recipe } from './support/salt-recipes.js';
import { makeSalt, runSalt, saltBin } from './support/salt.js';

// The recipes of docs/salt.md, on a master with a wildcard and two pillar repositories.

const site = makeSite();
const secrets = site.addRemote('secrets');
const local = (comment) => recipe(comment).replace(/\/(etc\/gitroots|srv\/reactor)\//g, `${site.root}/`);
const top = (name) => `'{{ saltenv }}':\n  '*': [${name}]\n`;
const pillar = (...args) => salt.minion('pillar.items', 'unmask=True', ...args);
let salt;

test.before(async () => {
  salt = await makeSalt(site.path('salt'));
  writeFiles(site.root, {
    announce: local('/etc/gitroots/announce'),
    'deployed.sls': local('/srv/reactor/deployed.sls'),
    'push.sls': local('/srv/reactor/push.sls'),
    'salt/etc/master.d/reactor.conf': local('/etc/salt/master.d/reactor.conf'),
  });
  chmodSync(site.path('announce'), 0o755);
  mkdirSync(site.path('bin'));
  symlinkSync(bin, site.path('bin/gitroots'));
  process.env.PATH = `${site.path('bin')}:${saltBin('')}:${process.env.PATH}`;
  Object.assign(process.env, { SALT_CONFIG_DIR: salt.configDir, GITROOTS_CONFIG: site.file });

  site.remote.commit('main', {
    'states/top.sls': top('web'),
    'states/web.sls': 'web:\n  test.nop: []\n',
    'pillar/top.sls': top('data'),
    'pillar/data.sls': 'word: one\nboth: {first: 1, winner: first}\n',
  });
  secrets.commit('main', { 'top.sls': top('data'), 'data.sls': 'both: {second: 2, winner: second}\n' });
  site.configure({
    ...salt.target,
    wildcard: true,
    pillar: ['pillar', 'secrets'],
    sources: [{ remote: site.remote.path }, { remote: secrets.path, mount: 'secrets', ref: 'main' }],
  });
  await site.sync();
  await salt.start();
});

test.after.always(async () => Promise.all([(await site.engine()).close(), salt?.stop()]));

test.serial('each pillar folder is compiled by its own top file, and Salt writes nothing into the tree', async (t) => {
  t.deepEqual(await pillar(), { word: 'one', both: { first: 1, second: 2, winner: 'second' } });
  t.is((await site.cli('verify')).code, 0);
});

test.serial('with a wildcard, a branch comes, changes and goes without a restart', async (t) => {
  const files = () => salt.minion('cp.list_master', 'saltenv=dev');
  site.remote.commit('dev', { 'pillar/data.sls': 'word: dev\n' }, { from: 'main' });
  await site.push('dev');
  t.like(await pillar('pillarenv=dev'), { word: 'dev', both: { second: 2 } });
  t.deepEqual(await files(), ['top.sls', 'web.sls']);
  site.remote.commit('dev', { 'states/new.sls': '' });
  await site.push('dev');
  t.deepEqual(await files(), ['new.sls', 'top.sls', 'web.sls']);
  site.remote.remove('dev');
  await site.push('dev');
  t.deepEqual(await files(), []);
  t.is(salt.restarts, 0);
});

test.serial('a reactor on salt/push syncs the branch that the event names, and no other', async (t) => {
  const branch = "it's;$(x)&y";
  for (const name of [branch, 'other']) site.remote.branch(name);
  const sent = await runSalt('salt-call', ['event.send', 'salt/push', `branch=${branch}`]);
  t.is(sent.code, 0, sent.stderr);
  await until(() => site.environments().includes(branch), 'the reactor', 120);
  t.deepEqual(site.environments(), ['base', branch]);
});

test.serial('after commands fire an event for a reactor, and refresh the pillar that minions hold', async (t) => {
  const held = () => salt.minion('pillar.get', 'word', 'unmask=True');
  t.is(await held(), 'one');
  const { after } = parse(local('In the target: after'));
  site.remote.commit('main', { 'pillar/data.sls': 'word: two\n' });
  // The reactor's grains.setval refreshes pillar too, so the event waits for the second push.
  site.configure({ after: after.slice(1) });
  t.like(await site.push('main'), { ok: true });
  await until(async () => (await held()) === 'two', 'the new pillar', 120);

  site.configure({ after });
  const next = site.remote.commit('main', { 'states/more.sls': '' });
  t.like(await site.push('main'), { ok: true });
  await until(async () => (await salt.minion('grains.get', 'deployed_commit')) === next, 'the reactor', 120);
});

test.serial('the backend compiles each pillar folder by its own top file too, and serves tags', async (t) => {
  site.remote.tag('v1');
  const [states, ...others] = site.config.targets.salt.sources;
  site.configure({ after: [], wildcard: false, backend: true, sources: [{ ...states, tags: true }, ...others] });
  t.like(await site.sync(), { ok: true, restarted: ['salt'] });
  await salt.ready();
  for (const environment of ['base', 'v1']) {
    const both = { second: 2, winner: 'second' };
    t.like(await pillar(`pillarenv=${environment}`), { word: 'two', both, gitroots: { environment } });
  }
  t.is((await site.cli('verify')).code, 0);
});
