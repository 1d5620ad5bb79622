import { rmSync } from 'node:fs';
import test from 'ava';
import { startForge } from '../../support/puppet-forge.js';
import { actions } from '../../support/site.js';
import { moduleSite } from './site.js';

const version = (site, name, environment = 'production') =>
  JSON.parse(site.read(`${environment}/modules/${name}/metadata.json`)).version;

test('a release is downloaded once for all environments, and costs no network afterwards', async (t) => {
  const { site, forge, puppetfile } = await moduleSite(t);
  forge.publish('o-a', '1.0.0', { 'manifests/init.pp': 'class a {}' });
  puppetfile('production', "mod 'o/a', '1.0.0'");
  site.remote.branch('one');
  await site.sync();
  site.remote.branch('two');
  t.is((await site.cli('sync')).code, 0);
  t.is(site.read('two/modules/a/manifests/init.pp'), 'class a {}');

  rmSync(site.path('state/forge'), { recursive: true });
  t.true((await site.sync()).ok);
  t.deepEqual(forge.paths(), ['/v3/releases/o-a-1.0.0', '/v3/files/o-a-1.0.0.tar.gz']);
});

test(':latest moves in a resync, and a module with no version stays at its first', async (t) => {
  const { site, forge, puppetfile } = await moduleSite(t);
  const publish = (number) => ['o-latest', 'o-first', 'o-freed'].forEach((slug) => forge.publish(slug, number));
  const versions = () => ['latest', 'first', 'freed'].map((name) => version(site, name));
  publish('1.0.0');
  puppetfile('production', "mod 'o/latest', :latest", "mod 'o/first'", "mod 'o/freed', '1.0.0'");
  site.remote.branch('topic');
  await site.sync();
  t.is(forge.paths().filter((path) => path === '/v3/modules/o-latest').length, 1);

  publish('2.0.0');
  puppetfile('production', "mod 'o/latest', :latest", "mod 'o/first'", "mod 'o/freed', :latest");
  await site.push('production');
  t.deepEqual(versions(), ['1.0.0', '1.0.0', '2.0.0']);
  await site.sync();
  t.deepEqual(versions(), ['2.0.0', '1.0.0', '2.0.0']);
});

test('a Forge that is down fails the run, but holds up no push', async (t) => {
  const { site, forge, puppetfile } = await moduleSite(t);
  forge.publish('o-a', '1.0.0');
  puppetfile('production', "mod 'o/a', :latest");
  await site.sync();
  forge.intercept = (_, response) => response.writeHead(401).end();
  site.remote.commit('production', { new: '' });
  const run = await site.sync();
  t.deepEqual([run.ok, actions(run), version(site, 'a')], [false, { production: 'updated' }, '1.0.0']);
  t.regex(run.errors[0].message, /Puppetfile:1: module a: .*answered 401/);
});

test('a wrong checksum keeps the last good generation, and a rollback needs no Forge', async (t) => {
  const { site, forge, puppetfile } = await moduleSite(t);
  for (const number of ['1.0.0', '2.0.0', '3.0.0']) {
    forge.publish('o-a', number, {}, number === '3.0.0' ? { file_sha256: '0'.repeat(64) } : {});
    puppetfile('production', '', `mod 'o/a', '${number}'`);
    await site.sync();
  }
  const run = await site.sync();
  t.deepEqual([actions(run), version(site, 'a')], [{ production: 'failed:forge_checksum' }, '2.0.0']);
  t.regex(run.environments[0].message, /Puppetfile:2: module a: .* has the checksum/);
  forge.stop();
  t.true((await (await site.engine()).rollback('production', { trigger: 'cli' })).ok);
  t.is(version(site, 'a'), '1.0.0');
});

test("a Puppetfile's forge line counts only if the config allows it, and never gets the token", async (t) => {
  const { site, forge, puppetfile } = await moduleSite(t);
  const other = await startForge(t);
  forge.publish('o-a', '1.0.0', { from: 'config' });
  other.publish('o-a', '1.0.0', { from: 'Puppetfile' });
  puppetfile('production', `forge '${other.url}'`, "mod 'o/a', '1.0.0'");
  await site.sync();
  t.is(site.read('production/modules/a/from'), 'config');
  site.configure({ forge: { url: forge.url, token: 'not-for-others', allow_puppetfile_override: true } });
  await site.sync();
  t.is(site.read('production/modules/a/from'), 'Puppetfile');
  t.false(other.requests.some(({ authorization }) => authorization));
});

test("another node's pin gets its modules from this node's Forge", async (t) => {
  const { site, forge, puppetfile } = await moduleSite(t);
  const other = await startForge(t);
  for (const number of ['1.0.0', '2.0.0']) forge.publish('o-a', number);
  puppetfile('production', "mod 'o/a', '2.0.0'");
  await site.sync();
  const engine = await site.engine();
  const [{ branch, commit, layers }] = engine.history('production');
  const module = { ...layers[1], version: '1.0.0', detail: { ...layers[1].detail, forge: other.url } };
  await engine.adoptPin('puppet', 'production', { branch, commit, layers: [layers[0], module], pinned_at: '' }).done;
  t.deepEqual([version(site, 'a'), other.requests], ['1.0.0', []]);
});
