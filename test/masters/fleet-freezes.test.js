import test from 'ava';
import { readStatus } from '../../dist/engine/status.js';
import { startCiForge } from '../support/ci-forge.js';
import { startDaemon } from '../support/daemon.js';
import { until } from '../support/scratch.js';
import { actions } from '../support/site.js';
import { agreed, webhook } from './support/fleet.js';
import { join, smallFleet } from './support/member.js';

const ana = { trigger: 'api', by: { name: 'ana' } };

test('a freeze on one master holds on another that was down, and so does its thaw', async (t) => {
  const { fleet, node } = await smallFleet(t);
  const [a, b] = [node('a'), node('b')];
  const [first, second] = [await startDaemon(t, a), await startDaemon(t, b)];
  await agreed(first, 2);
  await second.stop();
  t.is((await a.cli('freeze', '--reason', 'audit')).code, 0);
  fleet.commit('two');
  fleet.commit('new', 'new');
  t.deepEqual(actions(await first.run((await webhook(first)).body.id)), { base: 'held:frozen' });

  const back = await startDaemon(t, b);
  const { body } = await back.get('/status');
  t.like(body, { ok: true, freezes: [{ environment: null, reason: 'audit' }] });
  t.deepEqual([b.has(), b.has('new')], ['one', undefined]);
  t.notRegex(back.stderr(), /"level":"(warn|error)"/);
  t.regex((await back.get('/metrics')).text, /state="held"\} 0$/m);

  await first.stop();
  t.like(await back.post('/thaw'), { status: 200, body: { thawed: [{ reason: 'audit' }] } });
  t.is(a.has(), 'one');
  await startDaemon(t, a);
  t.deepEqual([a.has(), a.has('new'), b.has()], ['two', 'new', 'two']);
});

test('a freeze that was made while NATS was down reaches the fleet, and its end frees every master', async (t) => {
  const { nats, fleet, node } = await smallFleet(t);
  const [a, b] = [await join(t, node('a')), await join(t, node('b'))];
  await nats.servers[0].stop();
  await a.core.freeze({ ...ana, environments: ['base'], reason: 'audit' });
  await nats.servers[0].start();
  await until(() => readStatus(b.core.config).freezes.length === 1);
  fleet.commit('two');
  t.deepEqual(actions(await b.push('main')), { base: 'held:frozen' });
  await b.core.freeze({ ...ana, environments: ['base'], reason: 'nearly done', until: '1s' });
  await fleet.converged([a, b], 'two');
});

test('after --skip-ci on one master, the others take that commit and no later one', async (t) => {
  const { node } = await smallFleet(t);
  const forge = await startCiForge(t);
  const commit = (text) => forge.remote.commit('main', { 'states/a.sls': text });
  const gated = (name) => {
    const site = node(name);
    const sources = [{ remote: `${forge.url}/ops/salt.git` }];
    site.configure({ sources, wait_for_ci: true }, { report: { commit_status: forge.config } });
    return join(t, site);
  };
  commit('one');
  const [a, b] = [await gated('a'), await gated('b')];
  commit('two');
  t.like(await a.syncFleet({ ...ana, branch: 'main', skipCi: true }), { ok: true, agreeing: ['a', 'b'] });
  t.is(b.read('base/states/a.sls'), 'two');
  commit('three');
  await a.syncFleet({ ...ana, branch: 'main' });
  t.like(readStatus(b.core.config).environments, [{ code: 'waiting_for_ci' }]);
  t.is(b.read('base/states/a.sls'), 'two');
});

test('every master knows who made a pin', async (t) => {
  const { fleet, node } = await smallFleet(t);
  const [a, b] = [await join(t, node('a')), await join(t, node('b'))];
  fleet.commit('two');
  await a.push('main');
  await fleet.converged([a, b], 'two');
  await a.core.rollback('base', ana);
  await fleet.converged([a, b], 'one');
  t.like(readStatus(b.core.config).environments, [{ pinned_by: 'ana' }]);
  t.like(b.core.history('base'), [{ actor: 'ana' }]);
});
