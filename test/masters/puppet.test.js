// One puppetserver and one daemon serve all of these tests, in turn.
import { spawnSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import test from 'ava';
import { dnsServer } from '../system/srv/dns-server.js';
import { startDaemon } from '../support/daemon.js';
import { startForge } from '../support/puppet-forge.js';
import { git } from '../support/remote.js';
import { listener, never } from '../support/listener.js';
import { until, writeFiles } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';
import { commitControlRepository } from './support/control-repository.js';
import { runIsolated, startPuppetserver } from './support/puppet.js';

const site = makeSite(undefined, { type: 'puppet' });
const [work, managed] = [site.path('work'), site.path('managed')];
let server, daemon, forge;

const says = (text) => ({
  'modules/motd/manifests/init.pp': `class motd {
    notify { 'manifest ${text}': }
    file { '${managed}': source => 'puppet:///modules/motd/text' }
  }`,
  'modules/motd/files/text': `file ${text}`,
});

/** A real push through the hook. It returns when puppetserver has been flushed. */
async function push(refspec, files) {
  if (files) {
    writeFiles(work, files);
    git(work, ['add', '--all']);
    git(work, ['commit', '--message=Change']);
  }
  const flushes = () => server.log().split(/Marking .* as expired/).length;
  const before = flushes();
  git(work, ['push', '--force', site.remote.path, refspec]);
  await until(() => flushes() > before, `a flush after the push of ${refspec}`);
  return git(work, ['rev-parse', 'HEAD']);
}

const notices = ({ resources }) => resources.filter(({ type }) => type === 'Notify').map(({ title }) => title);
const sync = async (...options) => JSON.parse((await site.cli('sync', '--json', ...options)).stdout);

test.before(async () => {
  forge = await startForge();
  site.remote.commit('production', {
    ...says('one'),
    'manifests/site.pp': 'include motd',
    'environment.conf': 'config_version = version.sh $environmentpath $environment\n',
    'version.sh': { executable: '#!/bin/sh\ngit --git-dir "$1/$2/.git" rev-parse HEAD\n' },
  });
  git(site.root, ['clone', site.remote.path, work]);
  site.configure({ forge: { url: forge.url } });
  await site.cli('sync');
  const { stdout: conf } = await site.cli('static-catalogs', site.path('bin'));
  server = await startPuppetserver(site.dir, { conf });
  site.configure({ flush: server.flush });
  daemon = await startDaemon(undefined, site);

  mkdirSync(join(site.remote.path, 'hooks'));
  copyFileSync(new URL('../../hooks/post-receive', import.meta.url), join(site.remote.path, 'hooks/post-receive'));
  writeFileSync(site.path('secret'), daemon.secret);
  site.remote.git('config', 'gitroots.url', daemon.url);
  site.remote.git('config', 'gitroots.secretFile', site.path('secret'));
});

test.after.always(() => Promise.all([daemon?.stop(), server?.stop(), forge?.stop()]));

test.serial('a push through the hook changes what the agent gets, with no restart', async (t) => {
  const restarts = site.restarts();
  t.regex((await server.agent()).stdout, /Notice: manifest one/);
  t.is(readFileSync(managed, 'utf8'), 'file one');

  const commit = await push('HEAD:production', says('two'));
  const { stdout } = await server.agent();
  t.regex(stdout, /Notice: manifest two/);
  t.true(stdout.includes(`Applying configuration version '${commit}'`));
  t.is(readFileSync(managed, 'utf8'), 'file two');
  t.is(site.restarts(), restarts);
});

test.serial('a new branch is an environment, and a deleted one is gone', async (t) => {
  await push('HEAD:refs/heads/feature/x', says('feature'));
  t.regex((await server.agent('--environment=feature_x')).stdout, /Notice: manifest feature/);
  t.deepEqual(notices(await server.catalog('production')), ['manifest two']);

  await push(':feature/x');
  const { code, stdout, stderr } = await server.agent('--environment=feature_x', '--strict_environment_mode');
  t.not(code, 2);
  t.regex(stdout + stderr, /feature_x.*not found|Could not find environment 'feature_x'/);
  t.notRegex(stdout, /manifest feature/);
});

test.serial("an agent with a static catalog gets the files of that catalog's commit", async (t) => {
  await push('HEAD:production', says('static'));
  await server.agent();
  await push('HEAD:production', says('newer'));
  rmSync(managed);
  const cached = await server.agent('--use_cached_catalog');
  t.regex(cached.stdout, /Notice: manifest static/);
  t.is(readFileSync(managed, 'utf8'), 'file static');
});

test.serial("an agent's runs are reported, and auto_rollback brings the good commit back", async (t) => {
  site.configure({ auto_rollback: { failed: 1, within: '10m' } });
  await daemon.logged(/^config reloaded/);
  server.reportTo(daemon.url, daemon.token);
  const nodes = async () => (await daemon.get('/nodes')).body.nodes;
  async function run(...options) {
    const before = (await nodes())[0]?.time;
    await server.agent('--report', ...options);
    return until(async () => (await nodes()).find(({ time }) => time !== before)).catch(() => t.fail(server.log()));
  }
  const rolledBack = (count) =>
    until(async () => {
      const { runs } = (await daemon.get('/status')).body;
      return runs.filter(({ triggers }) => triggers.includes('nodes')).length === count;
    });
  const good = await push('HEAD:production', says('good'));
  const fine = { name: 'localhost', environment: 'production', commit: good, status: 'ok', current: true };
  t.like(await run(), { ...fine, inferred: false });

  const broken = await push('HEAD:production', { 'manifests/site.pp': 'include missing' });
  // If this counted, the next run would have the good commit.
  await server.agent('--report', '--noop');
  const cached = await run('--usecacheonfailure');
  t.like(cached, { commit: broken, status: 'failed', reason: 'It got no new catalog, and ran its cached one.' });
  t.regex(cached.detail, /Could not find class ::missing/);
  await rolledBack(1);
  t.like(await run(), fine);

  const bad = site.remote.commit('production', { 'manifests/site.pp': "exec { '/bin/false': }" });
  await daemon.post('/unpin/production');
  t.like(await run(), { commit: bad, inferred: false, reason: '1 of its resources or states failed.' });
  await rolledBack(2);
  t.deepEqual(notices(await server.catalog('production')), ['manifest good']);

  // The report of a run with no catalog is taken only under the node's own name, and does not wait for gitroots.
  const silent = await listener(t, never);
  server.reportTo(silent.url, 'a-token');
  const report = { time: new Date(), environment: 'production', status: 'failed', metrics: {}, logs: [] };
  const send = (host) =>
    server.request('PUT', '/puppet/v3/report/localhost?environment=production', {
      body: JSON.stringify({ ...report, host, resource_statuses: {} }),
    });
  t.deepEqual([(await send('other')).status, (await send('localhost')).status], [500, 200]);
  t.notRegex(server.log(), /took no report/);
  t.like((await until(() => silent.requests[0])).body, { node: 'localhost', outcome: 'not_compiled' });

  site.remote.commit('production', { 'manifests/site.pp': 'include motd' });
  await daemon.post('/unpin/production');
});

test.serial("a branch's invalid environment.conf leaves the list of environments working", async (t) => {
  site.remote.commit('broken', { 'environment.conf': 'modulepath site' });
  site.remote.commit('templated', {
    'site/a/manifests/init.pp': "class a { notify { 'a': } }",
    'manifests/a.pp': 'include a',
  });
  t.like(actions(await sync()), { broken: 'failed:environment_conf_invalid', templated: 'created' });
  site.remote.remove('broken');
  const { status, body } = await server.request('GET', '/puppet/v3/environments');
  t.deepEqual([status, Object.keys(JSON.parse(body).environments).sort()], [200, ['production', 'templated']]);
  t.deepEqual(notices(await server.catalog('templated')), ['a']);
});

test.serial('r10k and gitroots deploy the same tree, which compiles to the same catalog', async (t) => {
  commitControlRepository(site, forge, 'real');
  t.like(await sync('--branch=real'), { ok: true, errors: [] });
  const r10k = {
    cachedir: site.path('r10k/cache'),
    forge: { baseurl: forge.url },
    sources: { control: { remote: site.remote.path, basedir: site.path('r10k/environments') } },
  };
  writeFiles(site.root, { 'r10k/r10k.yaml': JSON.stringify(r10k) });
  const deploy = await runIsolated('r10k', [
    'deploy',
    'environment',
    'real',
    '--modules',
    '-c',
    site.path('r10k/r10k.yaml'),
  ]);
  t.is(deploy.code, 0, deploy.stderr);

  const [ours, theirs] = [join(site.dir, 'real/'), site.path('r10k/environments/real/')];
  t.true(readdirSync(join(ours, 'modules')).length > 24);
  const diff = spawnSync('diff', ['-r', '--no-dereference', '-x', '.git', '-x', '.r10k-deploy.json', ours, theirs]);
  t.is(diff.status, 0, String(diff.stdout));
  const executables = (cwd) =>
    String(spawnSync('find', '. -name .git -prune -o -type f -perm -100 -print'.split(' '), { cwd }).stdout)
      .split('\n')
      .sort();
  t.deepEqual(executables(ours), executables(theirs));
  const [record, expected] = [ours, theirs].map((path) => JSON.parse(readFileSync(join(path, '.r10k-deploy.json'))));
  t.deepEqual(Object.keys(record), Object.keys(expected));
  t.like(record, { name: expected.name, signature: expected.signature });

  cpSync(theirs, join(site.dir, 'by_r10k'), { recursive: true });
  const compile = async (environment) => {
    const catalog = await server.catalog(environment);
    t.is(catalog.environment, environment);
    const resources = catalog.resources.map(({ file: _file, ...resource }) => resource);
    return { resources, edges: catalog.edges, classes: catalog.classes };
  };
  const catalog = await compile('real');
  t.true(['ntp', 'memcached', 'profile'].every((name) => catalog.classes.includes(name)));
  t.deepEqual(catalog, await compile('by_r10k'));
});

test.serial('generated types keep two versions of one type apart', async (t) => {
  const version = (parameter) => ({
    'modules/a/lib/puppet/type/gadget.rb': `Puppet::Type.newtype(:gadget) { newparam(:name); newparam(:${parameter}) }`,
    'manifests/site.pp': `gadget { 'a': ${parameter} => 1 }`,
  });
  const own = makeSite(t, { type: 'puppet', target: { generate_types: true } });
  own.remote.commit('production', version('old'));
  own.remote.commit('next', version('new'));
  own.remote.commit('broken', { 'modules/a/lib/puppet/type/gadget.rb': 'def' });
  t.deepEqual(actions(await own.sync()), {
    production: 'created',
    next: 'created',
    broken: 'failed:generate_types_failed',
  });

  for (const [name, parameter] of Object.entries({ production: 'old', next: 'new' })) {
    cpSync(join(own.dir, name), join(site.dir, `types_${name}`), { recursive: true, dereference: true });
    t.regex(own.read(`${name}/.resource_types/gadget.pp`), new RegExp(`'${parameter}'`));
    const { resources } = await server.catalog(`types_${name}`);
    t.deepEqual(resources.at(-1).parameters, { [parameter]: 1 });
  }
});

test.serial('a server from DNS is flushed, and a client that auth.conf does not know causes a restart', async (t) => {
  const { url, ca, ...identity } = server.flush;
  const dns = await dnsServer(t, { '_x-puppet._tcp.example.test': [{ target: 'localhost', port: server.port }] });
  process.env.GITROOTS_DNS_SERVER = dns.address;
  const own = makeSite(t, { type: 'puppet', target: { flush: { srv_domain: 'example.test', ca, ...identity } } });
  own.remote.commit('production', { a: '1' });
  t.like(await own.sync(), { ok: true, flushed: ['puppet'], restarted: [] });

  own.configure({ flush: { url, ca } });
  own.remote.commit('production', { a: '2' });
  const run = await own.sync();
  t.like(run, { ok: true, flushed: [], restarted: ['puppet'] });
  t.regex(run.warnings[0].message, /403.*auth\.conf/);
});

test.serial('a Forge with a private CA is reached over TLS, directly and through a proxy', async (t) => {
  const { cert, key, ca } = server.flush;
  const secure = await startForge(t, { tls: { cert: readFileSync(cert), key: readFileSync(key) } });
  const tunnels = [];
  const proxy = createServer().on('connect', (request, client) => {
    tunnels.push(request.url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connect(new URL(secure.url).port, '127.0.0.1'), client, () => {});
  });
  await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  t.teardown(() => proxy.close());
  const own = makeSite(t, { type: 'puppet' });
  const deploy = async (version, keys) => {
    secure.publish('o-a', version);
    own.configure({ forge: { url: secure.url, ...keys } });
    own.remote.commit('production', { Puppetfile: `mod 'o/a', '${version}'` });
    return (await own.sync()).environments[0];
  };
  t.regex((await deploy('1.0.0', {})).message, /certificate/);
  t.is((await deploy('1.0.0', { ca })).action, 'created');
  t.is((await deploy('2.0.0', { ca, proxy: `http://127.0.0.1:${proxy.address().port}` })).action, 'updated');
  t.is(tunnels[0], new URL(secure.url).host);
});
