import { readFileSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { actions, makeSite } from '../../support/site.js';

// Counts its runs, and copies each type where Puppet would put its result. test/masters has the real one.
const puppet = `echo >> "$0.runs"
[ "$1 $2 $4 $6" = 'generate types --environmentpath --environment' ] && cd "$5/$7" && mkdir .resource_types || exit 9
[ "$HOME" = "$5" ] || exit 8
! grep -r broken site/a/lib && cp site/a/lib/puppet/type/* .resource_types`;

test('types are generated when one changes, and at no other time', async (t) => {
  const site = makeSite(t, {
    type: 'puppet',
    target: ({ path }) => ({ generate_types: true, puppet_command: ['sh', path('puppet')] }),
  });
  writeFileSync(site.path('puppet'), puppet);
  const runs = () => readFileSync(site.path('puppet.runs')).length;
  const types = (name) => Object.entries(site.tree(name)).filter(([path]) => path.startsWith('.resource_types/'));
  const type = (name) => `site/a/lib/puppet/type/${name}`;

  site.remote.commit('production', { [type('one')]: '1', '.resource_types/committed': '' });
  site.remote.branch('same');
  await site.sync();
  site.remote.commit('production', { 'site/a/manifests/init.pp': '', 'site/a/lib/facter/a.rb': '' });
  await site.sync();
  t.deepEqual([runs(), types('production'), types('same')], [1, ...Array(2).fill([['.resource_types/one', '1']])]);

  site.remote.commit('production', { [type('one')]: null, [type('two')]: '2' });
  await site.sync();
  t.deepEqual([runs(), types('production')], [2, [['.resource_types/two', '2']]]);

  site.remote.commit('production', { [type('two')]: 'broken' });
  const run = await site.sync();
  t.is(actions(run).production, 'failed:generate_types_failed');
  t.regex(run.errors[0].message, /two:broken/);
  t.deepEqual(types('production'), [['.resource_types/two', '2']]);
});
