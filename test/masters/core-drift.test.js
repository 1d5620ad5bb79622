import * as fs from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { readStatus } from '../../dist/engine/status.js';
import { timeToCopy } from '../../dist/store/mtimes.js';
import { readTree } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

const files = {
  'states/a': 'aaa',
  'states/b': 'bbb',
  ...Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`many/${n}`, `${n}`])),
};

async function drifting(t, target) {
  const site = makeSite(t, { target });
  site.remote.commit('main', files);
  for (const name of ['one', 'two']) site.remote.branch(name);
  await site.sync({ trigger: 'startup' });
  const engine = await site.engine();
  const verify = (depth, repair) => engine.verify({ trigger: 'drift', depth, repair }).done;
  const found = (run) =>
    run.drift
      .map(({ path, kind }) => `${kind} ${path.replace(`${site.dir}/`, '').replace(`${site.root}/`, '')}`)
      .sort();
  return { site, verify, found, at: (path) => join(site.dir, path) };
}

test('an edit in place is found and repaired wherever it is shared, never reaches base, and is kept', async (t) => {
  const { site, verify, found, at } = await drifting(t);
  fs.writeFileSync(at('one/states/a'), 'by hand');
  t.is(site.read('base/states/a'), 'aaa');
  const run = await verify('stat', false);
  t.deepEqual([run.ok, found(run)], [false, ['modified one/states/a', 'modified two/states/a']]);

  const repaired = await verify('stat', true);
  t.like(repaired, { ok: true, drift: [{ repaired: true }, { repaired: true }], restarted: [] });
  t.is(fs.readFileSync(repaired.drift[0].kept, 'utf8'), 'by hand');
  t.deepEqual([site.tree('one'), site.tree('two'), (await verify('content', false)).drift], [files, files, []]);
});

test('added, removed and chmod-ed files are drift too', async (t) => {
  const { site, verify, found, at } = await drifting(t);
  fs.mkdirSync(at('base/extra'));
  fs.writeFileSync(at('base/extra/note'), 'mine');
  fs.rmSync(at('base/many'), { recursive: true });
  fs.chmodSync(at('base/states/b'), 0o600);
  const run = await verify('stat', true);
  t.deepEqual(found(run), ['added base/extra', 'missing base/many', 'modified base/states/b']);
  t.deepEqual(readTree(run.drift.find(({ kind }) => kind === 'added').kept), { note: 'mine' });
  t.deepEqual([site.tree('base'), fs.statSync(at('base/states/b')).mode & 0o777], [files, 0o644]);
});

test('copies have the mtimes of their content, so a sweep finds no edit in them', async (t) => {
  const site = makeSite(t, { type: 'plain', target: { link: 'copy' } });
  site.remote.commit('main', Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`file${n}`, `${n}`])));
  await site.sync();
  t.deepEqual((await (await site.engine()).verify({ trigger: 'cli', depth: 'stat', repair: false }).done).drift, []);
});

test('an edit that keeps size and mtime is found by reading the content', async (t) => {
  const { site, verify, found, at } = await drifting(t);
  const time = timeToCopy(at('base/states/a'));
  fs.writeFileSync(at('base/states/a'), 'xxx');
  fs.utimesSync(at('base/states/a'), time, time);
  t.deepEqual(found(await verify('stat', false)), []);
  t.deepEqual(found(await verify('content', true)), ['modified base/states/a']);
  t.is(site.read('base/states/a'), 'aaa');
});

test('a link that is removed, pointed elsewhere or pointed back, and an edited config file, are repaired', async (t) => {
  const { site, verify, found, at } = await drifting(t);
  const [config, old] = [fs.readFileSync(site.path('roots.conf'), 'utf8'), fs.readlinkSync(at('base'))];
  site.remote.commit('main', { 'states/a': 'new' });
  await site.sync();
  for (const name of ['base', 'one', 'two']) fs.rmSync(at(name));
  fs.symlinkSync(old, at('base'));
  fs.symlinkSync(site.root, at('two'));
  fs.writeFileSync(site.path('roots.conf'), 'by hand');

  const run = await verify('links', true);
  t.deepEqual(found(run), ['missing one', 'modified base', 'modified roots.conf', 'modified two']);
  t.true(run.ok && run.drift.every(({ repaired }) => repaired));
  t.deepEqual([site.read('base/states/a'), site.tree('one'), site.tree('two')], ['new', files, files]);
  t.is(fs.readFileSync(site.path('roots.conf'), 'utf8'), config);
  t.is(fs.readFileSync(run.drift.at(-1).kept, 'utf8'), 'by hand');
});

