import { rmSync } from 'node:fs';
import test from 'ava';
import { diff as compare } from '../../dist/engine/diff/index.js';
import { describeMove } from '../../dist/plan/moved.js';
import { makeSite } from '../support/site.js';
import { moduleSite } from '../targets/puppet/site.js';

const lines = (run) => run.environments.flatMap(({ moved = [] }) => moved.map(describeMove));

/** States and pillar come from a remote each. */
async function twoSources(t) {
  const site = makeSite(t);
  const pillar = site.addRemote('pillar');
  site.configure({ sources: [{ remote: site.remote.path }, { remote: pillar.path, name: 'pillar', mount: 'pillar' }] });
  const first = { states: site.remote.commit('main', { 'states/a.sls': 'one\n' }) };
  first.pillar = pillar.commit('main', { 'keys.sls': 'old\n' });
  await site.sync();
  return { site, pillar, first };
}

test('a module that moves by itself is named in the dry run, the run and the history', async (t) => {
  const { site, forge, puppetfile } = await moduleSite(t);
  for (const name of ['o-inifile', 'o-stays']) forge.publish(name, '5.4.0');
  puppetfile('production', "mod 'o/inifile', :latest", "mod 'o/stays', :latest");
  await site.sync();
  forge.publish('o-inifile', '6.0.0');
  t.deepEqual(lines(await site.sync({ dryRun: true })), ['inifile 5.4.0 → 6.0.0']);
  t.deepEqual(lines(await site.sync()), ['inifile 5.4.0 → 6.0.0']);
  t.deepEqual(lines(await site.sync()), []);
  t.regex(
    (await site.cli('history', 'production')).stdout,
    /\n.* updated .*\n {2}inifile 5.4.0 → 6.0.0\n.* created .*\n$/,
  );
});

test('a push to a second source is told by its own commit, whether it goes live or fails', async (t) => {
  const { site, pillar, first } = await twoSources(t);
  const line = (from, to, rest) => `pillar ${from.slice(0, 8)} → ${to.slice(0, 8)} ${rest}`;
  const good = pillar.commit('main', { 'keys.sls': 'new' }, { message: 'Rotate the keys', author: 'Ops' });
  t.true((await site.cli('sync')).stdout.includes(`\n  ${line(first.pillar, good, 'Rotate the keys (Ops)')}\n`));

  site.configure({ validate: [['false']] });
  const bad = pillar.commit('main', { 'keys.sls': 'bad' }, { message: 'Break them' });
  t.deepEqual(lines(await site.sync()), [line(good, bad, 'Break them (Tester)')]);
});

test('diff compares the previous generation with the live one, with no remote and no mirror', async (t) => {
  const { site, pillar, first } = await twoSources(t);
  const commits = [
    site.remote.commit('main', { 'states/a.sls': 'two\n', 'states/b': Buffer.of(0) }, { message: 'Second' }),
    site.remote.commit('main', { 'states/c': { link: 'a.sls' } }, { message: 'Third', author: 'Ops' }),
    pillar.commit('main', { 'keys.sls': null, 'new.sls': '' }),
  ];
  await site.sync();
  for (const { path } of [site.remote, pillar]) rmSync(path, { recursive: true });
  const engine = await site.engine();
  const diff = await compare(engine.config, 'base', {});
  t.like(diff, { from: { commit: first.states }, to: { commit: commits[1] }, commits_complete: true });
  t.deepEqual(diff.commits, [
    { commit: commits[1], subject: 'Third', author: 'Ops', source: 'remote', change: 'added' },
    { commit: commits[0], subject: 'Second', author: 'Tester', source: 'remote', change: 'added' },
    { commit: commits[2], subject: 'Change', author: 'Tester', source: 'pillar', change: 'added' },
  ]);
  t.like(diff.layers, [{ name: 'remote' }, { name: 'pillar', from: first.pillar, to: commits[2] }]);
  const files = [
    { path: 'pillar/keys.sls', change: 'removed' },
    { path: 'pillar/new.sls', change: 'added' },
    { path: 'states/a.sls', change: 'modified' },
    { path: 'states/b', change: 'added' },
    { path: 'states/c', change: 'added' },
  ];
  t.deepEqual(diff.files, files);

  await engine.rollback('base', { trigger: 'cli' });
  const back = await compare(engine.config, 'base', { from: diff.to.generation });
  t.deepEqual(new Set(back.commits.map(({ change }) => change)), new Set(['removed']));

  rmSync(site.path('state/mirrors'), { recursive: true });
  const { stdout, code } = await site.cli('diff', 'base', '--to', commits[1].slice(0, 8), '--patch');
  t.is(code, 0);
  t.regex(stdout, /Not all commits are listed/);
  t.true(stdout.includes('--- a/states/a.sls\n+++ b/states/a.sls\n@@ -1,1 +1,1 @@\n-one\n+two\n'));
  t.regex(stdout, /states\/b is binary/);
});

test('diff takes another environment, or a commit that was never live, and lists modules by version', async (t) => {
  const { site, forge, puppetfile } = await moduleSite(t);
  for (const version of ['1.0.0', '2.0.0']) forge.publish('o-a', version);
  const never = puppetfile('production', "mod 'o/a', '2.0.0'");
  puppetfile('production', "mod 'o/a', '1.0.0'");
  site.remote.branch('same');
  await site.sync();
  const engine = await site.engine();
  t.like(await compare(engine.config, 'production', { to: 'same' }), {
    to: { environment: 'same' },
    files: { length: 0 },
  });

  const diff = await compare(engine.config, 'production', { to: never, patch: true });
  t.like(diff, { to: { generation: null }, layers: [{ to: never }, { name: 'a', from: '1.0.0', to: '2.0.0' }] });
  t.deepEqual(
    diff.files.map(({ path }) => path),
    ['Puppetfile', 'modules/a/metadata.json'],
  );
  t.regex(diff.files[0].patch, /^\+mod 'o\/a', '2.0.0'$/m);
  await t.throwsAsync(compare(engine.config, 'production', {}), { code: 'no_previous' });
  await t.throwsAsync(compare(engine.config, 'production', { from: '--typo' }), { code: 'unknown_commit' });
});
