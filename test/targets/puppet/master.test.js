import { readlinkSync, writeFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import test from 'ava';
import { faultInEnvironmentConf } from '../../../dist/targets/puppet/environment-conf-fault.js';
import { naming } from '../../../dist/targets/puppet/naming.js';
import { git } from '../../support/remote.js';
import { actions, makeSite } from '../../support/site.js';
import { readable, unreadable } from './environment-conf-cases.js';

const puppetSite = (t, options) => makeSite(t, { type: 'puppet', ...options });
const manifest = { 'manifests/site.pp': '' };

test('each character that Puppet does not take becomes one _', (t) => {
  t.deepEqual(['feature/Fix-1.2', 'büro', 'a🙂'].map(naming.name), ['feature_Fix_1_2', 'b_ro', 'a_']);
});

test('branches become absolute links, and names that cannot compile are held', async (t) => {
  const site = puppetSite(t);
  site.remote.commit('production', manifest);
  for (const branch of ['feature/x', '123', 'true']) site.remote.branch(branch);
  const run = await site.sync();
  t.true(run.ok);
  t.deepEqual(site.environments(), ['feature_x', 'production']);
  for (const name of ['123', 'true']) t.regex(actions(run)[name], /^held/);
  t.true(isAbsolute(readlinkSync(join(site.dir, 'production'))));
});

for (const objectFormat of ['sha1', 'sha256']) {
  test(`config_version scripts find the commit of a ${objectFormat} repository`, async (t) => {
    const site = puppetSite(t, { remote: { objectFormat } });
    site.remote.commit('production', manifest);
    const commit = site.remote.commit('production', { a: '' }, { message: 'Say why' });
    await site.sync();
    const path = join(site.dir, 'production');
    t.is(git(path, ['rev-parse', 'HEAD']), commit);
    t.is(git('/', ['--git-dir', join(path, '.git'), 'log', '-1', '--format=%H %s']), `${commit} Say why`);
    const record = JSON.parse(site.read('production/.r10k-deploy.json'));
    t.like(record, { name: 'production', signature: commit, deploy_success: true });
    t.regex(record.finished_at, /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \+0000$/);
  });
}

test('the template gives environment.conf only to branches that have none', async (t) => {
  const site = puppetSite(t);
  site.remote.commit('production', { 'environment.conf': 'modulepath = mine\n' });
  site.remote.commit('a&b', manifest);
  await site.sync();
  t.regex(site.read('a_b/environment.conf'), /^modulepath = .*modules:\$basemodulepath$/m);

  const template = site.path('conf.hbs');
  writeFileSync(template, '# {{target}} {{environment.name}} {{environment.branch}} {{environment.path}}\n');
  site.configure({ template });
  await site.sync();
  t.is(site.read('a_b/environment.conf'), `# puppet a_b a&b ${site.dir}/a_b\n`);
  t.is(site.read('production/environment.conf'), 'modulepath = mine\n');
});

test('a broken template is a usage error before anything is touched', async (t) => {
  for (const text of ['{{#if}', '# {{environment.nmae}}', 'modulepath {{dir}}']) {
    const site = puppetSite(t, { target: ({ path }) => ({ template: path('conf.hbs') }) });
    writeFileSync(site.path('conf.hbs'), text);
    await t.throwsAsync(site.sync(), { code: 'template_failed', message: /conf\.hbs/ });
  }
});

test('an environment.conf is at fault exactly where Puppet would raise an error', (t) => {
  for (const text of readable) t.is(faultInEnvironmentConf(text), undefined, text);
  for (const [text, message] of unreadable) t.regex(faultInEnvironmentConf(text) ?? '', message, text);
});

test('a branch whose environment.conf is invalid does not go live, even behind a link', async (t) => {
  const site = puppetSite(t);
  site.remote.commit('production', manifest);
  site.remote.commit('plain', { 'environment.conf': '\nmodulepath site' });
  site.remote.commit('linked', { 'environment.conf': { link: 'a/../a/conf' }, 'a/conf': 'what' });
  site.remote.commit('folder', { 'environment.conf/a': '' });
  site.remote.commit('latin', { 'environment.conf': Buffer.from('# für', 'latin1') });
  const run = await site.sync();
  const failed = 'failed:environment_conf_invalid';
  t.deepEqual(actions(run), { production: 'created', plain: failed, linked: failed, folder: failed, latin: failed });
  t.regex(run.environments.find(({ name }) => name === 'plain').message, /line 2/);
});

test('control repositories never merge: the second to want a name is held', async (t) => {
  const site = puppetSite(t);
  const [team, rival] = ['team', 'rival'].map((name) => site.addRemote(name, { head: 'production' }));
  for (const [name, remote] of Object.entries({ first: site.remote, team, rival }))
    remote.commit('production', { [name]: '' });
  site.configure({
    sources: [{ remote: site.remote.path }, { remote: team.path, prefix: 'team' }, { remote: rival.path }],
  });
  const run = await site.sync();
  t.deepEqual(run.environments.map(({ name, action }) => `${name} ${action}`).sort(), [
    'production created',
    'production held',
    'team_production created',
  ]);
  t.true('first' in site.tree('production'));
  t.false('rival' in site.tree('production'));
});
