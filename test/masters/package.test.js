import { execFile } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import test from 'ava';
import { parse } from 'yaml';
import { makeRemote } from '../support/remote.js';
import { scratch, until, writeFiles } from '../support/scratch.js';
import { gitroots } from '../support/site.js';
import { bootMachine } from './support/machine.js';
import { gitfsSite, r10kSite, sendWebhook } from './support/package-sites.js';

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
const sh = (script, cwd = checkout) => promisify(execFile)('sh', ['-ec', script], { cwd, maxBuffer: 2 ** 26 });
const release = process.env.GITROOTS_RELEASE ?? scratch();
const yes = { answers: { 'Go ahead?': 'yes', 'these reports?': 'yes' } };

/** The blocks of commands on a page. A test takes them in order, and has to leave none. */
const commandsOf = (page) => readFileSync(join(checkout, page), 'utf8').match(/(?<=```sh\n).*?(?=```)/gs);
const guide = commandsOf('docs/getting-started.md');
const readme = commandsOf('README.md');
const wayBack = (output) => output.slice(output.lastIndexOf('To go back')).replace(/.*/, '');
const show = (machine, key) => machine.run(`systemctl show --value -p ${key} gitroots`);

test.before(async () => {
  chmodSync(release, 0o755);
  if (readdirSync(release).length > 0) return;
  await sh(`node scripts/package/index.js --quick --out ${release} --image-base "$GITROOTS_TOOLS/image-base.tar"`);
});

async function open(t, makeMachine) {
  const site = await makeMachine(release);
  t.teardown(async () => {
    if (!t.passed)
      t.log((await site.machine.try('journalctl -o cat -u gitroots -u salt-master -u puppetserver -n 30')).output);
    await site.machine.stop();
  });
  return site;
}

