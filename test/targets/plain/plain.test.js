import { readFileSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { actions, makeSite } from '../../support/site.js';

function makePlainSite(t, template) {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { file: 'text' });
  if (template === undefined) return site;
  writeFileSync(site.path('list.hbs'), template);
  site.configure({ template: 'list.hbs', config_file: 'list.txt' });
  return site;
}

test('each branch gets a directory, and nothing is restarted without a file to render', async (t) => {
  const site = makePlainSite(t);
  site.remote.branch('feature/x-1');
  t.deepEqual(actions(await site.sync()), { main: 'created', 'feature_x-1': 'created' });
  t.deepEqual(site.tree('feature_x-1'), { file: 'text' });
  t.is(site.restarts(), 0);
});

test('the rendered file lists the environments, the default one first', async (t) => {
  const site = makePlainSite(t, '{{target}}:{{#each environments}} {{branch}}={{path}}{{/each}}');
  site.remote.branch('a/b');
  await site.sync();
  t.is(readFileSync(site.path('list.txt'), 'utf8'), `plain: main=${site.dir}/main a/b=${site.dir}/a_b`);
  t.is(site.restarts(), 1);
});

test('a broken template, or a file without one, is refused before anything is touched', async (t) => {
  const site = makePlainSite(t, '{{#each environments}}{{states}}{{/each}}');
  await t.throwsAsync(site.sync(), { code: 'template_failed', message: /"states" not defined/ });
  site.configure({ template: undefined });
  await t.throwsAsync(site.sync(), { code: 'config_invalid', message: /config_file needs a template/ });
  t.deepEqual(site.environments(), []);
});
