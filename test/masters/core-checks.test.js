import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { loadConfig } from '../../dist/config/load.js';
import { readStatus } from '../../dist/engine/status.js';
import { startPart } from '../../dist/parts/notifications/part.js';
import { checkParser } from '../../dist/setup/doctor/checks.js';
import { init } from '../../dist/setup/init/init.js';
import { importR10k } from '../../dist/targets/puppet/import/index.js';
import { importSalt } from '../../dist/targets/salt/import/index.js';
import { listener } from '../support/listener.js';
import { scratch, until } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

// The real parsers are tested in test/masters/checks.test.js. This one goes by a file's first six characters.
const starts = (text) => `*'"content":"${btoa(text)}'*`;
const parser = `#!/bin/sh
cd "\${0%/*}"
echo $$ >>starts
echo '{"version": "Salt 1", "library": "'$PWD/library'"}'
while read -r request; do
  echo "$request" >>requests
  case $request in
    ${starts('broken')}) printf '%s\\n' '{"line": 2, "message": "found hunter2"}' ;;
    ${starts('slowly')}) until [ -e go ]; do sleep 0.05; done; echo '{}' ;;
    ${starts('deadly')}) kill -9 $$ ;;
    *) echo '{}' ;;
  esac
done
`;

async function checkedSite(t, checks, { type = 'salt', files = { 'states/a.sls': 'first' }, ...options } = {}) {
  const site = makeSite(t, { type, ...options });
  writeFileSync(site.path('parser'), parser, { mode: 0o755 });
  writeFileSync(site.path('library'), '');
  site.configure({ checks, [type === 'salt' ? 'python' : 'ruby']: site.path('parser') });
  site.remote.commit(type === 'salt' ? 'main' : 'production', files);
  const lines = (name) => (existsSync(site.path(name)) ? readFileSync(site.path(name), 'utf8').trim().split('\n') : []);
  return Object.assign(site, {
    first: await site.sync(),
    starts: () => lines('starts').map(Number),
    parsed: () => lines('requests').map((line) => atob(JSON.parse(line).content)),
    warnings: () => readStatus(loadConfig(site.file)).environments.flatMap(({ warnings }) => warnings),
    change(changed, branch = 'main', from = site.remote.tip(branch) ?? 'main') {
      site.remote.commit(branch, changed, { from });
      return site.push(branch);
    },
  });
}

const places = (problems) =>
  problems.map(({ environment, message }) => `${environment} ${/parse: (.*)/.exec(message)[1]}`);

test('enforce keeps out a commit with broken files, names them all, and lets its mend in', async (t) => {
  const site = await checkedSite(t, 'enforce');
  const commit = site.remote.commit('main', {
    'states/a.sls': 'broken',
    'pillar/b\n.sls': 'broken too',
    'c.sls': 'broken',
  });
  const message = `salt/base: ${commit.slice(0, 12)} is not live: 2 files do not parse: pillar/b\\x0a.sls:2, states/a.sls:2
  pillar/b\\x0a.sls:2: found hunter2
  states/a.sls:2: found hunter2`;
  t.like(await site.sync({ dryRun: true }), { ok: false, errors: [{ code: 'check_failed', message }] });
  t.like(await site.push('main'), { ok: false, errors: [{ code: 'check_failed', message }] });
  t.is(site.read('base/states/a.sls'), 'first');
  const resync = await site.sync({ trigger: 'schedule' });
  t.deepEqual([actions(resync), resync.steps.stage], [{ base: 'failed:check_failed' }, undefined]);

  t.like(await site.change({ 'states/a.sls': 'mended', pillar: null }), { ok: true, warnings: [] });
  t.deepEqual(site.parsed(), ['first', 'broken too', 'broken', 'mended']);
  t.is(site.starts().length, 1);
});

test('a first sync only warns, and an old broken file blocks no hotfix, move, new branch or lost link', async (t) => {
  const site = await checkedSite(t, 'enforce', { files: { 'states/old.sls': 'broken' } });
  t.deepEqual([site.first.ok, places(site.first.warnings)], [true, ['base states/old.sls:2']]);
  t.deepEqual(actions(await site.change({ 'states/a.sls': 'hotfix' })), { base: 'updated' });
  const moved = await site.change({ 'states/old.sls': null, 'states/moved.sls': 'broken' });
  t.deepEqual([moved.ok, places(moved.warnings)], [true, ['base states/moved.sls:2']]);
  t.like(await site.change({ 'states/b.sls': 'new' }, 'good'), { ok: true, warnings: [] });
  t.deepEqual(places((await site.change({ 'states/b.sls': 'broken anew' }, 'bad')).errors), ['bad states/b.sls:2']);

  site.configure({ checks: 'warn' });
  await site.sync();
  site.configure({ checks: 'enforce' });
  rmSync(join(site.dir, 'bad'));
  t.true((await site.sync()).ok);
  t.is(site.read('bad/states/b.sls'), 'broken anew');
});

