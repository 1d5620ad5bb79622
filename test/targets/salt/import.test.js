import { join } from 'node:path';
import test from 'ava';
import { importText } from '../../../dist/targets/print-import.js';
import { importSalt } from '../../../dist/targets/salt/import/index.js';
import { readMasterConfig } from '../../../dist/targets/salt/import/master-config.js';
import { patternsOf } from '../../../dist/targets/salt/import/patterns.js';
import { parseConfig } from '../../../dist/config/load.js';
import { matchesAny } from '../../../dist/plan/patterns.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { gitroots } from '../../support/site.js';

function masterFile(t, master, others = {}) {
  const root = scratch(t);
  writeFiles(root, { master, ...others });
  return join(root, 'master');
}

function imported(t, master, others) {
  const result = importSalt(masterFile(t, master, others));
  const text = importText(result);
  const config = parseConfig(text, '/etc/gitroots/gitroots.yaml');
  return { text, config, target: config.targets.salt, notes: result.notes.join('\n') };
}

const simple = 'fileserver_backend: [git]\ngitfs_remotes:\n  - https://git.example.com/salt.git\n';

test('the command prints a config that loads, with the changes to the master in its comments', async (t) => {
  const file = masterFile(t, `${simple}gitfs_provider: pygit2\n`);
  const { code, stdout, stderr } = await gitroots(['import', 'salt', file]);
  t.is(code, 0);
  t.like(parseConfig(stdout, file).targets.salt, {
    backend: true,
    isolate: false,
    slashes: true,
    config_file: `${file}.d/gitroots.conf`,
    sources: [{ remote: 'https://git.example.com/salt.git', base: 'master', mount: 'states', tags: true }],
  });
  t.regex(stdout, /set fileserver_backend to \[roots\].*\n.*remove gitfs_remotes, gitfs_provider/);
  t.regex(stdout, /With "isolate: true"/);
  t.regex(stderr, /gitfs_provider is not needed/);
});

test('includes are read as Salt reads them', (t) => {
  const { settings, files } = readMasterConfig(
    masterFile(t, 'include: extra/*\na: [main]\nb: main\nc: main\n', {
      'master.d/2.conf': 'a: [two, one]\nb: two\n',
      'master.d/1.conf': 'a: [one]\nc: one\ninclude: [1.conf, ../nested]\n',
      'master.d/.hidden.conf': 'b: hidden\n',
      'master.d/3.conf.bak': 'b: backup\n',
      nested: 'd: 1.10\n',
      'extra/last': 'c: last\n',
    }),
  );
  t.like(settings, { a: ['one', 'two'], b: 'two', c: 'last', d: '1.10' });
  t.is(files.length, 5);
});

test('a file with a BOM, CRLF and odd spacing reads like a clean one', (t) => {
  const odd = `\ufeff${simple.replaceAll('\n', '  \r\n\r\n')}`;
  t.deepEqual(imported(t, odd).target.sources, imported(t, simple).target.sources);
});

test('no secret reaches the output, wherever it was typed', (t) => {
  const { text, config } = imported(
    t,
    `
gitfs_user: deploy
gitfs_password: SECRET1
gitfs_proxy: http://me:SECRET2@proxy.example.com:3128
gitfs_pasword: SECRET3
gitfs_remotes:
  - https://git.example.com/a.git:
    - ssl_verify: False
  - git@git.example.com:b.git:
    - privkey: /keys/b
    - passphrase: SECRET4
    - token: SECRET5
ext_pillar:
  - git:
    - master https://bob:SECRET6@git.example.com/c.git
    - dev https://SECRET7@git.example.com/d.git
    - qa https://SECRET8:x-oauth-basic@git.example.com/e.git
    - old https://bob:SECRET9@git.example.com/f.git root=pillar
`,
  );
  t.notRegex(text, /SECRET/);
  t.deepEqual(config.credentials, [
    {
      url: 'https://git.example.com/a.git',
      user: 'deploy',
      token_file: '/etc/gitroots/a.token',
      ssl_verify: false,
      proxy: 'http://proxy.example.com:3128',
    },
    { url: 'git@git.example.com:b.git', ssh_key: '/keys/b', passphrase_file: '/etc/gitroots/b.passphrase' },
    { url: 'https://git.example.com/c.git', user: 'bob', token_file: '/etc/gitroots/c.token' },
    { url: 'https://git.example.com/d.git', token_file: '/etc/gitroots/d.token' },
    { url: 'https://git.example.com/e.git', token_file: '/etc/gitroots/e.token' },
    { url: 'https://git.example.com/f.git', user: 'bob', token_file: '/etc/gitroots/f.token' },
  ]);
});

