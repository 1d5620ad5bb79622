import test from 'ava';
import { startDaemon } from '../../support/daemon.js';
import { until } from '../../support/scratch.js';
import { makeStackSite, outcomes, sh } from '../../support/stacks.js';

const sync = (daemon) => daemon.post('/sync?wait=true');

/** network and data in a shared repository, app in its own. Each notes its inputs, and prints its outputs. */
function makeChain(t) {
  const stack = (site, name, keys) =>
    sh(`test ! -e broken && cat out && ${site.note('$GITROOTS_STACK $(cat $GITROOTS_INPUTS)')}`, {
      target: 'plain',
      path: name,
      outputs: ['cat', 'out'],
      on_push: true,
      ...keys,
    });
  const site = makeStackSite(
    t,
    (site) => ({
      app: stack(site, 'app', { target: 'apps', depends_on: 'data', groups: 'service' }),
      data: stack(site, 'data', { depends_on: 'network', groups: 'service' }),
      network: stack(site, 'network'),
    }),
    { files: { 'network/out': '"net-1"', 'data/out': '"dsn-1"' } },
  );
  const apps = site.addRemote('apps');
  apps.commit('main', { 'app/out': '"url-1"' });
  site.config.targets.apps = { type: 'plain', dir: site.path('apps'), sources: [{ remote: apps.path }] };
  return { site, apps };
}

test('three stacks in two repositories pass outputs along by push, alone and by group', async (t) => {
  const { site, apps } = makeChain(t);
  const daemon = await startDaemon(t, site);
  const answers = [];
  let seen = 0;
  const expect = async (...notes) => {
    seen += notes.length;
    await daemon.logged(/: applied$/, seen);
    t.deepEqual(site.notes().slice(seen - notes.length), notes);
  };
  await expect('network {}', 'data {"network":"net-1"}', 'app {"data":"dsn-1"}');

  site.remote.commit('main', { README: 'outside every path' });
  await sync(daemon);
  site.remote.commit('main', { 'network/out': '"net-2"' });
  await sync(daemon);
  await expect('network {}', 'data {"network":"net-2"}');

  site.remote.commit('main', { 'network/broken': '', 'data/out': '"dsn-2"' });
  await sync(daemon);
  await daemon.logged(/^data\/main waits until network\/main/);
  apps.commit('main', { 'app/more': '' });
  await sync(daemon);
  await daemon.logged(/^app\/main waits until network\/main/);
  t.regex((await daemon.get('/metrics')).text, /^gitroots_stacks_failed 1$/m);
  site.remote.commit('main', { 'network/broken': null });
  await sync(daemon);
  await expect('network {}', 'data {"network":"net-2"}', 'app {"data":"dsn-2"}');
  t.is(daemon.logs().filter(({ action }) => action === 'failed').length, 1, 'a failure is not repeated unasked');

  answers.push(await daemon.post('/apply?stack=app&wait=true'));
  t.deepEqual(outcomes(answers[0].body), ['app/main applied']);
  await expect('app {"data":"dsn-2"}');

  const accepted = await daemon.post('/apply', { group: 'service' });
  t.is(accepted.status, 202);
  await expect('data {"network":"net-2"}', 'app {"data":"dsn-2"}');
  answers.push(await until(() => daemon.get(`/apply/${accepted.body.id}`).then((got) => got.status === 200 && got)));
  t.deepEqual(outcomes(answers[1].body), ['data/main applied', 'app/main applied']);

  answers.push(await daemon.get('/status'), await daemon.get('/'));
  t.deepEqual(outcomes(answers[2].body), ['network/main applied', 'data/main applied', 'app/main applied']);
  t.notRegex(answers.map(({ text }) => text).join() + daemon.stderr(), /(net|dsn|url)-\d/);

  t.like((await daemon.get('/audit')).body, [{ actor: 'api.token', action: 'apply', details: '--group service' }]);
  t.is((await daemon.post('/apply?all', undefined, { token: null })).status, 401);
  t.like(await daemon.post('/apply?stack=nope'), { status: 400, body: { code: 'unknown_stack' } });
  t.is((await daemon.get('/apply/nope')).status, 404);
});

test('a long stack delays neither syncs nor other stacks, and what a kill cuts short is applied afterwards', async (t) => {
  const site = makeStackSite(
    t,
    ({ note, gate }) => ({
      long: sh(`${note('long $(cat v)')}; ${gate('open')}`, { path: 'long', on_push: true }),
      short: sh(note('short $(cat v)'), { path: 'short', on_push: true }),
      broken: sh('false'),
    }),
    { files: { 'long/v': '1', 'short/v': '1' } },
  );
  const notesOf = (name) => site.notes().filter((note) => note.startsWith(name));
  const first = await startDaemon(t, site);
  await until(() => notesOf('long').length === 1);
  await first.logged(/^short\/main: applied/);
  await first.stop('SIGKILL');

  const second = await startDaemon(t, site);
  await until(() => notesOf('long').length === 2);
  for (const v of ['2', '3']) {
    site.remote.commit('main', { 'long/v': v, 'short/v': v });
    t.is((await sync(second)).status, 200);
    await until(() => site.notes().includes(`short ${v}`));
  }
  site.open('open');
  await second.logged(/^long\/main: applied/, 2);
  t.deepEqual(notesOf('long'), ['long 1', 'long 1', 'long 3']);
  t.deepEqual(notesOf('short'), ['short 1', 'short 2', 'short 3']);
  t.like(await second.post('/apply', { stack: ['broken'], wait: true }), { status: 500, body: { ok: false } });
});
