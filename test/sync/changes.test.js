import test from 'ava';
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
