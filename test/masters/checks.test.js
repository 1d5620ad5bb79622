import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import test from 'ava';
import pLimit from 'p-limit';
import { until, writeFiles } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';
import * as broken from './support/broken-files.js';
import { startPuppetserver } from './support/puppet.js';
import { makeSalt, saltBin } from './support/salt.js';

const saltSite = (t, keys) => makeSite(t, { target: { checks: 'enforce', python: saltBin('python'), ...keys } });
const puppetSite = (t, keys) => makeSite(t, { type: 'puppet', target: { checks: 'enforce', ...keys } });

/** The line that a message names for each file. */
function faultsIn(message = '') {
  return new Map([...message.matchAll(/^ {2}(\S+?)(?::(\d+))?: \S/gm)].map(([, path, line]) => [path, Number(line)]));
}

function assertVerdict(t, faults, [what, path, , line]) {
  t.is(faults.has(path), line !== undefined, what);
  if (line) t.is(faults.get(path), line, what);
}

test('what the checks refuse fails on a Salt master too', async (t) => {
  const site = saltSite(t);
  const salt = await makeSalt(site.path('salt'));
  t.teardown(() => salt.stop());
  const inStates = (files) => Object.fromEntries(files.map(([path, text]) => [`states/${path}`, text]));
  site.remote.commit('main', inStates(Object.entries(broken.goodSalt)));
  site.configure(salt.target);
  t.like(await site.sync(), { ok: true, warnings: [] });

  site.remote.commit('main', {
    ...inStates(broken.salt.map(([, path, text]) => [path, text])),
    'pillar/a.sls': 'a: [',
    'elsewhere/a.sls': 'a: [',
    'states/files/a.py': 'print "Python 2"',
  });
  const refused = await site.sync();
  t.deepEqual(actions(refused), { base: 'failed:check_failed' });
  const faults = faultsIn(refused.errors[0].message);
  for (const [what, path, , line] of broken.salt) assertVerdict(t, faults, [what, `states/${path}`, '', line]);
  t.true(faults.has('pillar/a.sls'));
  t.is(faults.size, broken.salt.filter(([, , , line]) => line !== undefined).length + 1);

  site.configure({ checks: 'off' });
  await site.sync();
  await salt.start();
  const names = (paths) => paths.flatMap((path) => /^(\w+)\.sls$/.exec(path)?.[1] ?? []);
  const show = (list) => salt.minion('state.show_sls', list.join(','), 'concurrent=True');
  // In place of the states, Salt gives a list of errors or a traceback.
  const failsOnMaster = async ([what, path]) => {
    const answer = await show(names([path]));
    t.regex([answer].flat()[0], /Rendering SLS|Traceback|does not render|Specified SLS nowhere/, what);
  };
  await pLimit(3).map(
    broken.salt.filter(([, path]) => path.endsWith('.sls')),
    failsOnMaster,
  );
  t.deepEqual(Object.keys(await show(names(Object.keys(broken.goodSalt)))).sort(), 'a b c d e f g h'.split(' '));
  t.deepEqual(await salt.minion('saltutil.sync_modules'), ['modules.broken']);
  t.regex(await salt.minion('broken.answer'), /expected an indented block|not available/);
  site.remote.commit('main', { 'pillar/top.sls': "base: {'*': [a]}" });
  await site.sync();
  t.regex(JSON.stringify(await salt.minion('pillar.items')), /Rendering SLS 'a' failed/);
});

test('what the checks refuse fails on puppetserver too', async (t) => {
  const site = puppetSite(t);
  site.remote.commit('production', broken.goodPuppet);
  t.like(await site.sync(), { ok: true, warnings: [] });
  for (const [at, [, path, text, , main]] of broken.puppet.entries())
    site.remote.commit(
      `case${at}`,
      { ...(main && { 'manifests/site.pp': main }), [path]: text },
      { from: 'production' },
    );
  site.remote.commit('plan', { 'site/m/plans/init.pp': 'plan m(\n$a $b) {}' }, { from: 'production' });
  const { environments } = await site.sync();
  const faultsOf = (name) => faultsIn(environments.find((one) => one.name === name).message);
  t.log(environments.flatMap(({ message }) => message?.split('\n').slice(1) ?? []).join('\n'));
  for (const [at, one] of broken.puppet.entries()) assertVerdict(t, faultsOf(`case${at}`), one);
  t.deepEqual([...faultsOf('plan')], [['site/m/plans/init.pp', 2]]);

  site.configure({ checks: 'off' });
  await site.sync();
  const server = await startPuppetserver(site.dir);
  t.teardown(() => server.stop());
  t.is((await server.catalog('production')).environment, 'production');
  for (const [at, [what]] of broken.puppet.entries()) {
    const { status } = await server.request('GET', `/puppet/v3/catalog/localhost?environment=case${at}`);
    // Only with strict = error, the default of Puppet 8, does a compile fail on this one.
    if (what === 'metadata.json') await until(() => server.log().includes('m has an invalid and unparsable metadata'));
    else t.is(status, 500, what);
  }
});

