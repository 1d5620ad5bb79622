import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { loadConfig, parseConfig } from '../../../dist/config/load.js';
import { init } from '../../../dist/setup/init/init.js';
import { filesHolding } from '../../support/git-server.js';
import { readTree, scratch, writeFiles } from '../../support/scratch.js';
import { gitroots } from '../../support/site.js';

const remote = 'git@git.example.com:ops/code.git';
const mode = (path) => statSync(path).mode & 0o777;

test('init writes a config and private secrets, says what is next, and never overwrites', async (t) => {
  const root = scratch(t);
  const file = join(root, 'etc/gitroots.yaml');
  const run = () =>
    gitroots(['init', '--type', 'salt', '--remote', 'code #1.git'], { cwd: root, env: { GITROOTS_CONFIG: file } });
  const { code, stdout } = await run();
  t.is(code, 0);
  t.true(stdout.includes(`gitroots --config ${file} doctor`));
  const config = loadConfig(file);
  t.like(config.targets.salt, {
    config_file: '/etc/salt/master.d/roots.conf',
    restart: ['systemctl', 'restart', 'salt-master'],
  });
  t.is(config.targets.salt.sources[0].remote, join(root, 'code #1.git'));
  const files = [...config.webhook.secret_file, ...config.api.token_file];
  t.deepEqual(files.map(mode), [0o600, 0o600]);
  const secrets = files.map((path) => readFileSync(path, 'utf8').trim());
  t.true(secrets.every((secret) => /^[0-9a-f]{64}$/.test(secret) && !stdout.includes(secret)));
  t.not(secrets[0], secrets[1]);

  const before = readTree(root);
  t.like(await run(), { code: 2, stdout: '' });
  t.deepEqual(readTree(root), before);
});

test('a secret that is there already is kept', async (t) => {
  const root = scratch(t);
  writeFiles(root, { 'webhook.secret': 'known to the forge' });
  const { kept } = await init({ type: 'salt', remote, file: join(root, 'g.yaml') });
  t.deepEqual(kept, [join(root, 'webhook.secret')]);
  t.is(readTree(root)['webhook.secret'], 'known to the forge');
});

test('a token in the URL goes to a private file of its own', async (t) => {
  const long = 'a1'.repeat(20);
  for (const [login, user, token] of [
    ['deploy:p%40ss-x7q', 'deploy', 'p@ss-x7q'],
    [long, undefined, long],
    [`${long}:x-oauth-basic`, undefined, long],
  ]) {
    const root = scratch(t);
    const { config } = await init({
      type: 'salt',
      remote: `https://${login}@git.example.com/a.git`,
      file: join(root, 'g.yaml'),
    });
    const file = join(root, 'remote.token');
    t.like(config.credentials[0], { url: 'https://git.example.com/a.git', user, token_file: file });
    t.deepEqual(
      filesHolding(root, token.slice(-4)).filter((path) => mode(path) !== 0o600),
      [],
    );
    t.is(readFileSync(file, 'utf8'), `${token}\n`);
  }
});

test('bad input writes nothing', async (t) => {
  const root = scratch(t);
  const file = join(root, 'g.yaml');
  for (const bad of ['', '--help', 'https://', 'a\nb'])
    await t.throwsAsync(init({ type: 'salt', remote: bad, file }), { code: 'remote_invalid' });
  t.deepEqual(readdirSync(root), []);
  writeFiles(root, { 'remote.token': 'another' });
  await t.throwsAsync(init({ type: 'salt', remote: 'https://u:word@example.com/a', file }), { code: 'secret_exists' });
  t.false(existsSync(file));
});

test('each commented setting is valid once its # is gone', async (t) => {
  for (const [type, url] of [
    ['salt', remote],
    ['puppet', 'https://me@git.example.com/a.git'],
  ]) {
    const file = join(scratch(t), 'g.yaml');
    await init({ type, remote: url, file });
    const config = parseConfig(readFileSync(file, 'utf8').replace(/# (?= *(- )?[a-z_]+:)/g, ''), file);
    t.is(config.credentials.length, 1);
    t.deepEqual(config.targets[type].branches.exclude, ['renovate/*']);
  }
});

test("Puppet's paths follow the layout that is installed, and its puppet.conf", async (t) => {
  const targetWith = async (files) => {
    const root = scratch(t);
    writeFiles(root, files);
    return (await init({ type: 'puppet', remote, file: join(root, 'g.yaml'), root })).config.targets.puppet;
  };
  t.like(await targetWith({}), {
    dir: '/etc/puppetlabs/code/environments',
    flush: { ca: '/etc/puppetlabs/puppet/ssl/certs/ca.pem' },
  });
  t.like(
    await targetWith({
      'etc/puppet/puppetserver/x': '',
      'etc/puppetlabs/puppet/x': '',
      'var/lib/puppet/ssl/certs/pm.example.com.pem': '',
    }),
    {
      dir: '/etc/puppet/code/environments',
      flush: { url: 'https://pm.example.com:8140', key: '/var/lib/puppet/ssl/private_keys/pm.example.com.pem' },
    },
  );
  const conf =
    '\ufeff[main]\r\ncertname = a\r\ncodedir=/srv/code\r\n[agent]\r\ncertname = b\r\n[server]\r\n  certname = "c"\r\nssldir = $confdir/tls {mode = 771}\r\n';
  t.like(await targetWith({ 'etc/puppetlabs/puppet/puppet.conf': conf }), {
    dir: '/srv/code/environments',
    flush: { url: 'https://c:8140', cert: '/etc/puppetlabs/puppet/tls/certs/c.pem' },
  });
});

test("a Salt target gets pillar targeting, a health check at the master's own address, and the backend to uncomment", async (t) => {
  const first = async (master) => {
    const root = scratch(t);
    writeFiles(root, { 'etc/salt/master': master });
    const { config } = await init({ type: 'salt', remote, file: join(root, 'g.yaml'), root });
    return { ...config.targets.salt, text: readFileSync(join(root, 'g.yaml'), 'utf8') };
  };
  const usual = await first('');
  t.like(usual, { pillar_targeting: true, backend: false });
  t.regex(usual.text, /^ {4}# backend: true$/m);
  t.deepEqual(usual.health.slice(-3), ['ping-salt', '127.0.0.1', '4506']);
  t.deepEqual((await first('interface: 127.0.0.7\nret_port: 14506')).health.slice(-2), ['127.0.0.7', '14506']);
  t.is((await first('transport: tcp')).health, undefined);
});
