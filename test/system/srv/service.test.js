import test from 'ava';
import { Unreachable, srvService } from '../../../dist/system/srv/service.js';
import { dnsServer } from './dns-server.js';

const name = '_x._tcp.example.test';
const fallback = { host: 'example.test', port: 9 };
const servfail = () => ({ flags: 2 });
const [a, b, c] = ['a', 'b', 'c'].map((target, priority) => ({ target, port: 1, priority }));

async function setUp(t, entry) {
  const zone = { [name]: entry };
  const dns = await dnsServer(t, zone);
  const clock = { seconds: 0 };
  const service = srvService(name, fallback, { resolvers: [dns.address], now: () => clock.seconds * 1000 });
  const hosts = async () => (await service.all()).map(({ host }) => host);
  /** The hosts that `first` tries while these are down. */
  const tries = async (...down) => {
    const tried = [];
    await service.first(async ({ host }) => {
      tried.push(host);
      if (down.includes(host)) throw new Unreachable(`${host} is down.`);
    });
    return tried;
  };
  return { zone, dns, clock, service, hosts, tries };
}

test('an answer is kept for the lowest TTL of its records', async (t) => {
  const { zone, clock, hosts } = await setUp(t, [b, { ...a, ttl: 10 }]);
  t.deepEqual(await hosts(), ['a', 'b']);
  zone[name] = [c];
  clock.seconds = 9;
  t.deepEqual(await hosts(), ['a', 'b']);
  clock.seconds = 10;
  t.deepEqual(await hosts(), ['c']);
});

test('with no record the plain host is used, for as long as the zone says', async (t) => {
  const soa = { type: 'SOA', name: 'example.test', ttl: 900, data: { mname: 'ns', rname: 'root', minimum: 30 } };
  for (const flags of [0, 3]) {
    const { zone, clock, service, hosts } = await setUp(t, () => ({ flags, authorities: [soa] }));
    t.deepEqual(await service.all(), [fallback]);
    zone[name] = [a];
    clock.seconds = 29;
    t.deepEqual(await hosts(), ['example.test']);
    clock.seconds = 30;
    t.deepEqual(await hosts(), ['a']);
  }
});

test('a target of "." means no service, and the plain host is not tried', async (t) => {
  const { tries } = await setUp(t, [{ target: '.', port: 0 }]);
  await t.throwsAsync(tries(), { code: 'srv_no_service' });
});

test('an answer too large for UDP is asked for again over TCP', async (t) => {
  const many = Array.from({ length: 100 }, (_, at) => ({ target: `compiler${at}.example.test`, port: 8140 }));
  const { dns, hosts } = await setUp(t, many);
  t.is(new Set(await hosts()).size, 100);
  t.true(dns.queries.includes('tcp'));
});

test('a server that works is kept until it fails or leaves DNS', async (t) => {
  const { zone, clock, tries } = await setUp(t, [c, b, a]);
  t.deepEqual(await tries('a'), ['a', 'b']);
  t.deepEqual(await tries(), ['b']);
  t.deepEqual(await tries('a', 'b'), ['b', 'a', 'c']);
  zone[name] = [a, b];
  clock.seconds = 60;
  t.deepEqual(await tries(), ['a']);
});

test('only a connection failure moves on to the next server', async (t) => {
  const { service, tries } = await setUp(t, [a, b]);
  await t.throwsAsync(
    service.first(({ host }) => Promise.reject(new Error(`${host} said no`))),
    { message: 'a said no' },
  );
  await t.throwsAsync(tries('a', 'b'), { code: 'server_unreachable', message: /a is down.\nb is down./ });
});

test('a failing resolver is not taken for "no record" by those who need every server', async (t) => {
  const { service, tries } = await setUp(t, servfail);
  await t.throwsAsync(service.all(), { code: 'dns_failed', message: /SERVFAIL/ });
  t.deepEqual(await tries(), ['example.test']);
});

test('while DNS fails, its last answer is used', async (t) => {
  const { zone, clock, hosts } = await setUp(t, [a]);
  await hosts();
  zone[name] = servfail;
  clock.seconds = 3600;
  t.deepEqual(await hosts(), ['a']);
});

test('the next resolver is asked when one fails or answers another question', async (t) => {
  const stray = () => ({ questions: [{ type: 'SRV', name: 'other.test' }], answers: [] });
  const servers = await Promise.all([servfail, stray, [a]].map((entry) => dnsServer(t, { [name]: entry })));
  const service = srvService(name, fallback, { resolvers: servers.map(({ address }) => address) });
  t.deepEqual(await service.all(), [{ host: 'a', port: 1 }]);
});

test('a resolver that is no address is refused', async (t) => {
  for (const resolver of ['dns.test', '127.0.0.1:99999']) {
    await t.throwsAsync(srvService(name, fallback, { resolvers: [resolver] }).all(), { code: 'dns_server_invalid' });
  }
});