test('by the guide, it takes over from r10k, and a push goes live; then an upgrade, a removal and the way back', async (t) => {
  const { machine, remote, catalog } = await open(t, r10kSite);
  const [install, trial, plan, stopJob, setup, secret, listen, look, rollBack, doctor, fresh, ...rest] = guide;
  t.deepEqual([/--remote/.test(fresh), rest], [true, []], 'the next test runs the last block');
  const environments = '/etc/puppet/code/environments';
  const snapshot = () => machine.run(`find /etc/gitroots /etc/puppet/code /var/lib/gitroots /srv -printf '%p %C@\\n'`);

  await machine.run(install);
  t.is((await machine.try('command -v node')).output, '');
  t.is(await show(machine, 'ActiveState'), 'inactive');

  machine.write({ [`${environments}/production/manifests/site.pp`]: "notify { 'by hand': }\n" });
  const before = await snapshot();
  const [shown] = readFileSync(join(checkout, 'docs/getting-started.md'), 'utf8').match(/(?<=```text\n).*?(?=\n```)/s);
  t.is((await machine.run(trial)).replace(/^warning: .*\n/gm, ''), shown);
  t.regex(await machine.run(plan), /stop these jobs.*\n {2}\/etc\/cron.d\/r10k/);
  t.like(await machine.try('gitroots setup --yes'), { code: 1 });
  t.is(await snapshot(), before);
  t.false(machine.has('var/tmp/postrun'));

  await machine.run(stopJob);
  t.like(await machine.try(setup, { answers: { 'Go ahead?': 'no' } }), { code: 1 });
  t.is(await snapshot(), before);
  await machine.run('systemctl start puppetserver');
  const puppetserver = await machine.run('systemctl show -p MainPID puppetserver');
  const output = await machine.run(setup, yes);
  t.regex(output, /URL: +http:\/\/127.0.0.1:8421\/webhook\n +Secret: in \/etc\/gitroots\/webhook.secret/);
  t.is(await machine.run(`ps -o user= -p ${await show(machine, 'MainPID')}`), 'gitroots');
  t.regex(await machine.run(`cat ${environments}/.gitroots/adopted/*/production/manifests/site.pp`), /by hand/);
  t.regex(await catalog(), /"title":"one"/);
  await machine.run('puppet agent --onetime --no-daemonize --server master.example.com');
  await machine.until(`gitroots nodes | grep -E '^master.example.com +[a-z]+/production .*inferred.* ok +yes'`);

  t.regex(await machine.run(secret), /^[0-9a-f]{64}$/);
  // Once the unit has started, the daemon listens.
  await machine.run(`${listen}\ncurl -fsS 127.0.0.2:8421/healthz`);
  await machine.until('curl -fsS 127.0.0.1:8421/readyz');
  const commit = remote.commit('production', { 'manifests/site.pp': "notify { 'two': }\n" });
  await sendWebhook(machine, 'git@git.example.com:control.git', 'production');
  await until(async () => (await catalog()).includes('"title":"two"'));
  t.regex(await machine.run(look), new RegExp(`webhook.*${commit.slice(0, 7)}`));
  await machine.run(rollBack);
  t.regex(await machine.run(doctor), /cache can be flushed.* 0 failed/s);
  t.is(await machine.run('systemctl show -p MainPID puppetserver'), puppetserver, 'each change was a flush');

  // The unit has to allow the sandbox in which a branch's Ruby runs.
  await machine.run(`sed -i 's/^    type: puppet/&\\n    puppetfile_ruby: true/' /etc/gitroots/gitroots.yaml`);
  remote.commit('staging', { Puppetfile: '%w[a b].each { |name| mod name, local: true }\n' });
  t.regex(await machine.run('gitroots setup --yes'), /exists, and is used as it is/);
  t.is(machine.read('etc/puppet/puppetserver/conf.d/auth.conf').match(/gitroots flush/g).length, 1);
  remote.commit('staging', { Puppetfile: '%w[c d].each { |name| mod name, local: true }\n' });
  await sendWebhook(machine, 'git@git.example.com:control.git', 'staging');
  await machine.until(`grep -q 'c d' ${environments}/staging/Puppetfile`);

  const kept = () =>
    machine.run(`cat /etc/gitroots/*.*; readlink ${environments}/production; ls /var/lib/gitroots/mirrors`);
  const [state, daemon] = [await kept(), await show(machine, 'MainPID')];
  await machine.run('dpkg --install gitroots_*.deb');
  t.is(await show(machine, 'ActiveState'), 'active');
  t.not(await show(machine, 'MainPID'), daemon);
  await machine.run('systemctl stop gitroots; dpkg --install gitroots_*.deb');
  t.is(await show(machine, 'ActiveState'), 'inactive');
  await machine.run('systemctl start gitroots; apt-get purge -y gitroots');
  t.like(await machine.try('pgrep -u gitroots; ls -d /usr/lib/gitroots* 2>/dev/null'), { output: '' });
  t.is(await kept(), state);
  t.regex(await catalog(), /"title":"two"/);

  await machine.run(`systemctl kill -s KILL puppetserver; systemctl stop puppetserver
    ${wayBack(output).replace(/.*disable --now gitroots/, '')}`);
  t.is(await machine.run(`git -C ${environments}/production status --short -uno`), 'M manifests/site.pp');
  t.notRegex(machine.read('etc/puppet/puppetserver/conf.d/auth.conf'), /gitroots/);
});