test('each option that is not carried over is named', (t) => {
  const { notes } = imported(
    t,
    `
fileserver_backend: [gitfs]
file_roots: {base: [/srv/salt]}
gitfs_env_whitelist: [base]
gitfs_global_lock: False
gitfs_refspecs: ['+refs/pull/*/head:refs/remotes/origin/pr/*']
gitfs_saltenv: [{dev: [{reff: x}]}]
git_pillar_verify_config: False
gitfs_remotes:
  - file:///a.git:
    - depth: 5
    - privkey: /key
    - ref_types: tag,branch
  - sdb://vault/remote
ext_pillar:
  - vault: {}
  - git: [master file:///p.git]
`,
  );
  const named = [
    'file_roots',
    'gitfs_env_whitelist',
    'gitfs_global_lock',
    'gitfs_refspecs',
    'reff of dev',
    'git_pillar_verify_config',
    'depth of a',
    'privkey of a',
    'ref_types of a',
    'entry 2',
    'listed before git',
  ];
  t.deepEqual(
    named.filter((name) => !notes.includes(name)),
    [],
  );
});

test('the old names of the whitelist and the blacklist give what the new ones give', (t) => {
  const master = (env) => `gitfs_${env}_whitelist: [base, qa*]\ngitfs_remotes: [/a.git: [${env}_blacklist: [qa2]]]\n`;
  const { target, notes } = imported(t, master('env'));
  t.deepEqual(target.sources[0].applies_to, { include: ['base', 'qa*'], exclude: ['qa2'] });
  t.regex(notes, /gitfs_env_whitelist was read as gitfs_saltenv_whitelist/);
  t.notRegex(notes, /nothing like it/);
  const both = imported(t, `${master('saltenv')}gitfs_env_whitelist: [other]\n`);
  t.deepEqual(both.target.sources, target.sources);
});

test("git_pillar's old forms give what the new ones give", (t) => {
  const pillar = (...entries) =>
    imported(t, `${simple}ext_pillar:\n${entries.map((one) => `  - git: ${one}\n`).join('')}`);
  const old = pillar('master git@host:p.git root=data', 'develop:dev /q.git', '__env__ /r.git root=a/b');
  const current = pillar(
    '[master git@host:p.git: [root: data], develop /q.git: [env: dev], __env__ /r.git: [root: a/b]]',
  );
  t.deepEqual(old.target.sources, current.target.sources);
  t.like(old.target.sources.slice(1), [
    { ref: 'master', root: 'data' },
    { overrides: { dev: { ref: 'develop' } } },
    { root: 'a/b' },
  ]);
});

test('a reactor on gitfs and the pillar cache each get advice', (t) => {
  const reactor = "reactor:\n  - 'salt/fileserver/gitfs/update': [/a.sls]\n  - 'salt/auth': [/b.sls]\n";
  const { notes } = imported(t, `${simple}${reactor}pillar_cache: True\next_pillar: [git: [master /p.git]]\n`);
  t.regex(notes, /reactor: salt\/fileserver\/gitfs\/update will have no effect.*webhook.*"after"/);
  t.regex(notes, /pillar_cache is on.*"after/);
  t.notRegex(notes, /salt\/auth/);
});

test('the schedule polls as often as the master did', (t) => {
  const schedule = (seconds) => imported(t, `${simple}gitfs_update_interval: ${seconds}\n`).config.schedule;
  t.deepEqual([20, 60, 600, 7200].map(schedule), ['*/20 * * * * *', '* * * * *', '*/10 * * * *', '0 */2 * * *']);
});

test('a whitelist entry matches as a glob or as a whole regular expression', (t) => {
  const names = ['dev', 'dev/x', 'v1.0', 'v10', 'qa1', 'xqa1'];
  const matching = (entry) => names.filter((name) => matchesAny(patternsOf('list', [entry], t.fail), name));
  t.deepEqual(['dev', 'dev*', 'v1.*', 'qa\\d+', '*a[0-9]'].map(matching), [
    ['dev'],
    ['dev', 'dev/x'],
    ['v1.0', 'v10'],
    ['qa1'],
    ['qa1', 'xqa1'],
  ]);
});

test('a broken include is refused with its line and without its text, as is a master with no git', (t) => {
  const broken = { 'master.d/git.conf': 'a: 1\ngitfs_password: SECRET: x\n' };
  const { message } = t.throws(() => imported(t, simple, broken), { code: 'import_invalid', message: /git\.conf:2:/ });
  t.notRegex(message, /SECRET/);
  t.throws(() => imported(t, `gitfs_base:\u00a0main\n${simple}`), { message: /:1: .*no-break space/ });
  t.throws(() => imported(t, `\`\`\`yaml\n${simple}`), { message: /:1: .*Markdown fence/ });
  t.throws(() => imported(t, '# nothing\n'), { code: 'import_empty' });
  t.throws(() => importSalt('/nonexistent/master'), { code: 'file_missing' });
});

test('a value that Salt takes and gitroots refuses is pointed out', (t) => {
  const { notes } = importSalt(masterFile(t, `${simple}gitfs_root: ../up\n`));
  t.regex(notes.join('\n'), /Correct this before use: targets\.salt\.sources\[0\]\.root/);
});