test('warn lets a commit go live first, and says so until it is mended, with no further parsing', async (t) => {
  const site = await checkedSite(t, undefined);
  site.remote.commit('main', { 'states/a.sls': 'slowly', 'states/b.sls': 'broken' });
  site.remote.branch('new');
  const running = site.sync();
  await until(() => site.parsed().includes('slowly'));
  t.deepEqual([site.read('base/states/b.sls'), site.restarts()], ['broken', 2]);
  writeFileSync(site.path('go'), '');
  t.like(await running, { ok: true, warnings: [{ code: 'check_failed', environment: 'base' }] });

  const later = await site.cli('sync');
  t.like(later, { code: 0, stderr: `warning: ${site.warnings()[0].message}\n` });
  t.is(site.starts().length, 1);
  t.deepEqual(places((await site.change({ 'states/c.sls': 'other' })).warnings), ['base states/b.sls:2']);
  t.deepEqual([(await site.change({ 'states/b.sls': 'mended' })).warnings, site.warnings()], [[], []]);

  site.configure({ checks: 'enforce' });
  t.true((await (await site.engine()).rollback('base', { trigger: 'cli' })).ok);
  t.deepEqual(places(site.warnings()), ['base states/b.sls:2']);
  t.deepEqual(site.parsed(), ['first', 'slowly', 'broken', 'other', 'mended']);
});

test('a rollback to a commit that was never live is checked like a push', async (t) => {
  const site = await checkedSite(t, 'enforce');
  const to = site.remote.commit('main', { 'states/a.sls': 'broken' });
  await site.change({ 'states/a.sls': 'mended' });
  const { code, stderr } = await site.cli('rollback', 'base', '--to', to);
  t.is(code, 1);
  t.regex(stderr, /states\/a.sls:2[^]*troubleshooting page explains: check_failed\n$/);
  t.is(site.read('base/states/a.sls'), 'mended');
});

test('the next run parses what a stopped run has left unchecked', async (t) => {
  const site = await checkedSite(t, 'warn');
  const running = site.change({ 'states/a.sls': 'slowly', 'states/b.sls': 'broken' });
  await until(() => site.parsed().includes('slowly'));
  await (await site.engine()).close();
  await running;
  await until(() => !existsSync(`/proc/${site.starts()[0]}`), 'the parser to end', 20);
  writeFileSync(site.path('go'), '');
  t.regex((await site.cli('sync')).stderr, /^warning: salt\/base: It is live, but 1 file does not parse: states\/b/);
});

test("another branch's check does not delay a protected environment", async (t) => {
  const site = await checkedSite(t, 'enforce');
  const slow = site.change({ 'states/a.sls': 'slowly' }, 'feature');
  await until(() => site.parsed().includes('slowly'));
  t.deepEqual(actions(await site.change({ 'states/a.sls': 'hotfix' })), { base: 'updated' });
  t.deepEqual(site.environments(), ['base']);
  writeFileSync(site.path('go'), '');
  t.true((await slow).ok);
});

