import { spawnSync } from 'node:child_process';
import test from 'ava';
import { writeFiles } from '../../support/scratch.js';
import { makeSite } from '../../support/site.js';

async function withCommands(site) {
  const { stdout } = await site.cli('static-catalogs', site.path('bin'));
  const [id, content] = ['id', 'content'].map((name) =>
    JSON.parse(new RegExp(`code-${name}-command: (.*)`).exec(stdout)[1]),
  );
  const run = (program, args) => spawnSync(program, args, { encoding: 'utf8' });
  return { codeId: (...args) => run(id, args).stdout.trim(), content: (...args) => run(content, args) };
}

const file = 'modules/a/files/a b';

test("a code_id keeps giving its own commit's files, here and on another server", async (t) => {
  const site = makeSite(t, { type: 'puppet', target: ({ path }) => ({ dir: path("it's $& here") }) });
  const twin = makeSite(t, { type: 'puppet', target: { sources: [{ remote: site.remote.path }] } });
  const [here, there] = await Promise.all([site, twin].map(withCommands));
  site.remote.commit('production', { [file]: 'old' }, { message: '"fingerprint": "0"' });
  await Promise.all([site.sync(), twin.sync()]);
  const old = here.codeId('production');
  t.regex(old, /^[\w-]+$/);

  site.remote.commit('production', { [file]: 'new' });
  await site.sync();
  t.is(here.content('production', old, file).stdout, 'old');
  t.is(here.content('production', here.codeId('production'), file).stdout, 'new');
  t.is(there.content('production', old, file).stdout, 'old');
  t.regex(there.content('production', here.codeId('production'), file).stderr, /no longer on this server/);
});

test('nothing outside the environment is served, and one that gitroots does not manage still works', async (t) => {
  const site = makeSite(t, { type: 'puppet', target: { symlinks: 'keep' } });
  const { codeId, content } = await withCommands(site);
  site.remote.commit('production', { [file]: 'text', out: { link: site.file } });
  await site.sync();
  writeFiles(site.dir, { 'by_hand/file': 'by hand' });
  t.is(content('by_hand', codeId('by_hand'), 'file').stdout, 'by hand');

  const id = codeId('production');
  for (const args of [
    ['production', id, 'out'],
    ['production', id, '../../../../gitroots.yaml'],
    ['production', id, 'missing'],
    ['production', '../../.._0', 'gitroots.yaml'],
    ['production', '', 'production/out'],
    ['..', 'unversioned', 'gitroots.yaml'],
  ])
    t.like(content(...args), { status: 1, stdout: '' }, args.join(' '));
});
