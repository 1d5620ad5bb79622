import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { request } from 'node:https';
import { dirname, join } from 'node:path';
import test from 'ava';
import { readTree } from '../support/scratch.js';
import { makeSite } from '../support/site.js';
import { byNode, runImpact } from './support/impact.js';
import { startPuppetserver } from './support/puppet.js';

const password = 'correct-horse-battery';
const code = {
  'environment.conf': 'modulepath = site:$basemodulepath\nconfig_version = /bin/date\n',
  'manifests/site.pp': 'include "role::${trusted[extensions][pp_role]}"\ninclude base',
  'hiera.yaml': `version: 5
hierarchy:
  - {name: node, path: "%{trusted.certname}.yaml"}
  - {name: common, path: common.yaml}
`,
  'data/common.yaml': 'lookup_options: {role::db::word: {convert_to: Sensitive}}\n',
  'data/db1.example.com.yaml': `role::db::word: ${password}\n`,
  'site/base/manifests/init.pp': `class base {
  file { '/etc/motd': content => "\${facts[rack]} in \${server_facts[environment]}, from \${module_directory('base')}" }
  notify { "in \${server_facts[environment]}": }
}`,
  'site/role/manifests/web.pp': "class role::web { package { 'nginx': ensure => '1.22' } }",
  'site/role/manifests/mail.pp':
    "class role::mail { file { '/etc/aliases': source => 'puppet:///modules/role/aliases' } }",
  'site/role/manifests/db.pp': `class role::db (Sensitive $word) {
  file { '/etc/my.cnf': content => $word }
  exec { "/bin/set \${word.unwrap}": environment => ["WORD=\${word.unwrap}"] }
}`,
  'site/role/files/aliases': 'root: ops\n',
};
const edit = (path, from, to) => ({ [path]: code[path].replace(from, to) });
const site = makeSite(undefined, { type: 'puppet' });
const impact = (...args) => runImpact(site, ...args);
let server, home, main;

/** A node gets a certificate with its role, and asks for its catalog as an agent does. That caches its facts. */
async function enrol(name, role) {
  const [ssl, cert] = [dirname(server.flush.ca), join(home, 'cadir/signed', `${name}.pem`)];
  const options = `req -x509 -key key.pem -days 2 -subj /CN=${name} -CA ca.pem -CAkey ca.key -out ${cert}
    -addext basicConstraints=CA:FALSE -addext 1.3.6.1.4.1.34380.1.1.13=ASN1:UTF8String:${role}`;
  execFileSync('openssl', options.split(/\s+/), { cwd: ssl, stdio: 'pipe' });
  const [ca, key] = [server.flush.ca, server.flush.key].map((file) => readFileSync(file));
  const headers = { accept: 'application/json', 'content-type': 'application/x-www-form-urlencoded' };
  const facts = encodeURIComponent(JSON.stringify({ name, values: { rack: `rack of ${role}` } }));
  const sent = request(`${server.url}/puppet/v3/catalog/${name}`, {
    method: 'POST',
    headers,
    ca,
    key,
    cert: readFileSync(cert),
  });
  const form = new URLSearchParams({ environment: 'production', facts_format: 'application/json', facts });
  const [response] = await once(sent.end(form.toString()), 'response');
  if (response.resume().statusCode !== 200) throw new Error(server.log());
}

async function branch(name, files) {
  site.remote.commit(name, files, { from: main });
  await site.push(name);
}

test.before(async () => {
  main = site.remote.commit('production', code);
  await site.sync();
  server = await startPuppetserver(site.dir);
  home = join(server.flush.ca, '../../server');
  site.configure({ flush: server.flush, impact: { master_config: join(home, 'puppet.conf') } });
  mkdirSync(join(home, 'cadir/signed'), { recursive: true });
  for (const role of ['web', 'db', 'mail']) await enrol(`${role}1.example.com`, role);
});
test.after.always(() => server?.stop());

