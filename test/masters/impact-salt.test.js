import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import test from 'ava';
import { parse } from 'yaml';
import { loadConfig } from '../../dist/config/load.js';
import { compilerOf, masterCacheOf } from '../../dist/parts/impact/masters.js';
import { readLive } from '../../dist/store/index.js';
import { startDaemon } from '../support/daemon.js';
import { writeFiles } from '../support/scratch.js';
import { bin, makeSite } from '../support/site.js';
import { byNode, runImpact } from './support/impact.js';
import { makeSalt, runSalt, saltBin } from './support/salt.js';

const password = 'correct-horse-battery';
const code = {
  'states/top.sls': `base:
  '*': [common]
  'role:web': [{match: grain}, web]
  'N@databases': [{match: compound}, db]
`,
  'states/common.sls': `/etc/motd:
  file.managed:
    - source: salt://files/motd.j2
    - template: jinja
tools:
  pkg.installed:
    - names: [curl, {{ salt['site.editor']() }}]
`,
  'states/web.sls': `server:
  pkg.installed:
    - name: nginx
/etc/nginx:
  file.recurse:
    - source: salt://files/nginx
    - template: jinja
    - require: [{pkg: server}]
`,
  'states/db.sls': `set {{ pillar['db']['password'] }}:
  cmd.run:
    - name: mysqladmin password {{ pillar['db']['password'] }}
/etc/my.key:
  file.managed:
    - contents_pillar: db:key
/etc/from-outside:
  file.managed:
    - contents: {{ pillar['outside'] }}
`,
  'states/_modules/site.py': 'def editor():\n    return "vim"\n',
  'states/files/motd.j2': "{{ grains['id'] }} in {{ pillar.get('rack', 'no rack') }}\n",
  'states/files/nginx/listen': "{{ salt['network.ip_addrs'](cidr='10.0.0.0/8')[0] }}\n",
  'states/files/nginx/sites/default': 'listen 80;\n',
  'pillar/top.sls': 'base:\n  db1: [db]\n  minion: [rack]\n',
  'pillar/db.sls': `db: {password: ${password}, key: first-key}\n`,
  'pillar/rack.sls': 'rack: A1\n',
};
const edit = (path, from, to) => ({ [path]: code[path].replace(from, to) });

/** `minion` runs for real. web1 and db1 have each asked the master for their pillar once. */
async function openSite(release, keys) {
  const site = makeSite();
  writeFiles(site.root, { 'outside/db1.yaml': 'outside: from an ext_pillar\n' });
  const ext_pillar = [{ cmd_yaml: `cat ${site.path('outside/db1.yaml')}` }];
  const salt = await makeSalt(site.path('salt'), { release, master: { nodegroups: { databases: 'db*' }, ext_pillar } });
  site.configure({ ...salt.target, python: saltBin('python', release), ...keys });
  const main = site.remote.commit('main', code);
  await site.sync();
  await salt.start();
  for (const [id, role] of Object.entries({ web1: 'web', db1: 'db' })) {
    const own = {
      ...parse(readFileSync(join(salt.configDir, 'minion'), 'utf8')),
      id,
      root_dir: site.path(id),
      grains: { role, ip4_interfaces: { eth0: ['10.0.0.7'] } },
    };
    writeFiles(site.path(id), { minion: JSON.stringify(own) });
    await runSalt('salt-call', ['-c', site.path(id), 'pillar.items'], { release });
  }
  await salt.minion('saltutil.sync_modules');
  const lowstate = await salt.minion('state.show_lowstate');
  await salt.stop();

  const branch = async (name, files) => {
    site.remote.commit(name, files, { from: main });
    await site.push(name);
  };
  return Object.assign(site, { salt, lowstate, branch, impact: (...args) => runImpact(site, ...args) });
}

const sites = {};
test.before(async () => {
  [sites.backend, sites.roots] = await Promise.all([
    openSite('salt', { backend: true }),
    openSite('salt-3006', { group: 'daemon' }),
  ]);
});

