import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { importText } from '../../../dist/targets/print-import.js';
import { importR10k } from '../../../dist/targets/puppet/import/index.js';
import { parseConfig } from '../../../dist/config/load.js';
import { passes } from '../../../dist/plan/patterns.js';
import { scratch } from '../../support/scratch.js';
import { gitroots } from '../../support/site.js';

/** Imports, and loads the output as a config. */
function convert(yaml) {
  const imported = importR10k(yaml, 'r10k.yaml');
  const text = importText(imported);
  const config = parseConfig(text, '/etc/gitroots/gitroots.yaml');
  const dropped = imported.notes.flatMap((note) => /^(.*): not carried over/s.exec(note)?.[1] ?? []).sort();
  return { ...config, target: config.targets.puppet, text, dropped, notes: imported.notes.join('\n') };
}

const withSource = (keys, top = '') =>
  `sources:\n  main: { remote: "git@git.test:ops/control.git", basedir: /code/environments, ${keys} }\n${top}`;

test("r10k's settings arrive under their new names, and the rest are named", (t) => {
  const { target, credentials, dropped } = convert(
    withSource(
      'puppetfile_name: Puppetfile.r10k, strip_component: env/, filter_command: check',
      `cachedir: /var/cache/r10k
pool_size: 8
colour: blue
proxy: http://proxy.test:3128
git:
  provider: rugged
  default_ref: 1.10
  username: deploy
  private_key: /keys/all
  repositories:
    - { remote: "ssh://git@other.test/a/b.git", private_key: /keys/b, github_app_id: 7 }
    - { remote: "https://other.test/a/c.git", oauth_token: /keys/c.token, private_key: /keys/c }
forge: { baseurl: forge.test, allow_puppetfile_override: true }
deploy: { generate_types: yes, puppet_path: /bin/puppet, exclude_spec: "true", purge_levels: [:deployment] }`,
    ),
  );
  t.like(target, {
    type: 'puppet',
    dir: '/code/environments',
    sources: [{ name: 'main', remote: 'git@git.test:ops/control.git', strip_component: 'env/' }],
    puppetfile: 'Puppetfile.r10k',
    default_ref: '1.10',
    generate_types: true,
    exclude_spec: true,
    puppet_command: ['/bin/puppet'],
    forge: { url: 'https://forge.test', proxy: 'http://proxy.test:3128', allow_puppetfile_override: true },
  });
  t.deepEqual(credentials, [
    { url: 'ssh://', user: 'deploy', ssh_key: '/keys/all' },
    { url: 'https://', proxy: 'http://proxy.test:3128' },
    { url: 'http://', proxy: 'http://proxy.test:3128' },
    { url: 'ssh://git@other.test/a/b.git', ssh_key: '/keys/b' },
    { url: 'https://other.test/a/c.git', token_file: '/keys/c.token' },
  ]);
  t.deepEqual(dropped, [
    ...['cachedir', 'colour', 'deploy.purge_levels', 'git.provider', 'git.repositories[0].github_app_id'],
    ...['git.repositories[1].private_key', 'pool_size', 'sources.main.filter_command'],
  ]);
});

