import test from 'ava';
import { startNodes } from '../parts/nodes/support.js';
import { until } from '../support/scratch.js';
import { smallFleet } from './support/member.js';

test('each master sees the nodes of all, and one of them rolls back', async (t) => {
  const buckets = ['hints', 'pins', 'nodes', 'leases'].map((kind) => `$KV.gitroots_default_${kind}.>`);
  const bell = 'gitroots.default.changed';
  const permissions = JSON.stringify({
    publish: [bell, '$JS.API.STREAM.>', ...buckets],
    subscribe: [bell, '_INBOX.>'],
  });
  const settings = `authorization { users: [{ user: salt, password: "a-password", permissions: ${permissions} }] }`;
  const { fleet, node } = await smallFleet(t, { settings, node_timeout: 6 });
  const keys = {
    fleet: { user: 'salt', password: 'a-password' },
    target: { auto_rollback: { failed: 2, within: '9m' } },
  };
  const sites = [node('a', keys), node('b', keys)];
  const [a, b] = await Promise.all(sites.map((site) => startNodes(t, site)));
  const sees = (master, tally) =>
    until(async () => {
      const [now] = (await master.list()).environments;
      return Object.entries(tally).every(([key, value]) => now[key] === value);
    });
  async function deploy(text) {
    fleet.commit(text);
    await sites[0].sync();
    await fleet.converged(sites, text);
  }
  const rollbacks = () => [a, b].flatMap((master) => master.rollbacks()).length;

  await a.report('n1 n2', 'ok');
  await b.report('n3 n4', 'ok');
  await Promise.all([a, b].map((master) => sees(master, { nodes: 4, current: 4 })));

  // Each node fails through the master that it did not use before, and neither master has enough by itself.
  await deploy('bad');
  await a.report('n3', 'failed', { detail: 'hunter2' });
  await b.report('n1', 'failed');
  await fleet.converged(sites, 'one');
  await sees(b, { failed: 2 });
  t.like((await b.list()).nodes[2], { name: 'n3', status: 'failed', master: 'a', detail: undefined });
  t.is(rollbacks(), 1);

  // Both have enough at the same instant.
  await a.report('n1 n2', 'ok');
  await b.report('n3 n4', 'ok');
  await Promise.all([a, b].map((master) => sees(master, { current: 4 })));
  fleet.commit('worse');
  await a.engine.unpin('base', { trigger: 'api' });
  await fleet.converged(sites, 'worse');
  await Promise.all([a.report('n1 n2', 'failed'), b.report('n3 n4', 'failed')]);
  await fleet.converged(sites, 'one');
  t.is(rollbacks(), 2);

  // A new master learns of all. It reads the masters' reports as an older release does, and the pages disturb nothing.
  const late = node('c', keys);
  await sees(await startNodes(t, late), { nodes: 4, failed: 4 });
  const { stdout, stderr } = await late.cli('status', '--fleet', '--json');
  t.deepEqual([JSON.parse(stdout).nodes.map(({ name }) => name), stderr], [['a', 'b', 'c'], '']);
});
