import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, openSync, readFileSync, readdirSync } from 'node:fs';
import { request } from 'node:https';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort, scratch, until, writeFiles } from '../../support/scratch.js';

// What --test stands for, less its refusal to use a cached catalog when asked to.
const agentOptions =
  '--onetime --no-daemonize --no-usecacheonfailure --verbose --detailed-exitcodes --color=false'.split(' ');

const packaged = (file) => readFileSync(join('/etc/puppet/puppetserver', file), 'utf8');

/** Debian's modules that setup.d/puppet.sh unpacked, as `{ owner, name, version, path }`. */
export function debianModules() {
  const root = join(process.env.GITROOTS_TOOLS, 'puppet-modules');
  return readdirSync(root).map((folder) => {
    const metadata = JSON.parse(readFileSync(join(root, folder, 'metadata.json'), 'utf8'));
    const [owner, name] = metadata.name.split(/[-/]/);
    return { owner, name, version: metadata.version, path: join(root, folder) };
  });
}

/** Runs a program that may ask Facter for facts, and gives `{ code, stdout, stderr }`. */
export function runIsolated(program, args, options = {}) {
  requireLoopbackOnly();
  return new Promise((resolve) => {
    execFile(program, args, { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/**
 * A real puppetserver for the environments in `dir`, which it caches until they are flushed. It is slow to start, so
 * share it between a file's tests, and `stop` it in `test.after.always`. `conf` is more HOCON for its conf.d.
 */
export async function startPuppetserver(dir, { conf = '' } = {}) {
  requireLoopbackOnly();
  const root = scratch();
  const path = (...parts) => join(root, ...parts);
  const port = await freePort();
  const url = `https://localhost:${port}`;
  const files = makeCertificate(path('ssl'));
  mkdirSync(join(dir, 'production'), { recursive: true });
  writeFiles(root, configFiles(path, dir, port, files, conf));

  const log = () => readFileSync(path('log.txt'), 'utf8');
  const output = openSync(path('log.txt'), 'a');
  const java = spawn('java', javaArguments(path), { stdio: ['ignore', output, output] });
  const exited = once(java, 'exit');
  const isReady = () => existsSync(path('ready')) && readFileSync(path('ready'), 'utf8').startsWith('1');
  await until(() => java.exitCode !== null || isReady(), 'puppetserver to start', 420);
  if (java.exitCode !== null) throw new Error(`puppetserver did not start:\n${log()}`);

  const tls = Object.fromEntries(Object.entries(files).map(([key, file]) => [key, readFileSync(file)]));
  const server = {
    url,
    port,
    log,
    /** The value of a target's `flush` key. */
    flush: { url, ...files },

    /** Gives `{ status, body }`, asking with the certificate of the node `localhost`. */
    async request(method, route, { accept = 'application/json', body } = {}) {
      const headers = { accept, ...(body && { 'content-type': 'application/json' }) };
      const sent = request(url + route, { ...tls, method, agent: false, headers }).end(body);
      const [response] = await once(sent, 'response');
      return { status: response.statusCode, body: await text(response) };
    },

    /** Much quicker than an agent. For an unknown environment, Puppet may answer with another's: check `environment`. */
    async catalog(environment, query = '') {
      const { status, body } = await server.request(
        'GET',
        `/puppet/v3/catalog/localhost?environment=${environment}${query}`,
      );
      if (status !== 200) throw new Error(`The catalog of ${environment} got ${status}: ${body}`);
      return JSON.parse(body);
    },

    /** Points the report processor at a daemon. An agent sends a report only with `--report`. */
    reportTo: (url, token) =>
      writeFiles(path('server'), { token, 'gitroots.yaml': JSON.stringify({ url, token_file: path('server/token') }) }),

    /** One run of the real agent. Its exit code is 0 without changes and 2 with some. */
    agent: (...args) => runIsolated('puppet', ['agent', `--confdir=${path('agent')}`, ...agentOptions, ...args]),

    async stop() {
      java.kill('SIGKILL');
      await exited;
    },
  };
  return server;
}

/** Facter asks cloud metadata addresses, and inside puppetserver no setting stops it. */
function requireLoopbackOnly() {
  if (Object.keys(networkInterfaces()).some((name) => name !== 'lo'))
    throw new Error('Puppet may only run where there is no network but loopback. Use test/masters/run.');
}

/** One certificate for the server and its clients. puppetserver's own CA would take a minute to make its keys. */
function makeCertificate(folder) {
  mkdirSync(folder);
  const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'pipe' });
  const request = 'req -x509 -newkey rsa:2048 -nodes -days 2';
  openssl(`${request} -subj /CN=ca -keyout ca.key -out ca.pem`);
  openssl(
    `${request} -subj /CN=localhost -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key ` +
      '-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1',
  );
  return { cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem'), ca: join(folder, 'ca.pem') };
}

function javaArguments(path) {
  return [
    ...['-Xms512m', '-Xmx1g', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-Xverify:none'],
    ...['-Djruby.lib=/usr/share/jruby/lib', '-jar', '/usr/share/puppetserver/puppetserver.jar'],
    ...['--config', path('conf.d'), '--bootstrap-config', path('services.cfg'), '--restart-file', path('ready')],
  ];
}

function configFiles(path, dir, port, { cert, key, ca }, conf) {
  const main = (role) => `[main]
certname = localhost
hostcert = ${cert}
hostprivkey = ${key}
localcacert = ${ca}
certificate_revocation = false
manage_internal_file_permissions = false
${['ssldir', 'cadir', 'vardir', 'logdir', 'rundir', 'publicdir', 'codedir'].map((name) => `${name} = ${path(role, name)}`).join('\n')}
`;
  const rules = `{
    match-request: { path: "/puppet-admin-api/v1/environment-cache", type: path, method: delete }
    allow: "localhost", sort-order: 200, name: "gitroots flush"
  }, {
    match-request: { path: "/puppet/v4/catalog", type: path, method: post }
    allow: "localhost", sort-order: 200, name: "gitroots impact"
  },`;
  return {
    'agent/puppet.conf': `${main('agent')}server = localhost\nserverport = ${port}\nreport = false\n`,
    'server/puppet.conf': `${main('server')}environmentpath = ${dir}
basemodulepath = ${path('server', 'modules')}
environment_timeout = unlimited
versioned_environment_dirs = true
reports = gitroots
`,
    'ruby/puppet/reports/gitroots.rb': readFileSync(
      new URL('../../../templates/reports/puppet/gitroots.rb', import.meta.url),
    ),
    'services.cfg': [
      ...packaged('services.d/bootstrap.cfg')
        .split('\n')
        .filter((line) => !line.includes('analytics')),
      'puppetlabs.services.ca.certificate-authority-disabled-service/certificate-authority-disabled-service',
      'puppetlabs.trapperkeeper.services.watcher.filesystem-watch-service/filesystem-watch-service',
    ].join('\n'),
    'logback.xml': `<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%p %m%n</pattern></encoder></appender>
  <root level="info"><appender-ref ref="out"/></root>
</configuration>`,
    'conf.d/auth.conf': packaged('conf.d/auth.conf').replace('rules: [', `rules: [${rules}`),
    'conf.d/web-routes.conf': packaged('conf.d/web-routes.conf'),
    'conf.d/main.conf': `
global.logging-config: "${path('logback.xml')}"
metrics.server-id: localhost
product.check-for-updates: false
dropsonde.enabled: false
webserver: { ssl-host: 127.0.0.1, ssl-port: ${port}, client-auth: want, ssl-cert: "${cert}", ssl-key: "${key}", ssl-ca-cert: "${ca}" }
jruby-puppet: {
  ruby-load-path: [/usr/lib/puppetserver/ruby/vendor_ruby, "${path('ruby')}"]
  gem-home: "${path('gems')}"
  gem-path: ["${path('gems')}", /usr/lib/puppetserver/vendored-jruby-gems]
  server-conf-dir: "${path('server')}"
  ${['code', 'var', 'run', 'log'].map((name) => `server-${name}-dir: "${path('server', `${name}dir`)}"`).join('\n  ')}
  max-active-instances: 1
  compile-mode: off
}
${conf}`,
  };
}
