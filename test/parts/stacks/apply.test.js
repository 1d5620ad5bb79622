import { existsSync, readFileSync, statSync } from 'node:fs';
import test from 'ava';
import { until } from '../../support/scratch.js';
import { makeStackSite, outcomes, sh } from '../../support/stacks.js';

const all = { all: true };
const print = (value) => ['echo', typeof value === 'string' ? value : JSON.stringify(value)];

test('a stack runs at its path in a private copy, and its state folder lasts', async (t) => {
  const script = 'cat file; echo x >> "$GITROOTS_STATE/n"; wc -l < "$GITROOTS_STATE/n"; echo spoilt > file; cat ../top';
  const files = { top: 'top', 'infra/file': 'clean\n', 'infra/go': { executable: `#!/bin/sh\n${script}` } };
  const site = makeStackSite(t, () => ({ a: { path: 'infra', run: ['./go'] } }), { files });
  t.deepEqual((await site.apply(all)).lines, ['a/main clean', 'a/main 1', 'a/main top']);
  t.deepEqual((await site.apply(all)).lines, ['a/main clean', 'a/main 2', 'a/main top']);
  t.is(site.read('main/infra/file'), 'clean\n');
  t.false(existsSync(site.path('state/stacks/a/main/work')));
});

test('a failure skips its dependants and nothing else', async (t) => {
  const site = makeStackSite(t, ({ note }) => ({
    app: sh(note(), { depends_on: ['data', 'dns'] }),
    data: sh(note(), { depends_on: 'network' }),
    network: { run: [['false'], ['sh', '-c', note()]] },
    dns: sh(note()),
  }));
  const result = await site.apply(all);
  t.deepEqual(outcomes(result), [
    'network/main failed:run_failed',
    'data/main skipped:dependency_failed',
    'dns/main applied',
    'app/main skipped:dependency_failed',
  ]);
  t.deepEqual(site.notes(), ['dns']);
  t.deepEqual(result.errors, [{ code: 'run_failed', message: 'network/main: "false" exited with 1.' }]);
  t.false(result.ok);
  t.deepEqual(
    outcomes(await site.apply({ stacks: ['app', 'network'] })),
    ['network/main failed:run_failed', 'app/main skipped:dependency_failed'],
    'also through a stack that was not chosen',
  );
});

test('independent stacks run at the same time, and a dependant waits only for its own', async (t) => {
  const site = makeStackSite(t, ({ gate, note, path }) => ({
    slow: sh(`${gate('quick-is-done')}; ${note()}`),
    quick: sh(note()),
    next: sh(`${note()}; touch ${path('quick-is-done')}`, { depends_on: 'quick' }),
  }));
  t.true((await site.apply(all)).ok);
  t.deepEqual(site.notes(), ['quick', 'next', 'slow']);
});

test('one stack never runs twice at once, across environments and processes', async (t) => {
  const site = makeStackSite(t, ({ note }) => ({
    a: sh(`${note('in')}; sleep 0.3; ${note('out')}`, { environment: '*' }),
  }));
  site.remote.branch('other');
  await site.sync();
  const first = site.cli('apply', 'a');
  await until(() => site.notes().length > 0);
  await Promise.all([first, site.apply(all)]);
  t.is(site.notes().join(' '), 'in out in out in out in out');
});

test('a dependency comes from the environment of the same name, or from its only one', async (t) => {
  const named = ['sh', '-c', 'echo \\"$GITROOTS_ENVIRONMENT\\"'];
  const site = makeStackSite(t, () => ({
    shared: sh(':', { outputs: named }),
    data: sh(':', { environment: ['main', 'feature/*'], outputs: named }),
    app: sh('cat "$GITROOTS_INPUTS"', { environment: '*', depends_on: ['shared', 'data'] }),
  }));
  for (const branch of ['feature/x', 'stray']) site.remote.branch(branch);
  const result = await site.apply(all);
  t.deepEqual(result.lines.sort(), [
    'app/feature_x {"shared":"main","data":"feature_x"}',
    'app/main {"shared":"main","data":"main"}',
  ]);
  t.is(outcomes(result).at(-1), 'app/stray failed:dependency_unmatched');
  t.deepEqual(outcomes(await site.apply({ stacks: ['app'], environment: 'feature/x' })), ['app/feature_x applied']);
});

test('production never stands in for an environment that is named but not live', async (t) => {
  const site = makeStackSite(t, () => ({
    data: sh(':', { environment: ['main', 'staging'] }),
    app: sh(':', { environment: 'test', depends_on: 'data' }),
  }));
  site.remote.branch('test');
  t.deepEqual(outcomes(await site.apply(all)), [
    'data/main applied',
    'data/staging failed:not_live',
    'app/test failed:dependency_unmatched',
  ]);
});

test('outputs are private, and reach a dependant that runs alone exactly as they were printed', async (t) => {
  const site = makeStackSite(t, () => ({
    a: sh(':', { outputs: print('\ufeff{"account": 12345678901234567890}\r') }),
    b: sh('cat "$GITROOTS_INPUTS"; stat -c %a "$GITROOTS_INPUTS"', { depends_on: 'a' }),
  }));
  await site.sync();
  const early = await site.apply({ stacks: ['b'] });
  t.deepEqual(outcomes(early), ['b/main failed:dependency_not_applied']);
  t.regex(early.errors[0].message, /^b\/main: its dependency a\/main has never been applied/);
  t.deepEqual((await site.apply({ stacks: ['a'] })).lines, []);
  t.deepEqual((await site.apply({ stacks: ['b'] })).lines, [
    'b/main {"a":{"account": 12345678901234567890}}',
    'b/main 600',
  ]);
  t.is(statSync(site.path('state/stacks/a/main/outputs.json')).mode & 0o777, 0o600);
});

