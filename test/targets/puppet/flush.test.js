import { createServer } from 'node:http';
import test from 'ava';
import { puppetTarget } from '../../../dist/config/sections/puppet.js';
import { createNotify } from '../../../dist/targets/puppet/notify.js';
import { dnsServer } from '../../system/srv/dns-server.js';
import { freePort } from '../../support/scratch.js';
import { makeSite } from '../../support/site.js';

const route = 'DELETE /puppet-admin-api/v1/environment-cache';
const notifier = (flush, restart) => createNotify({ flush: puppetTarget.shape.flush.parse(flush), restart });

/** Stands in for puppetserver's one route; test/masters has the real one. */
async function adminApi(t) {
  const api = { status: 204, requests: [] };
  const server = createServer(({ method, url }, response) => {
    api.requests.push(`${method} ${url}`);
    if (api.status) response.writeHead(api.status).end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.teardown(() => server.close().closeAllConnections());
  return Object.assign(api, { url: `http://127.0.0.1:${server.address().port}` });
}

test('a change and a removal are flushed, and a flush that fails becomes a restart', async (t) => {
  const api = await adminApi(t);
  const site = makeSite(t, { type: 'puppet', target: { flush: { url: api.url } } });
  site.remote.commit('production', { a: '1' });
  site.remote.branch('topic');
  t.like(await site.sync(), { flushed: ['puppet'], restarted: [] });

  api.requests.length = 0;
  await site.sync();
  site.remote.remove('topic');
  await site.sync();
  t.deepEqual(api.requests, [`${route}?environment=topic`]);

  api.status = 403;
  site.remote.commit('production', { a: '2' });
  const run = await site.sync();
  t.like(run, { ok: true, flushed: [], restarted: ['puppet'] });
  t.regex(run.warnings[0].message, /403.*auth\.conf/);
});

test('with no flush, a change restarts the master', async (t) => {
  t.is(await notifier(undefined, ['true'])(['production'], t.fail), 'restart');
});

test('many environments are flushed with one request', async (t) => {
  const api = await adminApi(t);
  const names = Array.from({ length: 11 }, (_, index) => `e${index}`);
  t.is(await notifier({ url: `${api.url}/` })(names, t.fail), 'flushed');
  t.deepEqual(api.requests, [route]);
});

test('with no restart to fall back on, a flush that hangs stays pending', async (t) => {
  const api = Object.assign(await adminApi(t), { status: undefined });
  await t.throwsAsync(notifier({ url: api.url, timeout: '200ms' })(['a'], t.fail), {
    code: 'flush_failed',
    message: /did not answer within 0.2 s/,
  });
});

test('every server in DNS is tried, and a restart does not make up for one', async (t) => {
  const [api, ...ports] = await Promise.all([adminApi(t), freePort(), freePort()]);
  const records = ports.map((port, priority) => ({ target: 'localhost', port, priority }));
  process.env.GITROOTS_DNS_SERVER = (await dnsServer(t, { '_x-puppet._tcp.example.test': records })).address;

  const { message } = await t.throwsAsync(
    notifier({ srv_domain: 'example.test', url: api.url }, ['true'])(['a'], t.fail),
  );
  for (const port of ports) t.true(message.includes(`Cannot flush https://localhost:${port}`));
  t.deepEqual(api.requests, []);

  t.is(await notifier({ srv_domain: 'empty.test', url: api.url })(['a'], t.fail), 'flushed');
  await t.throwsAsync(notifier({ srv_domain: 'empty.test' })(['a'], t.fail), { message: /DNS has no record/ });
});
