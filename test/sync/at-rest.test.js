import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import test from 'ava';
import { archiveOf, startForge } from '../support/puppet-forge.js';
import { until } from '../support/scratch.js';
import { actions, makeSite } from '../support/site.js';

const madeNoPlan = (run) => !('plan' in run.steps);

/** One engine with one config throughout, as in a daemon. */
async function resyncsOf(site) {
  const engine = await site.engine();
  const resync = (hint) => engine.request({ trigger: 'schedule', ...hint }).done;
  const rest = () => until(async () => madeNoPlan(await resync()), 'a resync that makes no plan');
  return { resync, rest };
}

async function siteAtRest(t) {
  const site = makeSite(t);
  for (const text of ['1', '2']) {
    for (const branch of ['main', 'dev']) site.remote.commit(branch, { 'states/a': text });
    await site.sync();
  }
  const { resync, rest } = await resyncsOf(site);
  await rest();
  return { site, resync, rest };
}

test('a resync that finds all as the last one did gives its result again', async (t) => {
  const { site, resync } = await siteAtRest(t);
  const [short, whole] = [await resync(), await site.sync()];
  t.deepEqual([short, whole].map(madeNoPlan), [true, false]);
  t.like(short, { ok: true, full: true, environments: whole.environments, warnings: [] });
});

const remove = (path) => (site) => rmSync(site.path(path), { recursive: true });
for (const [what, change, dev, text] of [
  ['a push', (site) => site.remote.commit('dev', { 'states/a': '3' }), 'updated', '3'],
  ['a deleted branch', (site) => site.remote.remove('dev'), 'removed'],
  ['a deleted link', remove('environments/dev'), undefined, '2'],
  ['a deleted store', remove('environments/.gitroots'), undefined, '2'],
  ['a deleted state_dir', remove('state'), 'unchanged', '2'],
  ['a remote that is gone', remove('remote.git'), 'unchanged', '2'],
  ['an edited config file', (site) => appendFileSync(site.path('roots.conf'), '# edited\n'), 'unchanged', '2'],
  ['a rollback by another process', (site) => site.cli('rollback', 'dev'), 'held:pinned', '1'],
]) {
  test(`a resync after a rest sees ${what}`, async (t) => {
    const { site, resync } = await siteAtRest(t);
    await change(site);
    const run = await resync();
    t.false(madeNoPlan(run));
    if (dev) t.is(actions(run).dev, dev);
    t.is(site.environments().includes('dev') ? site.read('dev/states/a') : undefined, text);
    t.notRegex(readFileSync(site.path('roots.conf'), 'utf8'), /edited/);
  });
}

test('a resync that is asked for more than that makes its plan', async (t) => {
  const { resync } = await siteAtRest(t);
  for (const hint of [{ dryRun: true }, { adopt: true }, { forcePrune: true }, { branch: 'dev' }])
    t.false(madeNoPlan(await resync(hint)), JSON.stringify(hint));
});

test('pinned modules let a target rest, but not one that follows a branch or the Forge', async (t) => {
  const forge = await startForge(t);
  const release = (version) => forge.publish('o-f', version, archiveOf({ 'f/metadata.json': '{}', 'f/a': version }));
  const site = makeSite(t, { type: 'puppet', target: { forge: { url: forge.url } } });
  const module = site.addRemote('m');
  module.commit('main', { a: 'first' });
  module.tag('v1');
  release('1.0.0');
  const { resync, rest } = await resyncsOf(site);
  const use = (ref, version) =>
    site.remote.commit('production', { Puppetfile: `mod 'm', git: '${module.path}', ${ref}\nmod 'o-f', ${version}\n` });
  const idle = async () => {
    for (let n = 0; n < 8; n++) t.false(madeNoPlan(await resync()));
  };

  use("tag: 'v1'", "'1.0.0'");
  await rest();
  use("branch: 'main'", "'1.0.0'");
  await idle();
  module.commit('main', { a: 'second' });
  await resync();
  t.is(site.read('production/modules/m/a'), 'second');

  use("tag: 'v1'", ':latest');
  await idle();
  release('2.0.0');
  await resync();
  t.is(site.read('production/modules/f/a'), '2.0.0');
});
