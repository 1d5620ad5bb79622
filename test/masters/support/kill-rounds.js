import { existsSync, readFileSync, rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { readPins } from '../../../dist/store/pins.js';
import { gitroots, makeSite } from '../../support/site.js';

export const preload = new URL('kill-at.js', import.meta.url).href;
export const treeAt = (n) => ({
  'states/top.sls': `${n}`,
  [`states/only${n % 3}/x`]: `x${n}`,
  'pillar/p': `p${n}`,
  same: 'same',
});
export const isWhole = (tree) => isDeepStrictEqual(tree, treeAt(Number(tree['states/top.sls'])));

/**
 * Each round pushes, branches and deletes, has a real `gitroots sync` or `rollback` killed at a seeded point, looks at
 * what is left, and lets one more run finish the work. The master is a copy of the config file, made on each restart.
 */
export async function killRounds(t, { rounds, seed }) {
  const site = makeSite(t, {
    target: (s) => ({ restart: ['cp', s.path('roots.conf'), s.path('loaded')], keep: 1, grace: 0 }),
  });
  const push = (branch, n) => site.remote.commit(branch, treeAt(n), { from: null });
  const run = (at, ...args) =>
    gitroots(['--config', site.file, ...args], {
      env: { NODE_OPTIONS: `--import=${preload}`, KILL_AT: `${at}`, KILL_COUNT_FILE: site.path('calls') },
    });
  const engine = await site.engine();
  const pinned = () => readPins(engine.config, 'salt');

  for (const branch of ['main', 'pinned', 'b0']) push(branch, 0);
  await site.sync();
  push('pinned', 1);
  await site.sync();
  await engine.rollback('pinned', { trigger: 'cli' });

  const calls = {};
  let kills = 0;
  const points = fc.sample(fc.noBias(fc.integer({ min: 0, max: 999 })), { seed, numRuns: rounds * 3 });
  for (let n = 1; kills < rounds; n++) {
    const kind = ['sync', 'sync', 'sync', 'rollback', 'sync', 'clone'][n % 6];
    push('main', n);
    push(`b${n}`, n);
    site.remote.remove(`b${n - 1}`);
    if (kind === 'rollback') await site.sync();
    if (kind === 'clone') rmSync(site.path('state'), { recursive: true });

    // The first run of each kind counts the points that there are.
    const at = calls[kind] === undefined ? 0 : 1 + Math.floor((points[n] * calls[kind]) / 1000);
    const { code, stderr } = await run(at, ...(kind === 'rollback' ? ['rollback', 'base'] : ['sync']));
    const where = `round ${n}, ${kind} killed at call ${at}`;
    if (at === 0) calls[kind] = Number(readFileSync(site.path('calls'), 'utf8'));
    if (code === 'SIGKILL') kills++;
    else t.is(code, 0, `${where}: ${stderr}`);

    for (const name of new Set(['base', 'pinned', ...site.environments()]))
      t.true(isWhole(site.tree(name)), `${where}: ${name}`);
    for (const [path] of readFileSync(site.path('roots.conf'), 'utf8').matchAll(/\/[^"\n]*\/states(?=")/g))
      t.true(existsSync(path), `${where}: ${path}`);
    const wasRolledBack = kind === 'rollback' && site.read('base/states/top.sls') !== `${n}`;

    t.like(await site.sync(), { ok: true, errors: [], drift: [] }, where);
    const isPinned = pinned().has('base');
    t.true(isPinned || !wasRolledBack, where);
    t.deepEqual(site.environments(), [`b${n}`, 'base', 'pinned'], where);
    t.deepEqual(
      ['base', `b${n}`, 'pinned'].map(site.tree),
      [treeAt(isPinned ? n - 1 : n), treeAt(n), treeAt(0)],
      where,
    );
    t.regex(readFileSync(site.path('loaded'), 'utf8'), new RegExp(`"b${n}"`), where);
    t.is(readFileSync(site.path('loaded'), 'utf8'), readFileSync(site.path('roots.conf'), 'utf8'), where);
    if (isPinned) await engine.unpin('base', { trigger: 'cli' });
  }
  t.like(await engine.verify({ trigger: 'cli', depth: 'content', repair: false }).done, { ok: true, drift: [] });
}