test('a repair brings back what was live, not a commit that has failed its checks', async (t) => {
  const { site, verify, at } = await drifting(t, { validate: [['test', '!', '-e', 'bad']] });
  site.remote.commit('one', { bad: '' });
  await site.push('one');
  fs.rmSync(at('one'));
  t.true((await verify('links', true)).ok);
  t.deepEqual(site.tree('one'), files);
});

test('a sweep rebuilds a deleted .gitroots', async (t) => {
  const { site, verify, at } = await drifting(t);
  fs.rmSync(at('.gitroots'), { recursive: true });
  t.like(await verify('links', true), { ok: true, restarted: [] });
  for (const name of ['base', 'one', 'two']) t.deepEqual(site.tree(name), files);
});

for (const [how, push] of [
  ['from a spare', (site) => site.push('one')],
  ['from nothing', (site) => site.cli('sync')],
]) {
  test(`an edited file does not get into a new generation that is built ${how}`, async (t) => {
    const { site, at } = await drifting(t);
    fs.writeFileSync(at('one/states/a'), 'by hand');
    site.remote.commit('one', { 'states/b': 'new' });
    await push(site);
    t.deepEqual([site.tree('one'), site.tree('two')], [{ ...files, 'states/b': 'new' }, files]);
    t.true(Object.values(readTree(at('.gitroots/edited'))).includes('by hand'));
  });
}

test('edits in a tree that a push replaces or removes before any sweep are reported and kept', async (t) => {
  const { site, found, at } = await drifting(t, { keep: 0, grace: 0, validate: [['test', '!', '-e', 'bad']] });
  const kept = (run) => run.drift.map((one) => fs.readFileSync(one.kept, 'utf8'));
  site.remote.commit('main', { bad: '' });
  await site.push('main');
  fs.writeFileSync(at('base/states/a'), 'by hand');
  fs.writeFileSync(at('base/states/new'), 'added');
  site.remote.commit('main', { 'states/a': 'pushed', bad: null });
  const run = await site.push('main');
  t.deepEqual(
    [found(run), kept(run)],
    [
      ['added base/states/new', 'modified base/states/a'],
      ['by hand', 'added'],
    ],
  );
  t.like(run, { ok: true, warnings: [{ code: 'drift_repaired', environment: 'base' }] });
  t.like(readStatus((await site.engine()).config).environments[0], { name: 'base', state: 'live' });

  fs.writeFileSync(at('two/note'), 'mine');
  site.remote.remove('two');
  t.deepEqual(kept(await site.push('two')), ['mine']);
  t.deepEqual([(await site.sync()).drift, fs.readdirSync(at('.gitroots/generations')).length], [[], 2 * 2]);
});

test('if a run is killed after its switch, the next keeps the edits in the replaced tree', async (t) => {
  const { site, found, at } = await drifting(t, { keep: 0, grace: 0 });
  fs.writeFileSync(at('one/note'), 'mine');
  site.remote.commit('one', { 'states/a': 'pushed' });
  site.configure({ after: [['sh', '-c', 'kill -9 $PPID']] });
  t.is((await site.cli('sync')).code, 'SIGKILL');
  site.configure({ after: undefined });
  await (await site.engine()).tidy();
  t.deepEqual(found(await site.sync()), ['added one/note']);
});

test('a run lists the first of much drift, and counts the rest', async (t) => {
  const { verify, at } = await drifting(t);
  for (const name of ['base', 'one']) for (const path of Object.keys(files)) fs.chmodSync(at(`${name}/${path}`), 0o664);
  fs.writeFileSync(at('two/states/b'), 'by hand');
  const run = await verify('stat', true);
  t.deepEqual(
    run.drift.flatMap(({ unlisted }) => unlisted ?? []),
    [62 - 38, 61],
  );
  t.is(run.drift.length, 101);
  t.regex(run.warnings.at(-1).message, /two\/states\/b was modified by hand, and 61 more\. It is repaired; the edited/);
  t.deepEqual((await verify('stat', false)).drift, []);
});
