import { existsSync, mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { gitroots, makeSite } from '../support/site.js';

const rollback = { actor: 'ana', action: 'rollback', trigger: 'cli' };
const push = { actor: 'bo', action: 'sync', trigger: 'webhook' };

test('requests that share a run each have their entry, and history names the pusher', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { file: 'one' });
  await site.sync();
  const engine = await site.engine();
  const names = ['ana', 'bo', 'cy'];
  for (const name of names) site.remote.branch(name);
  const tickets = names.map((name) =>
    engine.request({ trigger: 'webhook', refs: [`refs/heads/${name}`], by: { name } }),
  );
  await Promise.all(tickets.map(({ done }) => done));
  t.is(tickets[1].id, tickets[2].id);
  t.deepEqual(
    engine.audit.read().map(({ actor, run }) => [actor, run]),
    names.map((name, at) => [name, tickets[at].id]).reverse(),
  );
  t.deepEqual(
    names.map((name) => engine.history(name)[0].actor),
    names,
  );

  await t.throwsAsync(engine.rollback('main', { trigger: 'cli', by: { name: 'di' } }));
  t.like(engine.audit.read(), [{ actor: 'di', action: 'rollback', environment: 'main', refused: 'no_previous' }]);
});

test('the trail keeps a year, and a flood of syncs pushes out only syncs', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  const { audit } = await site.engine();
  const folder = site.path('state/audit');
  mkdirSync(folder, { recursive: true });
  const plant = (kind, daysAgo, text) => {
    const time = new Date(Date.now() - daysAgo * 86_400_000);
    const file = `${folder}/${kind}.${time.getTime()}.jsonl`;
    writeFileSync(file, text ?? JSON.stringify({ ...rollback, time, reason: `${daysAgo} days ago` }));
    utimesSync(file, time, time);
  };
  plant('changes', 400);
  plant('changes', 360);
  for (let day = 1; day <= 16; day++) plant('syncs', day, '{"cut off'.padEnd(2 ** 20));
  audit.record(rollback);
  audit.record(push);
  t.deepEqual(
    audit
      .read()
      .filter(({ action }) => action === 'rollback')
      .map(({ reason }) => reason),
    [null, '360 days ago'],
  );
  const syncs = readdirSync(folder).filter((name) => name.startsWith('syncs'));
  t.true(syncs.reduce((sum, name) => sum + statSync(`${folder}/${name}`).size, 0) < 16 * 2 ** 20);
});

test('a trail that cannot be written stops nothing, and says so', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  site.remote.commit('main', { file: 'one' });
  await site.sync();
  writeFileSync(site.path('state/audit'), '');
  const codes = [];
  (await site.engine()).events.on('trouble', ({ code }) => codes.push(code));
  t.true((await site.sync({ by: { name: 'ana' } })).ok);
  t.deepEqual(codes, ['audit_failed']);
});

test('a refusal before the first run makes no state_dir', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  await t.throwsAsync(site.sync({ target: 'typo', by: { name: 'ana' } }), { code: 'unknown_target' });
  t.false(existsSync(site.path('state')));
});

test('the commands name the user behind sudo, and sync --strict fails for what is held', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  for (const branch of ['main', 'dev']) site.remote.commit(branch, { file: 'one' });
  await site.sync();
  const sudo = (...args) => gitroots(['--config', site.file, ...args], { env: { SUDO_USER: 'carla' } });
  t.like(await sudo('freeze', 'main', '--reason', 'disk swap'), {
    code: 0,
    stdout: 'plain/main is frozen by carla until "gitroots thaw": disk swap\n',
  });
  site.remote.commit('main', { file: 'two' });
  t.is((await sudo('sync', '--strict')).code, 1);
  t.is((await sudo('sync', '--strict', '--branch', 'dev')).code, 0);
  t.like(JSON.parse((await sudo('audit', 'main', '--json')).stdout), [
    { actor: 'carla', action: 'freeze', target: 'plain', environment: 'main', reason: 'disk swap' },
  ]);
});
