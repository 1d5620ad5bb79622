import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { removeUnmounted } from '../../dist/parts/stacks/trees.js';
import { until, writeFiles } from '../support/scratch.js';
import { bin, gitroots } from '../support/site.js';
import { makeStackSite, outcomes } from '../support/stacks.js';

const tools = process.env.GITROOTS_TOOLS;
const base = join(tools, 'image');
const nobody = 65534;
const read = (...parts) => fs.readFileSync(join(...parts), 'utf8');
const isEnabled = (root, unit) =>
  fs.readdirSync(join(root, 'etc/systemd/system/multi-user.target.wants')).includes(`${unit}.service`);

/** What a build must leave as it was. */
const machine = () => ({ mounts: read('/proc/self/mountinfo'), name: hostname(), dev: fs.readdirSync('/dev') });

/** The names of the processes whose root lies in a folder. */
const processesIn = (folder) =>
  fs.readdirSync('/proc').flatMap((pid) => {
    try {
      return fs.readlinkSync(`/proc/${pid}/root`).startsWith(folder) ? read('/proc', pid, 'comm').trim() : [];
    } catch {
      return [];
    }
  });

// Not `scratch`, whose removal would follow a mount that a faulty build had left.
const images = fs.mkdtempSync(join(tools, 'images-'));
fs.chmodSync(images, 0o755);
test.before(() => {
  if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('Run this through test/masters/run.');
});
test.after.always(() => removeUnmounted(images));

/** A stand-in for an image, where no real agent is needed: the base's shell, and a script called puppet. */
function makeTinyImage(name, script) {
  const root = join(images, name);
  const libraries = execFileSync('chroot', [base, 'ldd', '/bin/sh'], { encoding: 'utf8' }).match(/\/\S+/g);
  for (const file of ['/bin/sh', ...libraries]) fs.cpSync(join(base, file), join(root, file), { dereference: true });
  writeFiles(root, { 'bin/puppet': `#!/bin/sh\n${script}\n` });
  fs.chmodSync(join(root, 'bin/puppet'), 0o755);
  return root;
}

const puppetSite = (t, stacks, files = { 'manifests/site.pp': '' }) =>
  makeStackSite(t, () => stacks, { type: 'puppet', files });

const unit = '[Service]\nExecStart=/bin/sleep 600\n[Install]\nWantedBy=multi-user.target\n';

const role = `class roles::jenkins {
  Exec { provider => shell }
  package { 'at': ensure => installed } ~> service { 'atd': ensure => running, enable => true }
  file { '/etc/systemd/system/own.service': source => 'puppet:///modules/roles/own.service' }
  ~> service { 'own': ensure => running, enable => true }
  Package['at'] ~> service { 'legacy': ensure => running, status => 'false', start => 'touch /started', restart => 'touch /started' }
  file { '/seen': content => "\${facts['networking']['hostname']} \${lookup('colour')}" }
  Service['atd'] -> exec { 'cat /proc/[0-9]*/comm > /running': }
  -> exec { 'setsid sleep 600 > /dev/null 2>&1 &': }
  exec { 'cd /run/gitroots/environments/production && ! touch x': }
  exec { '! test -w /proc/sys/vm/swappiness && test -c /dev/null && test -d /sys/kernel && ! rm /usr/sbin/policy-rc.d': }
  exec { 'ruby -rfacter -e "puts Facter::ConfigReader.init.block_list" > /blocked': }
}`;

test.serial('Puppet gives an image its role by host name, and a failed or killed build leaves it so', async (t) => {
  const root = join(images, 'jenkins');
  const site = puppetSite(
    t,
    { jenkins: { image: { root, hostname: 'jenkins', clone_from: base } } },
    {
      'manifests/site.pp': "node jenkins { include roles::jenkins }\nnode default { fail('wrong node') }\n",
      'site/roles/manifests/jenkins.pp': role,
      'site/roles/files/own.service': unit,
      'hiera.yaml': 'version: 5\nhierarchy: [{name: node, path: "%{trusted.certname}.yaml"}]\n',
      'data/jenkins.yaml': 'colour: blue\n',
    },
  );
  const commit = site.remote.tip('production');
  const before = machine();
  const built = await site.cli('apply', '--all');
  t.is(built.code, 0, built.stderr);
  t.regex(read(root, 'var/lib/dpkg/status'), /^Package: at\nStatus: install ok installed$/m);
  t.true(isEnabled(root, 'atd') && isEnabled(root, 'own'));
  t.is(read(root, 'seen'), 'jenkins blue');
  t.regex(read(root, 'running'), /puppet/);
  t.notRegex(read(root, 'running'), /atd|sleep/);
  t.false(fs.existsSync(join(root, 'started')));
  t.is(read(root, 'blocked').match(/^EC2$/gm).length, 2, "the image's own blocklist, and that of gitroots");
  t.is(read(root, 'etc/facter/facter.conf'), read(base, 'etc/facter/facter.conf'));
  t.like(JSON.parse(read(root, 'etc/gitroots-image.json')), { commit, environment: 'production' });
  t.false(fs.existsSync(join(base, 'usr/sbin/atd')));
  t.deepEqual(processesIn(images), []);
  t.deepEqual(machine(), before);

  // From here on it is built from itself.
  site.configure({}, { stacks: { jenkins: { image: { root, hostname: 'jenkins' } } } });
  const spoil = async (command) => {
    const manifest = `file { '/seen': content => 'spoilt' } -> exec { '${command}': provider => shell }`;
    site.remote.commit('production', { 'manifests/site.pp': manifest });
    await site.sync();
  };
  await spoil('setsid sleep 600 > /dev/null 2>&1 & sleep 600');
  const child = spawn(process.execPath, [bin, '--config', site.file, 'apply', 'jenkins'], { stdio: 'ignore' });
  await until(() => processesIn(images).filter((name) => name === 'sleep').length === 2, 'the build', 240);
  t.deepEqual(machine(), before);
  child.kill('SIGKILL');
  await once(child, 'exit');
  await until(() => processesIn(images).length === 0);
  t.deepEqual(machine(), before);

  await spoil('false');
  t.deepEqual(outcomes(await site.apply({ all: true })), ['jenkins/production failed:image_failed']);
  t.is(read(root, 'seen'), 'jenkins blue');
  t.is(JSON.parse(read(root, 'etc/gitroots-image.json')).commit, commit);
  t.deepEqual(fs.readdirSync(join(images, '.jenkins.gitroots')), ['lock']);
});