for (const [kind, title] of Object.entries({ backend: 'Salt 3008, backend', roots: 'Salt 3006, listed roots' })) {
  test.serial(`${title}: the compiled states are those of the real minion`, async (t) => {
    const site = sites[kind];
    const config = loadConfig(site.file);
    const tree = { generation: readLive(site.dir).get('base') };
    const nodes = [await masterCacheOf(config.targets.salt).read('minion')];
    const request = { tree, as: 'base', nodes, signal: new AbortController().signal };
    const [compiled] = await compilerOf(config, config.targets.salt).compile(request);
    t.like(compiled, { status: 'ok', notes: ['It calls site.editor, which may answer otherwise on the minion.'] });
    const own = (chunk) =>
      Object.entries(chunk).filter(([key]) => !/^(__|content of|(name_)?order$|state$|fun$)/.test(key));
    const chunks = compiled.declared.flatMap(({ type, title, parameters }) =>
      [parameters.name].flat().map((name) => [type, title, Object.fromEntries(own({ ...parameters, name }))]),
    );
    t.is(site.lowstate.length, 3);
    t.deepEqual(
      chunks,
      site.lowstate.map((one) => [`${one.state}.${one.fun}`, one.__id__, Object.fromEntries(own(one))]),
    );
  });

  test.serial(`${title}: a package, a pillar key and a served file each show on the right nodes`, async (t) => {
    const site = sites[kind];
    await site.branch('three', {
      ...edit('states/web.sls', 'name: nginx', 'name: nginx-full'),
      ...edit('states/files/nginx/sites/default', '80', '443'),
      ...edit('pillar/rack.sls', 'A1', 'B2'),
      ...edit('pillar/db.sls', /correct(.*)first/, 'another$1second'),
    });
    const result = await site.impact('three');
    t.deepEqual(byNode(result), {
      db1: [
        'added cmd.run[set ***]',
        'removed cmd.run[set ***]',
        'modified file.managed[/etc/my.key] content of contents_pillar',
      ],
      minion: ['modified file.managed[/etc/motd] content of source'],
      web1: ['modified file.recurse[/etc/nginx] content of source', 'modified pkg.installed[server] name'],
    });
    t.like(result, { code: 0, left_out: 0, behind: 0 });
    t.notRegex(result.stdout, /does not render/);
    t.notRegex(result.stdout + result.stderr, /horse|nginx-full|-key|B2/);
  });
}

test.serial('one commit under two names shows no change, and a branch that is behind says so', async (t) => {
  const site = sites.backend;
  site.remote.branch('twin');
  await site.push('twin');
  t.deepEqual(byNode(await site.impact('twin')), { db1: 'unchanged', minion: 'unchanged', web1: 'unchanged' });
  const { stdout } = await site.cli('impact', 'twin', '--against', 'three', '--node', 'minion', 'web9', '--values');
  t.regex(stdout, /-minion in B2\n +\+minion in A1/);
  t.regex(stdout, /1 node unchecked: web9\n.*has no facts of it/);
  t.regex(stdout, /1 commit behind three/);
});

test.serial('a node that no longer compiles says why, and quotes no pillar', async (t) => {
  const site = sites.backend;
  await site.branch('broken', {
    ...edit('states/db.sls', '  cmd.run:', '  cmd.run: a: b'),
    ...edit('states/web.sls', 'name: nginx', "name: {{ pillar['absent'] }}"),
    'states/files/motd.j2': '{{ pillar.absent }}',
    'states/common.sls': "{% set _ = salt['mine.get']('*', 'ip') %}\n" + code['states/common.sls'],
  });
  const result = await site.impact('broken');
  const { db1, web1, minion } = byNode(result);
  t.regex(db1, /^failed: .*base:db.*mapping values/);
  t.regex(web1, /^failed: .*base:web.*'absent'/);
  t.deepEqual(minion, ['modified file.managed[/etc/motd] content of source']);
  t.regex(result.nodes[1].notes.join(), /motd\.j2 does not render here: .*'absent'/);
  t.regex(result.nodes[1].notes.join(), /calls mine\.get/);
  t.is(result.code, 1);
  t.false(result.stdout.includes(password));
});

