import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { saltReporter } from '../../dist/targets/salt/takeover/reporter.js';
import { startDaemon } from '../support/daemon.js';
import { freePort, until, writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';
import { makeSalt } from './support/salt.js';

for (const [release, backend, apply] of [
  ['salt', true, 'gitroots.apply'],
  ['salt-3006', false, 'state.apply'],
]) {
  test.serial(`${release}, ${apply}: a good commit and a bad one show, and the good one comes back`, async (t) => {
    const site = makeSite(t);
    const salt = await makeSalt(site.path('salt'), { release });
    t.teardown(() => salt.stop());
    const listen = `127.0.0.1:${await freePort()}`;
    const api = { token: 'an-admin', tokens: [{ name: 'reports', role: 'report', token: 'a-reporter' }] };
    site.configure({ ...salt.target, backend, auto_rollback: { failed: 1, within: '10m' } }, { listen, api });
    const { files, token } = saltReporter(salt.target, `http://${listen}`);
    writeFiles('/', { ...Object.fromEntries(files), [token.path]: 'a-reporter' });
    const commit = (text) => site.remote.commit('main', { 'states/top.sls': "base: {'*': [a]}", 'states/a.sls': text });
    const deploy = async (text) => [commit(text), await daemon.post('/sync?wait')][0];
    const good = commit(`${site.path('out')}: {file.managed: [contents: good]}`);
    const daemon = await startDaemon(t, site);
    await salt.start();
    const job = salt.client();
    await job('saltutil.sync_modules');

    let time;
    /** Waits for the next report. */
    async function reported() {
      const nodes = await until(async () => {
        const { nodes } = (await daemon.get('/nodes')).body;
        return nodes[0].time !== time && nodes;
      }).catch(() => t.fail(salt.log()));
      time = nodes[0].time;
      t.is(nodes.length, 1);
      return nodes[0];
    }
    const fine = { name: 'minion', environment: 'base', commit: good, status: 'ok', current: true, inferred: !backend };
    await job(apply);
    t.like(await reported(), fine);

    const bad = await deploy("hunter2: {test.fail_without_changes: [name: 'it broke']}");
    // None of these counts. If one did, the next run would have the good commit.
    await job(apply, [], { test: true });
    await job(apply, ['a']);
    const claim = { id: 'other', jid: '1', cmd: '_return', fun: apply, return: ['It failed.'] };
    await job('event.send', ['salt/job/1/ret/other', claim]);
    t.is((await daemon.get('/nodes')).body.nodes[0].time, time);
    await job(apply);
    const failure = { commit: bad, status: 'failed', reason: '1 of its resources or states failed.' };
    t.like(await reported(), { ...failure, detail: 'hunter2: Failure!' });
    await daemon.logged(/^base rolled back$/);
    t.regex((await site.cli('nodes')).stdout, new RegExp(`^minion +salt/base +${bad.slice(0, 7)}.* failed +no`, 'm'));
    await salt.call(apply);
    t.like(await reported(), fine);

    const broken = commit('{{ missing }}');
    await daemon.post('/unpin/base');
    await job('schedule.add', ['run'], { function: apply, seconds: 86400, run_on_start: true });
    t.like(await reported(), { commit: broken, reason: 'Its code did not compile.', inferred: !backend });
    await daemon.logged(/^base rolled back$/, 2);

    // A stopped process takes connections, and never answers.
    daemon.signal('SIGSTOP');
    t.teardown(() => daemon.signal('SIGCONT'));
    await until(async () => (await job('saltutil.running')).length === 0);
    t.like(Object.values(await job(apply)), [{ result: true }]);
    t.is(readFileSync(join(site.root, 'out'), 'utf8'), 'good\n');
  });
}
