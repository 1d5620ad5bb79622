import { symlinkSync } from 'node:fs';
import test from 'ava';
import { keyOf } from '../../dist/parts/fleet/messages.js';
import { readPins } from '../../dist/store/pins.js';
import { startForge } from '../support/puppet-forge.js';
import { until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';
import { join, smallFleet } from './support/member.js';

/** Two nodes that have had "one" and then "two". */
async function twoNodes(t) {
  const { nats, fleet, node } = await smallFleet(t);
  const [a, b] = [await join(t, node('a')), await join(t, node('b'))];
  fleet.commit('two');
  await a.push('main');
  await fleet.converged([a, b], 'two');
  return { nats, fleet, node, a, b };
}

const decisionOn = (nats) => nats.bucket('pins', async (kv) => (await kv.get(keyOf('salt', 'base')))?.json());

test('a node that joins later, and spells the remote differently, never deploys what was rolled back', async (t) => {
  const { fleet, node, a, b } = await twoNodes(t);
  await a.rollback();
  await fleet.converged([a, b], 'one');
  symlinkSync(fleet.remote.path, `${fleet.root}/nearby.git`);
  const late = await join(t, node('late', { target: { sources: [{ remote: `file://${fleet.root}/nearby.git` }] } }));
  t.is(late.has(), 'one');
  t.is(late.core.history('base').length, 1);
  await until(async () => (await a.view()).ok && (await a.view()).nodes.length === 3);

  await late.unpin();
  await fleet.converged([a, b, late], 'two');
  fleet.commit('three');
  await a.sync({ trigger: 'webhook', remotes: [fleet.remote.path], refs: ['refs/heads/main'] });
  await fleet.converged([a, b, late], 'three');
});

test("a pin carries a Puppet environment's git and Forge modules to a node that never had them", async (t) => {
  const { nats } = await smallFleet(t);
  const forge = await startForge(t);
  const puppetNode = (node, keys) =>
    makeSite(t, {
      type: 'puppet',
      target: { forge: { url: forge.url }, ...keys },
      top: { fleet: { servers: nats.urls, node } },
    });
  const site = puppetNode('a');
  const module = site.addRemote('module');
  const release = (version) => {
    forge.publish('o-ntp', version, { version });
    module.commit('main', { version });
  };
  release('1.0.0');
  site.remote.commit('production', { Puppetfile: `mod 'o-ntp', :latest\nmod 'own', :git => '${module.path}'\n` });
  const a = await join(t, site);
  release('2.0.0');
  await a.sync();
  const versions = (node) => ['ntp', 'own'].map((name) => node.read(`production/modules/${name}/version`));
  t.deepEqual(versions(a), ['2.0.0', '2.0.0']);
  await a.rollback('production');
  await until(() => nats.bucket('pins', (kv) => kv.get(keyOf('puppet', 'production'))));
  const late = await join(t, puppetNode('late', { sources: [{ remote: site.remote.path }] }));
  t.deepEqual(versions(late), ['1.0.0', '1.0.0']);
});

test('an unpin from a shell while NATS is away is published later, and the older pin does not undo it', async (t) => {
  const { nats, fleet, a, b } = await twoNodes(t);
  await a.rollback();
  await fleet.converged([a, b], 'one');
  await b.leave();
  await nats.stop('SIGTERM');
  const { code, stderr } = await b.cli('unpin', 'base');
  t.is(code, 0, stderr);
  t.regex(stderr, /alone/);

  await nats.start();
  t.is((await decisionOn(nats)).node, 'a');
  const back = await join(t, b);
  await fleet.converged([a, b], 'two');
  t.like(await decisionOn(nats), { node: 'b', pin: null });
  t.deepEqual(
    back.logs.filter((line) => line.startsWith('Following')),
    [],
  );
});

test('a node that was away does not bring back a pin that the fleet has since removed', async (t) => {
  const { nats, fleet, a, b } = await twoNodes(t);
  await b.rollback();
  await fleet.converged([a, b], 'one');
  await b.leave();
  await a.unpin();
  await until(async () => (await decisionOn(nats)).pin === null);
  await join(t, b);
  t.deepEqual([a.has(), b.has()], ['two', 'two']);
});

test('pins survive a NATS server that has lost its disk', async (t) => {
  const { nats, fleet, node, a, b } = await twoNodes(t);
  await a.rollback();
  await fleet.converged([a, b], 'one');
  await nats.stop();
  nats.servers[0].wipe();
  await nats.start();
  await until(() => decisionOn(nats));
  t.is((await join(t, node('late'))).has(), 'one');
});

test('an older decision that is written over a later one gives way to it again', async (t) => {
  const { nats, fleet, a, b } = await twoNodes(t);
  await a.rollback();
  await fleet.converged([a, b], 'one');
  const later = await decisionOn(nats);
  const older = { ...later, pin: null, node: 'c', at: new Date(Date.parse(later.at) - 1).toISOString() };
  await nats.bucket('pins', (kv) => kv.put(keyOf('salt', 'base'), JSON.stringify(older)));
  await until(async () => (await decisionOn(nats)).at === later.at, 'the pin to be published again');
  for (const node of [a, b]) t.deepEqual([...readPins(node.core.config, 'salt').keys()], ['base']);
});

test('a pin from before the fleet existed holds fleet-wide', async (t) => {
  const { nats, fleet, node } = await smallFleet(t);
  const old = node('old');
  await old.sync();
  fleet.commit('two');
  await old.sync();
  await (await old.engine()).rollback('base', { trigger: 'cli' });
  await join(t, old);
  t.is((await decisionOn(nats)).node, 'old');
  t.is((await join(t, node('new'))).has(), 'one');
});

test('a rollback that is still under way, and then fails, never reaches the fleet', async (t) => {
  const { nats, fleet, a, b } = await twoNodes(t);
  const fail = `${fleet.root}/fail.a`;
  a.configure({ validate: [['sh', '-c', 'until [ -e "$0" ]; do sleep 0.1; done; exit 1', fail]] });
  await a.engine();
  const broken = fleet.remote.commit('main', { 'states/top.sls': 'broken' });
  fleet.commit('two');
  const rollback = a.core.rollback('base', { trigger: 'api', to: broken });
  await until(() => readPins(a.core.config, 'salt').has('base'));
  const beat = () => nats.bucket('leases', async (kv) => (await kv.get('alive.a')).revision);
  for (let beats = 0, last = await beat(); beats < 2; beats++) {
    last = await until(async () => (await beat()) > last && beat());
  }
  fleet.set('fail', ['a']);
  t.false((await rollback).ok);
  t.is(await decisionOn(nats), undefined);
  t.deepEqual([a.has(), b.has()], ['two', 'two']);
});

test('an unpin overrules a pin from a node whose clock is ahead', async (t) => {
  const { nats, fleet, a, b } = await twoNodes(t);
  await a.rollback();
  const decision = await until(() => decisionOn(nats));
  const at = '2999-01-01T00:00:00.000Z';
  const ahead = { ...decision, at, pin: { ...decision.pin, pinned_at: at } };
  await nats.bucket('pins', (kv) => kv.put(keyOf('salt', 'base'), JSON.stringify(ahead)));
  await until(() => [a, b].every(({ core }) => readPins(core.config, 'salt').get('base')?.pinned_at === at));
  await b.unpin();
  await fleet.converged([a, b], 'two');
  t.like(await decisionOn(nats), { at: '2999-01-01T00:00:00.001Z', pin: null });
});

test('a pin that names a remote which this node does not have deploys nothing from it', async (t) => {
  const { nats, a } = await twoNodes(t);
  const other = a.addRemote('other');
  const commit = other.commit('main', { 'states/top.sls': 'foreign' });
  const at = new Date().toISOString();
  const layers = [{ kind: 'source', name: 'other', remote: other.path, commit, root: '', mount: '' }];
  const pin = { branch: 'main', commit, layers, pinned_at: at };
  const decision = { target: 'salt', environment: 'base', pin, sources: [], node: 'x', at };
  await nats.bucket('pins', (kv) => kv.put(keyOf('salt', 'base'), JSON.stringify(decision)));
  await until(() => a.logs.some((line) => /follow.* the fleet on salt\/base/i.test(line)));
  await a.sync();
  t.is(a.has(), 'two');
});

test('malformed messages are logged and dropped, and the fleet goes on', async (t) => {
  const { nats, fleet, a, b } = await twoNodes(t);
  await a.rollback();
  await fleet.converged([a, b], 'one');
  const good = await decisionOn(nats);
  const dropped = () => b.logs.filter((line) => line.startsWith('Dropped')).length;
  const later = { ...good, at: '2999-01-01T00:00:00.000Z' };
  const messages = [
    ['hints', 'hint', 'not JSON'],
    ['hints', 'hint', JSON.stringify({ from: 'x', refs: ['--upload-pack=x'] })],
    ['nodes', 'x', JSON.stringify({ node: 'x', environments: 7 })],
    ['pins', 'x', JSON.stringify({ ...later, pin: null })],
    ['pins', keyOf('salt', '../x'), JSON.stringify({ ...later, environment: '../x' })],
    [
      'pins',
      keyOf('salt', 'dev'),
      JSON.stringify({ ...later, environment: 'dev', pin: { ...good.pin, commit: 'HEAD' } }),
    ],
  ];
  for (const [kind, key, text] of messages) await nats.bucket(kind, (kv) => kv.put(key, text));
  await until(async () => (await b.view()).nodes.length === 2 && dropped() >= messages.length);
  t.deepEqual([...readPins(b.core.config, 'salt').keys()], ['base']);

  await nats.bucket('pins', (kv) => kv.put(keyOf('salt', 'base'), '{'));
  await until(async () => (await decisionOn(nats)).at === good.at, 'the pin to be published again');
  await a.unpin();
  await fleet.converged([a, b], 'two');
});