test('outputs that are not JSON fail the stack without being quoted, and the last good ones stay', async (t) => {
  const site = makeStackSite(t, () => ({ a: sh(':', { outputs: ['cat', 'out'] }) }), { files: { out: '{"v":1}' } });
  await site.apply(all);
  for (const out of ['password=hunter2', '', '{"v":2} {"v":3}']) {
    site.remote.commit('main', { out });
    await site.sync();
    const result = await site.apply(all);
    t.deepEqual(outcomes(result), ['a/main failed:outputs_invalid']);
    t.notRegex(JSON.stringify(result), /hunter2|password/);
  }
  t.is(readFileSync(site.path('state/stacks/a/main/outputs.json'), 'utf8'), '{"v":1}');
});

test('outputs that a tool prints are masked in its saved log, and sensitive ones on the terminal too', async (t) => {
  const outputs = {
    key: { sensitive: true, value: 'line-one\n"two"' },
    net: { sensitive: false, value: ['10.1.0.0'] },
  };
  const site = makeStackSite(t, () => ({
    a: sh('echo made 10.1.0.0', { outputs: ['printf', '%s', JSON.stringify(outputs)] }),
    b: sh('cat "$GITROOTS_INPUTS"; exit 3', { depends_on: 'a' }),
  }));
  const { lines, errors } = await site.apply(all);
  t.regex(lines[1], /10\.1\.0\.0/);
  t.notRegex(lines[1], /line-one|two/);
  t.is(readFileSync(site.path('state/stacks/a/main/last.log'), 'utf8'), 'made ***\n');
  const log = /is in (\S+)\.$/.exec(errors[0].message)[1];
  t.regex(readFileSync(log, 'utf8'), /"value":"\*\*\*\\n\*\*\*".*"value":\["\*\*\*"\]/);
  t.is(statSync(log).mode & 0o777, 0o600);
});

test('on_push dependants follow a change of outputs, and only that', async (t) => {
  const site = makeStackSite(
    t,
    () => ({
      a: sh(':', { outputs: ['cat', 'out'] }),
      b: sh(':', { depends_on: 'a', on_push: true, outputs: ['sh', '-c', 'cat "$GITROOTS_INPUTS"'] }),
      c: sh(':', { depends_on: 'b', on_push: true }),
      manual: sh(':', { depends_on: 'a' }),
    }),
    { files: { out: '{"x":1,"y":90000000000000000001}' } },
  );
  const applyA = async (out) => {
    site.remote.commit('main', { out });
    await site.sync();
    return (await site.apply({ stacks: ['a'] })).stacks.map(({ name }) => name);
  };
  await site.apply(all);
  t.deepEqual(await applyA('{ "y": 90000000000000000001, "x": 1 }'), ['a']);
  t.deepEqual(await applyA('{"x":1,"y":90000000000000000002}'), ['a', 'b', 'c']);
});

test('a missing folder or program, and a time limit, each fail by name', async (t) => {
  const site = makeStackSite(t, () => ({
    folder: sh(':', { path: 'nowhere' }),
    program: { run: ['./no-such-program', '--password=hunter2'] },
    slow: { run: ['sleep', '600'], timeout: 0.1 },
    previews: sh(':', { environment: 'preview-*' }),
  }));
  const { errors, warnings } = await site.apply(all);
  t.deepEqual(
    errors.map(({ message }) => message),
    [
      'folder/main: plain/main has no folder "nowhere". Add it, or correct stacks.folder.path.',
      'program/main: "./no-such-program" was not found.',
      'slow/main: "sleep" did not finish within 0.1 s.',
    ],
  );
  t.regex(warnings[0].message, /^previews: no live environment of plain matches preview-\*/);
  t.false((await site.apply({ stacks: ['previews'] })).ok);
});

test('a stopped tool gets time to save its state, even behind a shell that ends first', async (t) => {
  const tool = (site) =>
    `trap 'sleep 0.5; ${site.note('saved')}; exit 1' INT; ${site.note('up')}; ${site.gate('never')}`;
  const site = makeStackSite(t, (site) => ({ a: { run: ['sh', '-c', 'sh -c "$0"; :', tool(site)] } }));
  const stopping = new AbortController();
  const result = site.apply(all, stopping);
  await until(() => site.notes().length > 0);
  stopping.abort();
  t.deepEqual(outcomes(await result), ['a/main failed:stopped']);
  t.deepEqual(site.notes(), ['up', 'saved']);
});

test("a failed stack's copy is kept until the next apply, read-only folders and all", async (t) => {
  const script = 'mkdir cache && touch cache/x errored.tfstate && chmod 500 cache && test -e "$GITROOTS_STATE/ok"';
  const site = makeStackSite(t, () => ({ a: sh(script) }));
  t.false((await site.apply(all)).ok);
  t.true(existsSync(site.path('state/stacks/a/main/work/errored.tfstate')));
  site.open('state/stacks/a/main/state/ok');
  t.true((await site.apply(all)).ok);
});

test('a sync that fails on a new machine fails --all, though no stack is live to fail', async (t) => {
  const site = makeStackSite(t, () => ({ a: sh(':', { environment: '*' }) }));
  site.configure({ sources: [{ remote: site.path('gone.git') }] });
  t.like(await site.apply(all), { ok: false, stacks: [] });
});