test.serial("a branch's Jinja can write no file, reach no listener and read no secret of gitroots", async (t) => {
  const site = sites.backend;
  let connections = 0;
  const listener = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  listener.on('connection', () => connections++);
  await once(listener, 'listening');
  t.teardown(() => listener.close());
  const [open, inTree] = [site.path('outside/open'), join(site.dir, '.gitroots/generations/written')];
  mkdirSync(open);
  for (const folder of [open, join(inTree, '..')]) chmodSync(folder, 0o777);
  const tries = {
    written: `touch ${open}/file`,
    tree: `touch ${inTree}`,
    connected: `bash -c 'echo >/dev/tcp/127.0.0.1/${listener.address().port}'`,
    read: `cat ${site.file}`,
    root: 'test $(id -u) = 0',
    scratch: 'touch /scratch/file',
  };
  const states = Object.entries(tries).map(
    ([name, command]) =>
      `{% if salt['cmd.retcode']("${command}", python_shell=True) == 0 %}\n${name}: test.nop\n{% endif %}\n`,
  );
  await site.branch('nosy', { 'states/common.sls': code['states/common.sls'] + states.join('') });
  // A file that lies in a folder which is there already must stay as it is.
  const inside = site.path('outside/db1.yaml');
  const { mtimeMs } = statSync(inside);
  site.configure({ impact: { read: [site.path('outside')] } });
  t.deepEqual(byNode(await site.impact('nosy', '--node', 'minion')), { minion: ['added test.nop[scratch]'] });
  t.deepEqual([existsSync(join(open, 'file')), existsSync(inTree), connections], [false, false, 0]);

  t.is(statSync(inside).mtimeMs, mtimeMs);

  site.configure({ impact: { sandbox: false } });
  await site.impact('nosy', '--node', 'minion');
  site.configure({ impact: undefined });
  t.deepEqual([existsSync(join(open, 'file')), connections], [true, 1], 'without the sandbox, the same code does both');
});

test.serial('where no namespace can be made, it refuses and names the key that allows it', (t) => {
  const { file } = sites.backend;
  const command = ['--bounding-set=-sys_admin', process.execPath, bin, '--config', file, 'impact', 'nosy', '--values'];
  const { status, stderr } = spawnSync('setpriv', command, { encoding: 'utf8' });
  t.is(status, 1);
  t.regex(stderr, /allows no sandbox.*"sandbox: false"/);
});

test.serial('a node whose ext_pillar needs the network is unchecked', async (t) => {
  const { salt, impact } = sites.backend;
  const file = 'master.d/outside.conf';
  writeFiles(salt.target.cachedir, {
    'extmods/pillar/inventory.py': `import urllib.request
def ext_pillar(minion_id, pillar, url):
    return {"racks": urllib.request.urlopen(url).read()}
`,
  });
  writeFiles(salt.configDir, { [file]: `ext_pillar: [{inventory: "http://127.0.0.1:1/${password}"}]` });
  t.teardown(() => writeFiles(salt.configDir, { [file]: '{}' }));
  const result = await impact('three', '--node', 'web1');
  t.regex(byNode(result).web1, /^unchecked: The ext_pillar inventory fails: it needs the network/);
  t.false(result.stdout.includes(password));
});

test.serial('the route gives the same as the command, with no values, and is in the audit trail', async (t) => {
  const site = sites.backend;
  const daemon = await startDaemon(t, site);
  const { body } = await daemon.post('/impact', { environment: 'three', node: 'db1' });
  t.deepEqual(body.nodes, (await site.impact('three', '--node', 'db1')).nodes);
  t.is((await daemon.post('/impact', { environment: 'three', values: true })).status, 400);
  t.like((await daemon.get('/audit')).body[1], { action: 'impact', trigger: 'api', environment: 'three' });
  t.false(daemon.stderr().includes(password));
});

test.serial('check_nodes keeps out what no parser can catch, and lets the fix through', async (t) => {
  const site = sites.backend;
  site.configure({ check_nodes: ['db1', 'web1'] });
  const sync = async (branch, files) => {
    site.remote.commit(branch, files);
    return JSON.parse((await site.cli('sync', '--json')).stdout);
  };
  const broken = edit('states/web.sls', 'name: nginx', "name: {{ pillar['absent'] }}");
  const { errors } = await sync('main', broken);
  t.like(errors, [{ code: 'check_failed', environment: 'base' }]);
  t.regex(errors[0].message, /is not live: check_nodes that do not compile: web1\n {2}web1: .*'absent'/);
  t.is(site.read('base/states/web.sls'), code['states/web.sls']);
  t.true(
    (
      await sync('main', {
        'pillar/top.sls': `${code['pillar/top.sls']}  web1: [web]\n`,
        'pillar/web.sls': 'absent: here',
      })
    ).ok,
  );
  t.regex(site.read('base/states/web.sls'), /absent/);

  site.configure({ check_nodes: ['typo'] });
  t.true((await sync('twin', broken)).ok, 'only protected environments are checked');
  t.regex((await sync('main', { 'states/new.sls': '' })).errors[0].message, /cannot be tried: typo\n.*Check the name/);
});