test.serial(
  'a package, a Hiera key and a served file each show on the right node, and nothing is stored',
  async (t) => {
    await branch('three', {
      ...edit('site/role/manifests/web.pp', '1.22', '1.24'),
      ...edit('data/db1.example.com.yaml', 'correct', 'another'),
      ...edit('site/role/files/aliases', 'ops', 'dev'),
    });
    const stored = readTree(join(home, 'vardir'));
    const result = await impact('three');
    const { 'db1.example.com': db, ...others } = byNode(result);
    t.deepEqual(db, ['added Exec[/bin/set ***]', 'removed Exec[/bin/set ***]', 'modified File[/etc/my.cnf] content']);
    t.deepEqual(others, {
      'mail1.example.com': ['modified File[/etc/aliases] content of source'],
      'web1.example.com': ['modified Package[nginx] ensure'],
    });
    t.notRegex(result.stdout + result.stderr, /horse|1\.24/);
    t.deepEqual(readTree(join(home, 'vardir')), stored);

    const { stdout } = await site.cli('impact', 'three', '--values');
    t.regex(stdout, /ensure: 1\.22 → 1\.24/);
    t.regex(stdout, /content: \(Sensitive\) → \(Sensitive\)/);
    t.notRegex(stdout, /horse/);
    t.notRegex(JSON.stringify(readTree(site.path('state/impact'))), /horse/);
  },
);

test.serial('results are remembered until the tree or the facts change', async (t) => {
  const compiles = () => server.log().split('using the v4 catalog endpoint').length;
  const before = compiles();
  await impact('three');
  t.is(compiles() - before, 0);
  await branch('three', { README: 'No change to any node.' });
  t.deepEqual(Object.values(byNode(await impact('three'))), ['unchanged', 'unchanged', 'unchanged']);
  t.is(compiles() - before, 3);
});

test.serial('a node that no longer compiles says why, and an unknown node is not compiled without facts', async (t) => {
  await branch('broken', edit('site/role/manifests/web.pp', '{ package', '{ include absent package'));
  const result = byNode(await impact('broken', '--node', 'web1.example.com', 'mail1.example.com', '../facts/x'));
  t.regex(
    result['web1.example.com'],
    /^failed: .*Could not find class ::absent .*file: site\/role\/manifests\/web\.pp/,
  );
  t.is(result['mail1.example.com'], 'unchanged');
  t.regex(result['../facts/x'], /^unchecked: .*has no facts of it/);
});

test.serial("doctor and impact name the rule that puppetserver's auth.conf lacks", async (t) => {
  t.regex((await site.cli('doctor')).stdout, /ok +puppetserver lets "gitroots impact" compile/);
  site.configure({ flush: { ...server.flush, cert: join(home, 'cadir/signed/web1.example.com.pem') } });
  t.teardown(() => site.configure({ flush: server.flush }));
  const advice = /403\. Allow .* to POST \/puppet\/v4\/catalog/;
  t.regex((await site.cli('doctor')).stdout, advice);
  const { code, stderr } = await site.cli('impact', 'broken');
  t.is(code, 1);
  t.regex(stderr, advice);
});

test.serial('check_nodes compiles the staged tree: a missing class stays out, and its fix goes live', async (t) => {
  site.configure({ check_nodes: ['db1.example.com', 'web1.example.com'] });
  const sync = async (files) => {
    site.remote.commit('production', files);
    return JSON.parse((await site.cli('sync', '--json')).stdout);
  };
  const { errors } = await sync(edit('site/role/manifests/web.pp', '{ package', '{ include absent package'));
  t.like(errors, [{ code: 'check_failed', environment: 'production' }]);
  t.regex(errors[0].message, /do not compile: web1\.example\.com\n.*Could not find class ::absent .*file: site\/role/);
  t.is(site.read('production/site/role/manifests/web.pp'), code['site/role/manifests/web.pp']);

  const fixed = await sync({
    'site/absent/manifests/init.pp': "class absent (String $word) { notify { 'here': } }",
    'hiera.yaml': `${code['hiera.yaml']}  - {name: secrets, lookup_key: eyaml_lookup_key, path: secrets.eyaml}\n`,
    'data/secrets.eyaml': 'absent::word: ENC[PKCS7,AAAA]\n',
  });
  t.deepEqual(fixed.errors, []);
  t.regex(site.read('production/site/role/manifests/web.pp'), /absent/);
});