for (const series of ['salt-3006', 'salt-3007']) {
  test(`the parser of ${series} refuses the same files`, async (t) => {
    const site = saltSite(t, {
      states: '.',
      pillar: [],
      python: join(process.env.GITROOTS_TOOLS, series, 'bin/python'),
    });
    site.remote.commit('main', {
      ...broken.goodSalt,
      ...Object.fromEntries(broken.salt.map((one) => one.slice(1, 3))),
    });
    const faults = faultsIn((await site.sync()).warnings[0].message);
    for (const one of broken.salt) assertVerdict(t, faults, one);
    t.deepEqual(
      Object.keys(broken.goodSalt).filter((path) => faults.has(path)),
      [],
    );
  });
}

test("the master's renderer and Jinja settings count", async (t) => {
  const site = saltSite(t);
  site.configure({ config_file: site.path('master.d/roots.conf') });
  writeFiles(site.root, {
    master: 'renderer: jinja|json',
    'master.d/a.conf': "jinja_sls_env: {line_statement_prefix: '%'}",
  });
  site.remote.commit('main', { 'states/lines.sls': '% if true\n{}\n% endif\n', 'states/yaml.sls': 'a: 1' });
  const { warnings } = await site.sync();
  t.deepEqual([...faultsIn(warnings[0].message).keys()], ['states/yaml.sls']);
});

test('the real modules raise no alarm', async (t) => {
  const site = puppetSite(t);
  const files = { 'site/m/lib/canary.rb': 'def' };
  for (const root of ['puppet-modules', 'bench-modules'].map((name) => join(process.env.GITROOTS_TOOLS, name))) {
    for (const entry of readdirSync(root, { recursive: true, withFileTypes: true }).filter((one) => one.isFile())) {
      const path = join(entry.parentPath, entry.name);
      files[`modules/${relative(root, path).replace(/^\w+-([^/]+)/, (_, name) => name.replaceAll('-', '_'))}`] =
        readFileSync(path);
    }
  }
  site.remote.commit('production', files);
  const { message } = (await site.sync()).warnings.find(({ code }) => code === 'check_failed');
  t.deepEqual([...faultsIn(message).keys()], ['site/m/lib/canary.rb'], message);
  const verdicts = readdirSync(site.path('state/targets')).map((name) => site.path('state/targets', name, 'verdicts'));
  t.true(readFileSync(verdicts[0], 'utf8').split('\n').length > 1200);
});

test('checking runs none of the code, starts no program and opens no connection', async (t) => {
  const [salt, puppet] = [saltSite(t), puppetSite(t)];
  const mark = salt.path('ran');
  salt.remote.commit('main', {
    'states/jinja.sls': `{{ salt['cmd.run']('touch ${mark}') }} {{ 'http://127.0.0.1:9/' | http_query }}`,
    'states/py.sls': `#!py\nopen('${mark}', 'w')\ndef run():\n    return {}\n`,
    'states/_modules/a.py': `open('${mark}', 'w')`,
    'states/tag.sls': `a: !!python/object/apply:os.system ['touch ${mark}']`,
  });
  puppet.remote.commit('production', {
    'manifests/site.pp': `generate('/bin/touch', '${mark}')\nnotice($facts['os'])`,
    'site/m/templates/a.erb': `<% system('touch ${mark}') %>`,
    'site/m/templates/a.epp': `<%= generate('/bin/touch', '${mark}') %>`,
    'site/m/lib/facter/a.rb': `BEGIN { system('touch ${mark}') }\nsystem('touch ${mark}')`,
    'data/common.yaml': 'a: !ruby/object:Gem::Installer {i: x}',
  });
  const cases = [
    { site: salt, key: 'python', interpreter: saltBin('python'), refused: 'states/tag.sls' },
    { site: puppet, key: 'ruby', interpreter: '/usr/bin/ruby', refused: 'data/common.yaml' },
  ];
  for (const { site, key, interpreter, refused } of cases) {
    const script = `#!/bin/sh\nexec strace -f -qq -e trace=execve,connect,sendto -o ${site.path('trace')} ${interpreter} "$@"\n`;
    writeFileSync(site.path('traced'), script, { mode: 0o755 });
    site.configure({ [key]: site.path('traced') });
    const { warnings } = await site.sync();
    t.deepEqual([...faultsIn(warnings[0].message).keys()], [refused]);
    const calls = readFileSync(site.path('trace'), 'utf8').trim().split('\n');
    t.regex(calls.shift(), /execve/);
    // The C library asks nscd for the user's name.
    t.deepEqual(
      calls.filter((call) => !call.includes('/nscd/')),
      [],
    );
  }
  t.false(existsSync(mark));
});