test('a parser that dies or hangs is replaced, and an upgrade forgets its verdicts', async (t) => {
  const site = await checkedSite(t, 'enforce');
  process.kill(site.starts()[0], 'SIGKILL');
  t.deepEqual(actions(await site.change({ 'states/a.sls': 'broken' })), { base: 'failed:check_failed' });
  utimesSync(site.path('library'), 1, 1);
  await site.sync();
  t.deepEqual(site.parsed(), ['first', 'broken', 'broken']);

  const { errors } = await site.change({ 'states/a.sls': 'deadly' });
  t.like(errors, [
    { code: 'parser_failed', message: `salt/base: Salt's parser was killed by SIGKILL on "states/a.sls", twice.` },
  ]);
  site.configure({ checks: 'warn', command_timeout: 0.3 });
  t.like(await site.change({ 'states/a.sls': 'slowly' }), { ok: true, warnings: [{ code: 'parser_failed' }] });
  t.regex(site.warnings()[0].message, /It is not checked\. Salt's parser did not answer within 0\.3 s/);
  site.configure({ command_timeout: 60 });
  t.deepEqual((await site.change({ 'states/a.sls': 'fine' })).warnings, []);
});

for (const python of ['/nowhere/python', '/bin/false']) {
  test(`with ${python} as the parser, enforce fails, warn is quiet, and doctor says why`, async (t) => {
    const site = makeSite(t, { target: { checks: 'enforce', python } });
    const doctor = async () => (await checkParser(loadConfig(site.file).targets.salt).next()).value;
    site.remote.commit('main', { 'states/a.sls': '' });
    const { errors } = await site.sync();
    t.is(errors[0].code, 'parser_missing');
    t.regex(errors[0].message, /cannot load Salt's parser: .* Set "python" to/);
    t.is((await doctor()).level, 'fail');
    site.configure({ checks: 'warn' });
    t.like(await site.sync(), { ok: true, warnings: [] });
    t.like(await doctor(), { level: 'warn' });
  });
}

test('chat gets files and lines, but not the words of the parser', async (t) => {
  const chat = await listener(t, () => 200);
  const site = await checkedSite(t, 'enforce', { top: { report: { chat: { url: chat.url } } } });
  const part = startPart({ engine: await site.engine(), mode: 'command', log: { warn: t.fail } });
  await site.change({ 'states/a.sls': 'broken' });
  await until(() => chat.requests.length === 1);
  site.configure({ checks: 'warn' });
  await site.sync();
  await site.sync();
  await until(() => chat.requests.length === 3);
  await part.stop();
  const heard = chat.requests.map(({ body }) => body.text).join('§');
  t.regex(heard, /^:x: [^§]*states\/a\.sls:2[^§]*§:warning: [^§]*states\/a\.sls:2[^§]*§:white_check_mark: [^§]*$/);
  t.notRegex(heard, /hunter2/);
});

test.serial('a commit status names files and lines under enforce, and is a success under warn', async (t) => {
  const forge = await listener(t, () => 201);
  const site = await checkedSite(t, 'enforce');
  const rewrite = { GIT_CONFIG_KEY_0: `url.${site.root}/.insteadOf`, GIT_CONFIG_VALUE_0: 'git@forge.test:ops/' };
  Object.assign(process.env, { GIT_CONFIG_COUNT: '1', ...rewrite });
  const report = { commit_status: { forge: 'gitlab', url: forge.url, remote_host: 'forge.test', token: 'a-token' } };
  site.configure({ sources: [{ remote: 'git@forge.test:ops/remote.git' }] }, { report });
  const part = startPart({ engine: await site.engine(), mode: 'command', log: { warn: t.fail } });
  await site.change({ 'states/a.sls': 'broken' });
  site.configure({ checks: 'warn' });
  await site.sync();
  await until(() => forge.requests.length === 2);
  await part.stop();
  t.like(forge.requests, [
    { body: { state: 'failed', description: 'Not live: 1 file does not parse: states/a.sls:2' } },
    { body: { state: 'success' } },
  ]);
});

test.serial(
  'init and import enforce the checks where they find the parser, and name one that is not the usual',
  async (t) => {
    const root = scratch(t);
    const { PATH } = process.env;
    t.teardown(() => (process.env.PATH = PATH));
    process.env.PATH = root;
    const programs = { 'salt-master': `#!${root}/python3 -s`, python3: '', puppet: '#!/usr/bin/env ruby', ruby: '' };
    for (const [name, text] of Object.entries(programs)) writeFileSync(join(root, name), text, { mode: 0o755 });
    writeFileSync(join(root, 'master'), 'fileserver_backend: [gitfs]\ngitfs_remotes: [/a.git]');
    const imported = {
      salt: importSalt(join(root, 'master')),
      puppet: importR10k('sources: {a: {remote: /a.git, basedir: /code}}', 'r10k.yaml'),
    };
    for (const [type, keys] of Object.entries({
      salt: { python: `${root}/python3` },
      puppet: { ruby: `${root}/ruby` },
    })) {
      const { config } = await init({ type, remote: 'git@git.test:a.git', file: join(root, `${type}.yaml`) });
      for (const { targets } of [config, imported[type].config]) t.like(targets[type], { checks: 'enforce', ...keys });
    }
  },
);

test('Salt code is what the roots hold or link to', async (t) => {
  const code = ['states/_modules/a.py', 'formulas/a/init.sls', 'pillar/top.sls'];
  const other = ['states/a/files/b.py', 'formulas/test/pillar.sls', 'states/a.jinja', 'pillar/_modules/a.py'];
  const files = Object.fromEntries([...code, ...other].map((path) => [path, path]));
  const site = await checkedSite(t, 'warn', { files: { ...files, 'states/b': { link: '../formulas/a/' } } });
  t.deepEqual(site.parsed().sort(), code.sort());
});

test('Puppet code is what the master reads, in the control repository and in modules that follow a branch', async (t) => {
  const site = await checkedSite(t, 'warn', { type: 'puppet', files: { README: '' } });
  const module = site.addRemote('module');
  module.commit('main', { 'manifests/init.pp': 'tagged' });
  module.tag('v1');
  module.commit('main', { 'manifests/init.pp': 'followed' });
  const inModule = (...paths) => paths.map((path) => `dist/m/${path}`);
  const code = [
    'main.pp',
    'lib/a.rb',
    'hiera/a/b.eyaml',
    ...inModule('manifests/files/a.pp', 'plans/a.pp', 'metadata.json'),
  ];
  const other = [
    'site/m/manifests/a.pp',
    'data/a.yaml',
    ...inModule('files/a.pp', 'spec/lib/a.rb', 'data/a.yaml', 'plans/a.yaml'),
  ];
  const hiera = 'defaults: {datadir: "hiera/%{facts.site}"}';
  const files = {
    ...Object.fromEntries([...code, ...other].map((path) => [path, path])),
    'environment.conf': 'modulepath = dist:modules:$basemodulepath\r\nmanifest = "./main.pp"',
    'hiera.yaml': hiera,
    Puppetfile: `mod 'a', git: '${module.path}', branch: 'main'\nmod 'b', git: '${module.path}', tag: 'v1'`,
  };
  t.true((await site.change(files, 'production')).ok);
  t.deepEqual(site.parsed().sort(), [...code, hiera, 'followed'].sort());
});
