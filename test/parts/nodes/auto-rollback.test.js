import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import test from 'ava';
import { listener } from '../../support/listener.js';
import { makeSite } from '../../support/site.js';
import { startNodes } from './support.js';

async function start(t, { top } = {}) {
  const site = makeSite(t, { target: { auto_rollback: { failed: 2, within: '10m' } }, top });
  const commit = (text, branch = 'main') => site.remote.commit(branch, { 'states/a.sls': text });
  const deploy = async (...what) => [commit(...what), await site.sync()][0];
  const good = commit('good');
  return { site, good, deploy, nodes: await startNodes(t, site) };
}

/** A rollback is in the audit trail before any file is touched. */
const rollbacksOf = (nodes) => setImmediate().then(nodes.rollbacks);

test.serial('it rolls back once to what the nodes were fine on, pins, and tells chat, forge and trail', async (t) => {
  const [chat, forge] = [await listener(t, () => 200), await listener(t, () => 201)];
  const commit_status = { forge: 'gitlab', url: forge.url, remote_host: 'forge.test', token: 'forge-token' };
  const { site, good, deploy, nodes } = await start(t, {
    top: { report: { name: 'm1', chat: { url: chat.url }, commit_status } },
  });
  // git reads the remotes on this host from the disk.
  const rewrite = { GIT_CONFIG_KEY_0: `url.${site.root}/.insteadOf`, GIT_CONFIG_VALUE_0: 'git@forge.test:ops/' };
  Object.assign(process.env, { GIT_CONFIG_COUNT: '1', ...rewrite });
  site.configure({ sources: [{ remote: 'git@forge.test:ops/remote.git' }] });
  await nodes.report('a b c flaky', 'ok');
  await nodes.report('flaky', 'failed');
  await nodes.report('moved', 'ok', { environment: 'other' });
  await deploy('bad, and run by no node');
  const bad = await deploy('still bad');

  await nodes.report('flaky', 'ok');
  await nodes.report('a a flaky flaky new new moved', 'failed');
  await nodes.report('c', 'failed', { version: good });
  t.deepEqual(await rollbacksOf(nodes), []);
  const done = once(nodes.engine.events, 'autoRollback');
  await nodes.report('b a b', 'cached', { version: good, detail: 'hunter2' });
  await done;
  await nodes.stop();
  const reason = `2 nodes that were fine failed on ${bad.slice(0, 7)}.`;
  t.like(nodes.rollbacks(), { length: 1, 0: { actor: 'auto_rollback', environment: 'base', reason } });
  t.like((await site.sync()).environments, [{ code: 'pinned' }]);
  t.is(site.read('base/states/a.sls'), 'good');
  const pinned = `was rolled back to \`${good.slice(0, 8)}\`, and is pinned until \`gitroots unpin base\``;
  t.like(chat.requests, { length: 1, 0: { body: { text: `:rewind: \`salt/base\` on \`m1\` ${pinned}. ${reason}` } } });
  const statuses = forge.requests.filter(({ path }) => path.endsWith(bad)).map(({ body }) => body);
  t.like(statuses, [
    { state: 'success', name: 'gitroots/m1/salt/base' },
    { state: 'failed', name: 'gitroots/m1/salt/base', description: `Rolled back: ${reason}` },
  ]);

  const restarted = await startNodes(t, site);
  await restarted.report('a b', 'failed', { version: bad });
  await restarted.engine.unpin('base', { trigger: 'api' });
  await restarted.report('a b', 'failed');
  t.is((await rollbacksOf(restarted)).length, 1);
  t.is(site.read('base/states/a.sls'), 'still bad');
});

test.serial('it counts across a restart, but not late, on a side branch, or when it is off', async (t) => {
  const { site, deploy, nodes } = await start(t);
  await deploy('good', 'side');
  await nodes.report('c d', 'ok', { environment: 'side' });
  await nodes.report('a b', 'ok');
  await deploy('bad', 'side');
  await deploy('bad');
  await nodes.report('c d', 'failed', { environment: 'side' });
  for (const auto_rollback of [undefined, { failed: 2, within: '1ms' }]) {
    site.configure({ auto_rollback });
    await site.engine();
    await nodes.report('a b', 'failed');
  }
  t.deepEqual(await rollbacksOf(nodes), []);
  await nodes.stop();

  site.configure({ auto_rollback: { failed: 2, within: '10m' } });
  const restarted = await startNodes(t, site);
  const done = once(restarted.engine.events, 'autoRollback');
  await restarted.report('b', 'failed');
  await done;
  t.is(site.read('base/states/a.sls'), 'good');
});
