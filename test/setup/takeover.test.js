import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parse } from 'yaml';
import { loadConfig } from '../../dist/config/load.js';
import { sketchConfig } from '../../dist/setup/takeover/sketch.js';
import { trial } from '../../dist/setup/trial/trial.js';
import { puppetReporter } from '../../dist/targets/puppet/reporter.js';
import { allowFlush } from '../../dist/targets/puppet/takeover.js';
import { takeover as salt } from '../../dist/targets/salt/takeover/index.js';
import { findLayout } from '../../dist/targets/salt/takeover/layout.js';
import { readTree, scratch, writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

const lastChoice = { choose: async (_question, choices) => choices.at(-1) };
const noChoice = { choose: (question) => Promise.reject(new Error(question)) };
const twoStages = 'salt/top.sls pillar/base/a.sls pillar/dev/top.sls pillar/prod/top.sls pillar/prod/deep/b.sls';

for (const [files, answers, states, pillar, mount] of [
  ['states/top.sls pillar/top.sls pillar/web/a.sls', noChoice, ['states'], ['pillar']],
  ['srv/salt/top.sls srv/pillar/top.sls tests/pillar/top.sls', noChoice, ['srv/salt'], ['srv/pillar']],
  ['top.sls web/init.sls', noChoice, ['states'], [], 'states'],
  ['salt/web.sls', noChoice, ['salt'], []],
  [twoStages, lastChoice, ['salt'], ['pillar/prod', 'pillar/base']],
  [twoStages, { ...noChoice, pillar: ['./pillar/dev/'] }, ['salt'], ['pillar/dev', 'pillar/base']],
  [twoStages, { ...noChoice, pillar: [''] }, ['salt'], []],
  ['data/top.sls roles/top.sls', { ...lastChoice, pillar: ['data'] }, ['roles'], ['data']],
  ['top.sls pillar/top.sls', { ...noChoice, pillar: ['pillar'] }, ['states'], ['states/pillar'], 'states'],
]) {
  test(`in ${JSON.stringify(files)}, it serves states [${states.join()}] and pillar [${pillar.join()}]`, async (t) => {
    const { target, source } = await findLayout(files.split(' '), answers);
    t.deepEqual({ ...target, ...source }, { states, pillar, mount });
  });
}

test('a layout that has no states, or would hand pillar to every minion, is refused', async (t) => {
  await t.throwsAsync(findLayout(['README'], noChoice), { code: 'layout_unclear' });
  await t.throwsAsync(findLayout(['top.sls', 'pillar/top.sls'], noChoice), { message: /every minion could download/ });
  await t.throwsAsync(findLayout(['salt/top.sls'], { pillar: ['pilar'] }), { message: /no folder pilar/ });
});

test('the report processor joins those in force, and the engine replaces none', (t) => {
  const root = scratch(t);
  writeFiles(root, {
    'puppetserver.conf': `# ruby-load-path: [/old]\nruby-load-path: ["/a", /b]\nserver-conf-dir: ${root}`,
  });
  for (const [before, after] of [
    ['# None', '# None\n[server]\nreports = store,gitroots\n'],
    ['[main]\nreports = none\n[server]\na = 1\n', '[main]\nreports = none\n[server]\nreports = gitroots\na = 1\n'],
    ['[server]\n reports = log, puppetdb\n[agent]\n', '[server]\nreports = log,puppetdb,gitroots\n[agent]\n'],
    ['[master]\nreports = gitroots\n', undefined],
  ]) {
    writeFiles(root, { 'puppet.conf': before });
    const { edits, files } = puppetReporter(root, 'http://here');
    t.deepEqual([edits[0]?.text, files.has('/a/puppet/reports/gitroots.rb')], [after, true]);
  }
  const reporter = () => salt.reporter({ config_file: join(root, 'master.d/gitroots.conf') }, 'http://here');
  writeFiles(root, { master: 'user: salt', 'master.d/a.conf': 'engines: [slack]' });
  t.is(reporter().token.user, 'salt');
  writeFiles(root, { master: 'engines: [slack]' });
  t.throws(reporter, { code: 'reporter_conflict' });
});

function saltEdits(t, master, remotes = ['/git/a']) {
  const root = scratch(t);
  writeFiles(root, { master });
  const sources = remotes.map((remote) => ({ remote }));
  return salt.edits({ config_file: join(root, 'master.d/gitroots.conf'), sources });
}

for (const [name, save] of Object.entries({
  LF: String,
  CR: (text) => text.replaceAll('\n', '\r'),
  'BOM and CRLF': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
})) {
  test(`git leaves a master's config that is saved with ${name}, and every other line stays`, (t) => {
    const lines = [
      'gitfs_remotes:\n- /git/a:\n  - root: salt',
      '# Why we have so many.\nworker_threads: 012 # sic',
      'fileserver_backend: [git,\n   minionfs]',
      'ext_pillar:\n  - vault: { path: x }\n  - git:\n    - main /git/a\n\npillar_opts: no',
      'gitfs_base: main',
    ];
    const [{ text }] = saltEdits(t, save(lines.join('\n')));
    t.deepEqual(parse(text, { version: '1.1' }), {
      worker_threads: 10,
      fileserver_backend: ['roots', 'minionfs'],
      ext_pillar: [{ vault: { path: 'x' } }],
      pillar_opts: false,
    });
    t.true(text.includes(lines[1]));
    t.deepEqual(saltEdits(t, text), []);
  });
}

test("git stays in a master's config if the target lacks one of its remotes, or if the change would break the file", (t) => {
  t.deepEqual(saltEdits(t, 'gitfs_remotes: [/git/a, /git/other]\n'), []);
  for (const master of ['gitfs_remotes: &all [/git/a]\nmine: *all\n', '{ gitfs_remotes: [/git/a], user: salt }\n'])
    t.throws(() => saltEdits(t, master), { code: 'master_config_unclear' });
});

test('the rule for the flush goes into auth.conf once, and a comment is not taken for one', (t) => {
  const file = join(scratch(t), 'auth.conf');
  const comment = '# rules: [ "/puppet-admin-api/v1/environment-cache" "m" ]';
  writeFiles('/', { [file]: `${comment}\nauthorization: {\n  rules: [\n    { name: "x" }\n  ]\n}\n` });
  const [{ text }] = allowFlush(file, 'm');
  t.regex(text, /^#.*]\nauthorization: {\n {2}rules: \[\n +{\n.*delete.*\n +allow: "m"\n/);
  writeFiles('/', { [file]: text });
  t.deepEqual(allowFlush(file, 'm'), []);
});

for (const [type, old, secrets] of [
  [
    'puppet',
    "sources: { main: { remote: 'https://bot:hush1@git.example.com/c.git', basedir: /code } }\nforge: { authorization_token: hush2 }",
    ['hush1\n', 'hush2\n'],
  ],
  [
    'salt',
    'gitfs_remotes:\n- https://git.example.com/a.git:\n  - user: bot\n  - password: hush1\n- https://bot:hush2@git.example.com/b.git\n',
    ['hush1\n', 'hush2\n'],
  ],
]) {
  test(`an imported ${type} config gets the old tool's passwords, in files of their own`, async (t) => {
    const root = scratch(t);
    writeFiles(root, { old });
    const sketch = await sketchConfig({ type, from: join(root, 'old') }, join(root, 'gitroots.yaml'));
    const { credentials, targets, webhook } = sketch.tryIn(scratch(t));
    const files = [...credentials, targets[type].forge ?? []].flatMap(({ token_file }) => token_file ?? []);
    t.deepEqual(
      files.map((file) => readFileSync(file, 'utf8')),
      secrets,
    );
    t.true(existsSync(webhook.secret_file[0]));
    t.notRegex(sketch.text, /hush|not copied/);
  });
}

for (const type of ['puppet', 'salt']) {
  test(`a ${type} trial runs no hook, writes only in its own folder, and says how the trees differ`, async (t) => {
    const site = makeSite(t, { type, remote: { head: 'production' } });
    const hook = ['touch', site.path('hook')];
    site.configure({ checks: 'off', validate: [hook], after: [hook], restart: hook, health: hook });
    if (type === 'puppet') site.configure({ flush: { url: 'http://127.0.0.1:1' } });
    const files = {
      'states/same': '1',
      'states/edited': '1',
      'states/run': { executable: '1' },
      'environment.conf': '',
    };
    site.remote.commit('production', { ...files, 'new/a': '' });
    site.remote.branch('dev');
    const main = type === 'salt' ? 'base' : 'production';
    writeFiles(join(site.dir, main), {
      ...files,
      'states/edited': '2',
      'states/run': '1',
      'old/a': '',
      '.git/HEAD': '',
    });
    writeFiles(site.root, { 'environments/stale/a': '', 'cache/file_lists/roots/base.p': '' });

    const before = readTree(site.root);
    const { run, environments } = await trial(loadConfig(site.file), scratch(t));
    t.deepEqual(readTree(site.root), before);
    t.like(run, { ok: true, restarted: [] });
    t.deepEqual(Object.fromEntries(environments.map(({ name, status }) => [name, status])), {
      [main]: 'different',
      dev: 'new',
      stale: 'untouched',
    });
    t.deepEqual(
      environments.flatMap((each) => each.files.map(({ change, path }) => `${change} ${path}`)),
      ['added new/', 'removed old/', 'modified states/edited', 'modified states/run'],
    );
  });
}
