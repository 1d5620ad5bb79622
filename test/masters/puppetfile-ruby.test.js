// The sandbox, as root and as a service user. Every file, server and variable that it must not reach is made here.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import test from 'ava';
import { runSandboxed } from '../../dist/system/sandbox.js';
import { until, writeFiles } from '../support/scratch.js';
import { actions, bin, gitroots, makeSite } from '../support/site.js';

const rubySite = (t, keys) => makeSite(t, { type: 'puppet', target: { puppetfile_ruby: true, ...keys } });
const messages = (run) => Object.fromEntries(run.environments.map(({ name, message }) => [name, message]));

/** The processes that have given themselves this name. */
function named(name) {
  const nameOf = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  return readdirSync('/proc').filter((pid) => nameOf(pid).startsWith(name));
}

for (const [who, uid] of Object.entries({ root: 0, 'a service user': 4242 }))
  test.serial(
    `run by ${who}, a Puppetfile reaches no secret, server or other process, and writes nothing`,
    async (t) => {
      const site = rubySite(t, { puppetfile_env: { GIVEN: 'yes' } });
      let connections = 0;
      const server = createServer(() => connections++).listen(0, '127.0.0.1');
      t.teardown(() => server.close());
      await once(server, 'listening');
      writeFiles(site.root, { 'api.token': 'SECRET' });
      const attempts = {
        secret: [`File.read('${site.path('api.token')}')`, /ENOENT/],
        link: ["File.read('link')", /ENOENT/],
        mirrors: [`Dir.children('${site.path('state')}')`, /ENOENT/],
        variable: ["ENV.fetch('TOKEN')", /KeyError/],
        processes: ["Dir.children('/proc')", /ENOENT/],
        signal: [`Process.kill(0, ${process.pid})`, /ESRCH/],
        network: [`require 'socket'; TCPSocket.new('127.0.0.1', ${server.address().port})`, /ENETUNREACH/],
        write_outside: [`File.write('${site.path('written')}', '')`, /ENOENT/],
        write_here: ["File.write('written', '')", /EROFS/],
        write_root: ["File.write('/written', '')", /EROFS/],
        chroot: ["Dir.chroot('/usr')", /EPERM/],
        memory: ["'x' * 2**31", /NoMemoryError/],
      };
      site.remote.commit('production', {
        link: { link: site.path('api.token') },
        Puppetfile: "raise 'not given' unless ENV['GIVEN'] == 'yes' && `cat Puppetfile`.include?('GIVEN')",
      });
      for (const [name, [ruby]] of Object.entries(attempts))
        site.remote.commit(name, { Puppetfile: ruby }, { from: 'production' });
      chmodSync(site.root, 0o755);
      execFileSync('chown', ['-R', `${uid}:${uid}`, site.root]);

      const env = { TOKEN: 'SECRET', HOME: site.root };
      const { stdout, stderr } = await gitroots(['--config', site.file, 'sync', '--json'], { uid, gid: uid, env });
      const said = messages(JSON.parse(stdout));
      for (const [name, [, error]] of Object.entries(attempts)) t.regex(said[name] ?? '', error, name);
      t.deepEqual([site.environments(), connections, existsSync(site.path('written'))], [['production'], 0, false]);
      t.notRegex(stdout + stderr, /SECRET/);
    },
  );

test.serial('Puppetfiles that never end hold up no protected environment, and leave no process behind', async (t) => {
  const site = rubySite(t);
  site.remote.commit('production', { Puppetfile: '[].each {}' });
  await site.sync();
  const endless = "Process.setsid; fork; $0 = 'endless-puppetfile'; sleep";
  for (const branch of ['a', 'b']) site.remote.commit(branch, { Puppetfile: endless });
  const stuck = site.push('a', 'b');
  await until(() => named('endless-puppetfile').length === 4);

  site.remote.commit('production', { hotfix: '' });
  t.deepEqual(actions(await site.push('production')), { production: 'updated' });
  t.is(named('endless-puppetfile').length, 4);
  t.regex(messages(await stuck).a, /Ruby did not finish within 10 s/);
  await until(() => named('endless-puppetfile').length === 0);
});

test.serial('a mistake names its line, and a Puppetfile that stops early takes no module away', async (t) => {
  const site = rubySite(t);
  const faults = {
    syntax: ['if true\n  mod (,\nend', /Puppetfile:2: syntax error/],
    typo: ["[1].each do\n  mdo 'a'\nend", /Puppetfile:2: undefined method .mdo/],
    twice: ["2.times do\n  mod 'o/a', '1.0.0'\nend", /Puppetfile:2: module a is a duplicate/],
    outside: ["\nmod 'a', git: 'x'.dup, install_path: '..'", /Puppetfile:2: module a: :install_path/],
    exit: ['\nexit', /Puppetfile:2: exit/],
    hard_exit: ['exit!(0)', /Ruby gave no list of modules/],
  };
  site.remote.commit('production', { Puppetfile: '' });
  for (const [name, [Puppetfile]] of Object.entries(faults)) site.remote.commit(name, { Puppetfile });
  const said = messages(await site.sync());
  for (const [name, [, message]] of Object.entries(faults)) t.regex(said[name] ?? '', message);
  t.deepEqual(site.environments(), ['production']);
});

test.serial(
  'where no namespace can be made, Ruby is refused with the cause, and plain Puppetfiles still deploy',
  (t) => {
    const site = rubySite(t);
    site.remote.commit('production', { Puppetfile: "mod 'a', local: true" });
    site.remote.commit('ruby', { Puppetfile: `File.write('${site.path('written')}', '')` });
    // Root without this capability is what a container gives.
    const cli = (...args) => {
      const command = ['--bounding-set=-sys_admin', process.execPath, bin, '--config', site.file, ...args];
      return t.throws(() => execFileSync('setpriv', command, { encoding: 'utf8', stdio: 'pipe' })).stdout;
    };
    const run = JSON.parse(cli('sync', '--json'));
    t.deepEqual(actions(run), { production: 'created', ruby: 'failed:sandbox_unavailable' });
    t.regex(messages(run).ruby, /Operation not permitted.*RestrictNamespaces/);
    t.regex(cli('doctor'), /allows no sandbox/);
    t.false(existsSync(site.path('written')));
  },
);

test.serial('other processes of the user nobody leave a sandbox room for its own', async (t) => {
  const others = Array.from({ length: 100 }, () => spawn('sleep', ['60'], { uid: 65534, stdio: 'ignore' }));
  t.teardown(() => others.forEach((other) => other.kill()));
  t.like(await runSandboxed(['sh', '-c', '/bin/echo one; /bin/echo two'], { timeout: 60 }), { stdout: 'one\ntwo\n' });
});