test.serial('masterless Salt gives an image its states and pillar by host name', async (t) => {
  const root = join(images, 'salted');
  execFileSync('cp', ['-alx', base, root]);
  fs.mkdirSync(join(root, tools), { recursive: true });
  execFileSync('cp', ['-alx', join(tools, 'salt'), join(root, tools)]);
  fs.symlinkSync(join(tools, 'salt/bin/salt-call'), join(root, 'usr/local/bin/salt-call'));
  const files = {
    'states/top.sls': "'{{ saltenv }}': {'web*': [web], db: [missing]}\n",
    'states/own.service': unit,
    'states/web.sls': `
at: pkg.installed
/seen: {file.managed: [contents: "{{ grains.host }} {{ pillar.colour }}"]}
/etc/systemd/system/own.service: {file.managed: [source: "salt://own.service"]}
own: {service.running: [enable: true, watch: [file: /etc/systemd/system/own.service]]}
atd: {service.dead: [enable: false]}
`,
    'pillar/top.sls': 'base: {web1: [web]}\n',
    'pillar/web.sls': 'colour: green\n',
  };
  const site = makeStackSite(t, () => ({ web: { image: { root, hostname: 'web1' } } }), { type: 'salt', files });
  const result = await site.apply({ all: true });
  t.true(result.ok, result.lines.join('\n'));
  t.is(read(root, 'seen'), 'web1 green\n');
  t.true(fs.existsSync(join(root, 'usr/sbin/atd')));
  t.deepEqual([isEnabled(root, 'own'), isEnabled(root, 'atd')], [true, false]);
  t.false(fs.existsSync(join(root, 'var/cache/salt')));

  site.remote.commit('main', { 'states/web.sls': 'broken: test.fail_without_changes\n' });
  await site.sync();
  t.deepEqual(outcomes(await site.apply({ all: true })), ['web/base failed:image_failed']);
});

test.serial('an image follows the stack that builds its base, and half a switch is undone', async (t) => {
  const common = makeTinyImage('common', 'echo "$GITROOTS_STACK" >> /built');
  const node = join(images, 'node');
  const site = puppetSite(t, {
    node: { image: { root: node, hostname: 'node', clone_from: common }, on_push: true },
    common: { image: { root: common, hostname: 'common' } },
  });
  t.true((await site.apply({ all: true })).ok);
  t.is(read(node, 'built'), 'common\nnode\n');
  t.false(fs.existsSync(join(node, 'usr/sbin/policy-rc.d')), 'a booted node may start its services');

  fs.renameSync(common, join(images, '.common.gitroots/previous'));
  t.true((await site.apply({ stacks: ['common'] })).ok);
  t.is(read(node, 'built'), 'common\ncommon\nnode\n');
});

test.serial('nothing is copied or removed across a mount, in an image or in what a command leaves', async (t) => {
  const root = makeTinyImage('mounted on', ':');
  const precious = join(images, 'precious');
  writeFiles(precious, { file: 'kept' });
  const site = puppetSite(t, {
    image: { image: { root, hostname: 'node' } },
    command: {
      run: [
        ['mkdir', 'mnt'],
        ['mount', '--bind', precious, 'mnt'],
      ],
    },
  });
  const mounts = [join(root, 'mnt'), site.path('state/stacks/command/production/work/mnt')];
  fs.mkdirSync(mounts[0]);
  execFileSync('mount', ['--bind', precious, mounts[0]]);
  try {
    await site.apply({ all: true });
    t.deepEqual(outcomes(await site.apply({ all: true })), [
      'image/production failed:mount_in_the_way',
      'command/production failed:mount_in_the_way',
    ]);
    t.is(read(precious, 'file'), 'kept');
  } finally {
    execFileSync('umount', mounts);
  }
});

test.serial(
  "under sudo the image is root's and the state stays its owner's; without the right it is refused",
  async (t) => {
    const root = makeTinyImage('owned', 'echo > /built');
    const site = puppetSite(t, { node: { image: { root, hostname: 'node' } } });
    await site.sync();
    const command = [process.execPath, bin, '--config', site.file, 'apply', 'node'];
    const confined = () => execFileSync('setpriv', ['--bounding-set', '-sys_admin', ...command], { stdio: 'pipe' });
    t.regex(t.throws(confined).stderr.toString(), /node\/production: building an image needs root/);
    t.false(fs.existsSync(join(images, '.owned.gitroots')));

    execFileSync('chown', ['-R', `${nobody}:${nobody}`, site.root]);
    const unprivileged = await gitroots(command.slice(2), { uid: nobody, gid: nobody, cwd: '/' });
    t.like(unprivileged, { code: 1 });
    t.regex(unprivileged.stderr, /needs root.*this is user 65534/);
    const { code, stderr } = await site.cli('apply', 'node');
    t.is(code, 0, stderr);
    t.is(fs.statSync(join(root, 'built')).uid, 0);
    t.is(execFileSync('find', [site.path('state'), '-uid', '0'], { encoding: 'utf8' }), '');
  },
);
