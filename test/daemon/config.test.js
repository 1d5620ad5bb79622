import test from 'ava';
import { parseConfig } from '../../dist/config/load.js';
import { readCertificate } from '../../dist/daemon/credentials.js';
import { readApiTokens } from '../../dist/daemon/tokens.js';

const parse = (line) =>
  parseConfig(`${line}\ntargets: { a: { type: salt, dir: a, sources: [{ remote: ./a }] } }`, '/g.yaml');
const readTokens = (config) => readApiTokens(config).map(({ secret }) => secret);

test('by default the daemon listens on loopback, resyncs every five minutes and sweeps hourly', (t) => {
  t.like(parse(''), { listen: { host: '127.0.0.1', port: 8421 }, schedule: '*/5 * * * *', sweep: '17 * * * *' });
});

test('an address may be a port, a name, IPv6 or every address', (t) => {
  const listen = (text) => Object.values(parse(`listen: ${text}`).listen);
  t.deepEqual(listen('9000'), ['127.0.0.1', 9000]);
  t.deepEqual(listen('salt.example.com:80'), ['salt.example.com', 80]);
  t.deepEqual(listen('"[::1]:80"'), ['::1', 80]);
  t.deepEqual(listen(':80'), [undefined, 80]);
  for (const text of ['localhost', 'http://localhost:80', 'localhost:70000']) {
    t.throws(() => listen(text), { message: /^\/g\.yaml:1: listen must/ });
  }
});

test('a schedule is a cron expression that can come to pass, or off', (t) => {
  const schedule = (text) => parse(`schedule: ${text}`).schedule;
  t.is(schedule('" */10  * * * * * "'), '*/10 * * * * *');
  for (const text of ['off', 'false', '"false"', 'No']) t.false(schedule(text));
  for (const text of ['5m', '300', 'true', '"61 * * * *"', '"* * *"', '"0 0 31 2 *"', '"*/0 * * * *"']) {
    t.throws(() => schedule(text), { message: /^\/g\.yaml:1: schedule must be a cron expression/ }, text);
  }
});

test('a token that no header could carry is refused', (t) => {
  t.deepEqual(readTokens(parse('api: { token: [0123, " padded "] }')), ['0123', 'padded']);
  for (const token of ['" "', '"two\\nlines"']) {
    t.throws(() => readTokens(parse(`api: { token: ${token} }`)), { code: 'secret_invalid' });
  }
});

test('a missing token file and a certificate that is none are named', (t) => {
  t.throws(() => readTokens(parse('api: { token_file: none }')), { message: /^api\.token_file: cannot read \/none/ });
  const tls = parse(`tls: ${JSON.stringify({ cert: import.meta.filename, key: import.meta.filename })}`);
  t.throws(() => readCertificate(tls), { message: /config\.test\.js must be a PEM certificate and its key/ });
});