test("by the README, it takes over from gitfs; after the way back, it reads a new repository's layout", async (t) => {
  const { machine, remote, call } = await open(t, gitfsSite);
  const [start, fromClone, ...rest] = readme;
  t.deepEqual([/^npm run demo/.test(fromClone), rest], [true, []], 'another test runs the last block');
  const saltConfig = () => machine.run('cat /etc/salt/master /etc/salt/master.d/*.conf');
  const original = await saltConfig();
  await until(async () => (await call('cp.get_file_str salt://motd')) === 'one', 'gitfs', 180);

  const output = await machine.run(start, yes);
  t.regex(machine.read('etc/salt/master.d/git.conf'), /^#gitroots# gitfs_remotes:$.*^timeout: 20$/ms);
  const { salt } = parse(machine.read('etc/gitroots/gitroots.yaml')).targets;
  t.like(salt, { cachedir: '/var/cache/own-salt', group: 'salt', backend: true, checks: 'enforce' });
  t.truthy(salt.health);
  remote.commit('main', { 'salt/new': 'two', 'pillar/data.sls': 'colour: red\n' });
  await sendWebhook(machine, 'file:///home/git/states.git', 'main');
  await machine.until('test -e /srv/gitroots/salt/base/states/new');
  t.true((await call('cp.list_master')).includes('new'));
  t.like(await call('pillar.items'), { colour: 'red' });
  await machine.try('salt-call state.apply');
  await machine.until(`gitroots nodes | grep -E '^web +salt/base .* failed'`);
  // The service user may not read the master's grains, and the unit has to allow the sandbox.
  await machine.run('gitroots impact base --values');
  const impact = await machine.run(`curl -fsS -X POST '127.0.0.1:8421/impact?environment=base' \\
    -H "Authorization: Bearer $(cat /etc/gitroots/api.token)"`);
  t.like(JSON.parse(impact).nodes, [{ name: 'web', status: 'unchanged' }]);
  t.regex((await machine.try('runuser -u nobody cat /srv/gitroots/salt/base/pillar/data.sls')).output, /denied/);

  await machine.run(wayBack(output));
  t.is(await saltConfig(), original);

  // If the sync fails, the master is left as it was.
  await machine.run(
    `rm -r /srv/gitroots/salt /var/lib/gitroots/*; echo '    validate: [["false"]]' >>/etc/gitroots/gitroots.yaml`,
  );
  const failed = await machine.try('gitroots setup --yes');
  t.is(failed.code, 1);
  t.regex(failed.output, /The master's config is as it was before/);
  t.is(await saltConfig(), original);

  // A master with no code, and a repository like python/psf-salt.
  await machine.run(`rm -r /etc/gitroots/* /etc/salt/master.d/* /srv/gitroots/salt /var/lib/gitroots/*
    sed -i '/fileserver_backend/,$d' /etc/salt/master`);
  machine.addRemote('ops/salt.git').commit('main', {
    'salt/top.sls': 'base: {}\n',
    'pillar/base/shared.sls': 'shared: true\n',
    ...Object.fromEntries(
      ['dev', 'prod'].map((name) => [`pillar/${name}/top.sls`, `base: { '*': [shared, ${name}] }\n`]),
    ),
    'pillar/dev/dev.sls': 'stage: dev\n',
    'pillar/prod/prod.sls': 'stage: prod\n',
  });
  const command = guide.at(-1).trim();
  const first = await machine.try(`${command} --yes`);
  t.is(first.code, 1);
  t.regex(first.output, /SHA256:.*\(ED25519\)/);
  machine.write({ 'home/git/.ssh/authorized_keys': /^ssh-ed25519 .*/m.exec(first.output)[0] });
  const second = await machine.try(`${command} --yes`);
  t.is(second.code, 2);
  t.regex(second.output, /\(pillar\/dev, pillar\/prod\) Answer with --pillar/);
  await machine.run(command, { answers: { 'pillar?': 'pillar/prod', ...yes.answers, 'these reports?': 'no' } });
  t.false(machine.has('etc/salt/master.d/gitroots-reports.conf'));
  t.like(await call('pillar.items'), { shared: true, stage: 'prod' });

  // With listed roots, the service user has to drop Salt's file lists.
  await machine.run(
    `sed -i '/backend: true/d' /etc/gitroots/gitroots.yaml; systemctl stop gitroots; gitroots setup --yes`,
  );
  t.regex(await saltConfig(), /file_roots:\n +"base"/);
  t.notRegex(await saltConfig(), /fileserver_list_cache_time/);
});

test("after a sync as root, the unit works as the service user, and adopts a folder of root's", async (t) => {
  const { machine } = await open(t, async () => ({
    machine: await bootMachine({ binds: [`${release}:/media/release`] }),
  }));
  const remote = machine.addRemote('code.git');
  remote.commit('main', { a: '1' });
  machine.write({
    'etc/gitroots/gitroots.yaml': `webhook: { secret_file: webhook.secret }
targets: { code: { type: plain, dir: /srv/gitroots/code, sources: [{ remote: /home/git/code.git }] } }`,
  });
  const unpacked = '/opt/gitroots-*/bin/gitroots';
  await machine.run(`umask 077; echo hush >/etc/gitroots/webhook.secret
    tar -C /opt -xf /media/release/*.tar.gz; ${unpacked} sync; dpkg --install /media/release/*.deb`);
  const doctor = await machine.try('gitroots doctor');
  t.is(doctor.code, 1);
  t.regex(doctor.output, /a run as root left.*gitroots hand-over/);

  // The tarball has no unit, so setup installs one.
  for (const start of ['systemctl start gitroots', `dpkg --remove gitroots; ${unpacked} setup --yes`]) {
    await machine.run(`mkdir -p /etc/systemd/system/gitroots.service.d
      printf '[Service]\\nProtectHome=read-only\\n' >/etc/systemd/system/gitroots.service.d/home.conf; ${start}`);
    remote.commit('main', { a: start });
    await sendWebhook(machine, '/home/git/code.git', 'main');
    await machine.until(`grep -qxF '${start}' /srv/gitroots/code/main/a`);
    t.is(await machine.run('find /var/lib/gitroots /srv/gitroots -user root'), '');
  }

  remote.branch('old');
  await machine.run(`systemctl stop gitroots; cd /srv/gitroots/code; mkdir old; echo mine >old/a
    runuser -u gitroots -- ${unpacked} sync --adopt`);
  t.is(await machine.run('cat /srv/gitroots/code/.gitroots/adopted/*/old/a'), 'mine');
  t.regex(await machine.run('cat /srv/gitroots/code/old/a'), /setup/);

  // Root follows no link of the user's.
  await machine.run(
    `cd /srv/gitroots; mv code moved; runuser -u gitroots -- ln -s /etc/ssh code; ${unpacked} hand-over`,
  );
  t.is(await machine.run('getfacl --skip-base -p /etc/ssh; find /etc/ssh ! -user root'), '');

  // A config mistake ends the start at once, and is not tried again.
  await machine.run('echo "nonsense: true" >>/etc/gitroots/gitroots.yaml');
  t.not((await machine.try('systemctl start gitroots')).code, 0);
  t.is(await show(machine, 'ActiveState'), 'failed');
});

test('the .rpm and the image, unpacked, hold all that npm installs, and sync with no Node on the PATH', async (t) => {
  const folder = scratch(t);
  chmodSync(folder, 0o755);
  await sh('sha256sum --check SHA256SUMS', release);
  await sh(
    `mkdir rpm oci; rpm2cpio ${release}/*.rpm | cpio -id --quiet -D rpm
    tar -C oci -xf ${release}/*.oci.tar; umoci unpack --image oci:${manifest.version} image`,
    folder,
  );
  t.regex((await sh(`rpm -qp --scripts ${release}/*.rpm`)).stdout, /useradd.*try-restart.*\[ "\$1" = 0 ].*stop/s);
  const shipped = JSON.parse((await sh('npm pack --dry-run --json --ignore-scripts')).stdout)[0].files;
  const places = ['lib', 'share/doc'].map((place) => join(folder, 'rpm/usr', place, 'gitroots'));
  t.deepEqual(
    shipped.filter(({ path }) => !places.some((place) => existsSync(join(place, path)))),
    [],
  );
  const licences = readFileSync(join(places[0], 'THIRD-PARTY-LICENSES'), 'utf8');
  for (const name of ['Node.js', ...Object.keys(manifest.dependencies)])
    t.true(`\n${licences}`.includes(`\n${name} `), name);

  // The image has no Node but its own, so the .rpm's files run there too.
  const root = join(folder, 'image/rootfs');
  const { user, args, env } = JSON.parse(readFileSync(join(folder, 'image/config.json'), 'utf8')).process;
  t.deepEqual([user.uid, args], [8421, ['gitroots', 'serve']]);
  const remote = makeRemote(join(root, 'srv/code.git'));
  writeFiles(root, {
    'etc/gitroots/gitroots.yaml':
      'targets: { code: { type: plain, dir: /srv/gitroots/code, sources: [{ remote: /srv/code.git }] } }',
  });
  await sh(`mv rpm ${root}/opt/rpm`, folder);
  const inside = (script) =>
    sh(`chown -R 8421 ${remote.path}; unshare --mount sh -ec 'mount --rbind /dev ${root}/dev; mount -t proc proc ${root}/proc
      env -i ${env.join(' ')} /usr/sbin/chroot --userspec=${user.uid}:${user.gid} ${root} sh -ec "${script}"'; chown -R 0 ${remote.path}`);
  for (const command of ['gitroots', '/opt/rpm/usr/bin/gitroots']) {
    remote.commit('main', { a: command });
    await inside(`ssh -V; ${command} sync`);
    t.is(readFileSync(join(root, 'srv/gitroots/code/main/a'), 'utf8'), command);
  }

  // Each module loads, so no file that a library needs was left out.
  const load = `for (const file of fs.readdirSync('.', { recursive: true }))
    if (/\\.js$/.test(file) && !/(main|worker|-process)\\.js$/.test(file)) import(path.resolve(file))`;
  await sh(`../node/bin/node -e "${load}"`, join(root, 'usr/lib/gitroots/dist'));
});

test('lintian finds no error but those of a private Node', async (t) => {
  const { stdout } = await sh(`lintian --fail-on none ${release}/*.deb`);
  const errors = stdout.match(/^E: .*/gm) ?? [];
  t.deepEqual(
    errors.filter((line) => !line.includes('[usr/lib/gitroots/node/')),
    [],
  );
  t.notRegex(stdout, /groff|manual-page|bad-whatis/);
});

test("the README's demo runs in a fresh clone, and CI runs its tests", async (t) => {
  const [demo, tests, ...rest] = readme.at(-1).trim().split('\n');
  const clone = scratch(t);
  await sh(`git ls-files -z | xargs -0 cp --parents -t ${clone}; ln -s "$PWD/node_modules" ${clone}`);
  t.regex((await sh(demo, clone)).stdout, /Hello again/);
  t.deepEqual([tests, rest], ['npm test', []]);
  t.regex(readFileSync(join(checkout, '.ci/run'), 'utf8'), /suite .*npm test/);
});

const complete = {
  bash: (line) =>
    `bash -c '. ./script; COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _gitroots; printf "%s\\n" "\${COMPREPLY[@]}"'`,
  fish: (line) => `fish --no-config -c 'source script; complete -C "${line}"'`,
  // Only a terminal can drive zsh's own matching, so these stand in for it.
  zsh: (line) =>
    `zsh -fc 'compdef() { :; }; compadd() { shift; print -l -- \${(M)@:#\${words[-1]}*}; }; . ./script; words=(${line}); CURRENT=$#words; _gitroots'`,
};
for (const [shell, command] of Object.entries(complete)) {
  test(`${shell} completes commands, options and their values`, async (t) => {
    const folder = scratch(t);
    writeFiles(folder, { script: (await gitroots(['completion', shell])).stdout });
    for (const [line, word] of [
      ['gitroots rollb', 'rollback'],
      ['gitroots --config x import r1', 'r10k'],
      ['gitroots sync --ado', '--adopt'],
      ['gitroots setup --type pu', 'puppet'],
    ])
      t.is((await sh(command(line), folder)).stdout.trim(), word);
  });
}