test('symbol keys read like plain ones, at any depth and in either style', (t) => {
  const symbols = `---
:git:
  :repositories:
    - :remote: git@git.test:a/b.git
      :private_key: /keys/b
:sources:
  :main: {:remote: "git@git.test:ops/control.git", :basedir: /code, :prefix: true}
`;
  t.is(convert(symbols).text, convert(symbols.replace(/(?<=[\s{]):(?=\w)/g, '')).text);
  t.is(convert(symbols).target.sources[0].prefix, 'main');
});

test('each basedir becomes a target, and sources that are not git are named', (t) => {
  const { targets, dropped } = convert(`sources:
  main: &main { remote: /git/a.git, basedir: /code/environments/, prefix: no }
  web: { <<: *main, remote: /git/b.git, basedir: /code//environments, prefix: 2024, puppetfile_name: Other }
  hiera data: { remote: /git/c.git, basedir: /code/data, prefix: }
  old: { type: svn, remote: "svn://svn.test/x", basedir: /code/old }`);
  t.deepEqual(Object.keys(targets), ['main', 'hiera_data']);
  t.deepEqual(
    targets.main.sources.map(({ prefix }) => prefix),
    [undefined, '2024'],
  );
  t.deepEqual(dropped, ['sources.old', 'sources.web.puppetfile_name']);
});

test('branch filters let the same branches through', (t) => {
  const names = ['production', 'test', 'test_a', 'a_test', 'wip/x', 'v1.1', 'v1x1', 'fix-1'];
  const deployed = (keys) => names.filter((name) => passes(convert(withSource(keys)).target.sources[0].branches, name));
  t.deepEqual(deployed('ignore_branch_prefixes: [test, wip/, v1.]'), ['production', 'a_test', 'v1x1', 'fix-1']);
  t.deepEqual(deployed('invalid_branches: error'), ['production', 'test', 'test_a', 'a_test', 'v1x1']);
  t.deepEqual(deployed('invalid_branches: correct'), names);
  t.deepEqual(deployed('filter_regex: "^(production|wip/.*)$"'), ['production', 'wip/x']);
  t.deepEqual(convert(withSource('invalid_branches: Error')).dropped, ['sources.main.invalid_branches']);
  for (const goOnly of ['(?i)prod', '[[:alpha:]]+']) {
    t.deepEqual(convert(withSource(`filter_regex: "${goOnly}"`)).dropped, ['sources.main.filter_regex']);
  }
});

test("strip_component arrives in JavaScript's syntax, or is named", (t) => {
  const strip = (value) => convert(withSource(`strip_component: ${value}`));
  t.is(strip(String.raw`'/\A(env|site)\/|-x\z/'`).target.sources[0].strip_component, String.raw`/^(env|site)\/|-x$/`);
  t.deepEqual([strip('false').target.sources[0].strip_component, strip('false').dropped], [undefined, []]);
  for (const value of ["'/(?i)env/'", String.raw`'/\h+/'`, 'true'])
    t.deepEqual(strip(value).dropped, ['sources.main.strip_component']);
  t.deepEqual(strip("'/env./', invalid_branches: error").dropped, ['sources.main.invalid_branches']);
});

test('old spellings are translated, or the notes say what to do', (t) => {
  const old = 'purgedirs: [/x]\ndeploy: { purge_whitelist: [a] }\nforge: { baseurl: forge.puppetlabs.com }';
  const { target, notes } = convert(withSource('', old));
  t.is(target.forge.url, 'https://forgeapi.puppet.com');
  t.regex(notes, /purge_whitelist: .*commit other files/);
  t.notRegex(notes, /does not know it/);
});

test('the notes tell of what differs though no key says so', (t) => {
  const { notes } = convert(withSource(''));
  for (const note of [/exclude_spec: true/, /default_ref: master/, /:latest .* schedule/]) t.regex(notes, note);
  const settled = convert(withSource('', 'deploy: { exclude_spec: false }\ngit: { default_ref: main }'));
  t.notRegex(settled.notes, /exclude_spec|default_ref|basedir/);

  const nested = `sources:
    data: { remote: /git/a.git, basedir: /code/environments/data }
    main: { remote: /git/b.git, basedir: /code/environments/ }
    beside: { remote: /git/c.git, basedir: /code/environments2 }`;
  const aboutDirs = importR10k(nested, 'r10k.yaml').notes.filter((note) => note.includes('basedir'));
  t.regex(aboutDirs.join('\n'), /^sources.data.basedir: it is inside the basedir of main.*$/);
});

test("g10k's own keys are read too", (t) => {
  const { target, credentials, dropped } = convert(`forge_base_url: https://forge.test
generate_types: true
maxworker: 20
sources:
  a: { remote: "git@git.test:ops/a.git", basedir: /code, private_key: /keys/a, exit_if_unreachable: true }
  b: { remote: "git@git.test:ops/b.git", basedir: /code, private_key: /keys/b, prefix: "true" }`);
  t.like(target, {
    generate_types: true,
    forge: { url: 'https://forge.test' },
    sources: [{ name: 'a' }, { name: 'b', prefix: 'b' }],
  });
  t.deepEqual(credentials, [
    { url: 'ssh://', ssh_key: '/keys/a' },
    { url: 'git@git.test:ops/b.git', ssh_key: '/keys/b' },
  ]);
  t.deepEqual(dropped, ['maxworker', 'sources.a.exit_if_unreachable']);
});

test('no password or token is copied, wherever it was typed', (t) => {
  const { text, target, credentials } = convert(`proxy: http://user:SECRET@proxy.test
postrun: [curl, -H, "X-Authentication: SECRET", "https://puppet.test/flush"]
unknown: SECRET
forge: { authorization_token: Bearer SECRET, baseurl: "https://user:SECRET@forge.test" }
git:
  oauth_token: SECRET
  repositories: [{ remote: "https://SECRET@git.test/m/n.git", proxy: "user:SECRET@proxy.test:1" }]
sources:
  a: { basedir: /code, remote: "https://deploy:SECRET/SECRET@SECRET@git.test/ops/a.git" }
  b: { basedir: /code, remote: "https://SECRET:x-oauth-basic@git.test/ops/b.git" }
  c: { basedir: /code, remote: "ssh://git:SECRET@git.test:22/ops/c.git" }
  d: { basedir: /code, remote: "https://git.test:8443/ops/d@1.git" }`);
  t.notRegex(text, /SECRET/);
  t.deepEqual(
    target.sources.map(({ remote }) => remote),
    [
      'https://git.test/ops/a.git',
      'https://git.test/ops/b.git',
      'ssh://git@git.test:22/ops/c.git',
      'https://git.test:8443/ops/d@1.git',
    ],
  );
  t.deepEqual(
    credentials.find(({ url }) => url.endsWith('a.git')),
    { url: 'https://git.test/ops/a.git', user: 'deploy', token_file: '/etc/gitroots/sources-a.token' },
  );
  t.is(target.forge.token_file, '/etc/gitroots/forge.token');
});

test('postrun gets the environment for $modifiedenvs, and its other arguments unchanged', (t) => {
  const { target } = convert(
    withSource('', String.raw`postrun: [printf, '%s|', '$HOME "\ ${'`id`'}', 'in $modifiedenvs_']`),
  );
  const [[program, ...args]] = target.after;
  const env = { ...process.env, GITROOTS_ENVIRONMENT: 'dev' };
  t.is(execFileSync(program, args, { env, encoding: 'utf8' }), '$HOME "\\ `id`|in dev_|');
  t.deepEqual(convert(withSource('', 'postrun: [/bin/tell, 5]')).target.after, [['/bin/tell', '5']]);
});

test('a key with a line break in it cannot add to the config', (t) => {
  t.is(convert(withSource('', '"x\\nstate_dir: /tmp #": 1')).state_dir, '/var/lib/gitroots');
});

test('a file that cannot be imported is refused with the cause', (t) => {
  const refused = (yaml, message) => t.throws(() => convert(yaml), { message });
  refused('cachedir: /x', /sources is required/);
  refused(':sources:\n  :main:\n    :remote: [a]', /^r10k.yaml:3: sources.main.remote must be text/);
  refused('sources: { main: { remote: /a.git } }', /sources.main has no basedir/);
  refused('sources: { main: { type: exec } }', /no git source/);
  refused('sources: [', /r10k.yaml:1: not valid YAML/);
});

test('the command prints the config on stdout and its warnings on stderr', async (t) => {
  const file = join(scratch(t), 'r10k.yaml');
  writeFileSync(file, `\ufeff${withSource('', 'pool_size: 4\n').replaceAll('\n', '\r\n')}`);
  const { code, stdout, stderr } = await gitroots(['import', 'r10k', file]);
  t.is(code, 0);
  t.is(parseConfig(stdout, file).targets.puppet.dir, '/code/environments');
  t.regex(stderr, /stop their cron jobs.*\n.*pool_size: not carried over/);
  t.is((await gitroots(['import', 'r10k', `${file}.missing`])).code, 2);
});
