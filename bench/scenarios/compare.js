import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { diskUse, figure, flush, progress } from '../support/measure.js';
import { memory } from '../support/processes.js';
import { quote, run } from '../support/shell.js';
import { defaultBranch } from '../support/workload.js';
import { otherBuild } from '../tools/gitroots.js';
import { tools } from '../tools/index.js';

/** A tool stops repeating a case once it has spent this many milliseconds on it. */
const budget = { first: 20_000, resync: 4000, push: 8000, pushTuned: 5000, quiet: 5000, branch: 5000 };

/**
 * Runs the tools in turn on one workload, and gives `{ case: { tool: figure } }`. With `byDaemon`, the first sync of
 * gitroots is its daemon's and not the command's, so that the daemon's peak memory covers it. `isBrief` leaves
 * out the quiet and new branches, and the tools that are not named. After `tune`, the pushes are timed once more.
 */
export async function compare(
  context,
  workload,
  { names = context.tools, byDaemon = false, isBrief = false, tune } = {},
) {
  const cases = { first: {}, disk: {}, resync: {}, push: {}, ...(!isBrief && { quiet: {}, branch: {} }) };
  const open = new Map();
  const all = { ...(context.against && { other: otherBuild(context.against) }), ...tools };
  const builds = ['gitroots', 'other'];
  for (const [name, tool] of Object.entries(all)) {
    if (isBrief && ![...names, 'other'].includes(name)) continue;
    const absent = (await tool.absent(workload.type)) ?? ([...names, 'other'].includes(name) ? undefined : 'not run');
    if (absent) for (const figures of Object.values(cases)) figures[name] = { absent };
    else open.set(name, await install(context, workload, { name, ...tool }, cases, byDaemon && builds.includes(name)));
  }
  const gitroots = open.get('gitroots');
  if (!byDaemon) for (const name of builds) await open.get(name)?.start();

  const rounds = async (key, count, prepare) => {
    progress(`${key}: ${count} rounds`);
    Object.assign((cases[key] ??= {}), await takeTurns(context, open, count, budget[key], prepare));
  };
  const deploys = (branchOf) => (round) => {
    const change = workload.push(branchOf(round));
    return async (tool) => {
      const time = await tool.deploy(change);
      await tool.verify(change.branch, round === 0 ? Infinity : 50);
      return time;
    };
  };
  const { often, seldom } = context.repeats;

  const stamp = join(context.root, 'stamp');
  writeFileSync(stamp, '');
  await rounds('resync', often, () => (tool) => tool.resync());
  for (const tool of open.values()) await tool.verify(defaultBranch, 50);
  if (gitroots) {
    const written = await run(`find ${quote(gitroots.dir)} -cnewer ${quote(stamp)}`);
    cases.written = { gitroots: figure(written.split('\n').filter(Boolean).length) };
    if (written) progress(`written by a resync: ${written.slice(0, 500)}`);
  }

  const [busy, ...quiet] = workload.others;
  // These make the branch a recently pushed one, and are not counted.
  await takeTurns(
    context,
    open,
    context.repeats.warmUp,
    Infinity,
    deploys(() => busy),
  );
  await rounds(
    'push',
    often,
    deploys(() => busy),
  );
  if (!isBrief) {
    await rounds(
      'quiet',
      Math.min(seldom, quiet.length),
      deploys((round) => quiet[round]),
    );
    await rounds(
      'branch',
      seldom,
      deploys((round) => `new_${round}`),
    );
  }
  if (tune) {
    await tune();
    await rounds(
      'pushTuned',
      often,
      deploys(() => busy),
    );
  }
  if (gitroots) cases.peak = { gitroots: figure(memory(gitroots.daemon.pid, 'VmHWM')) };
  return cases;
}

/** Gives `{ tool: figure }` for the first sync alone. */
export async function compareFirstSyncs(context, workload, names) {
  const cases = { first: {}, disk: {} };
  for (const name of names) {
    const absent = await tools[name].absent(workload.type);
    if (absent) cases.first[name] = { absent };
    else await install(context, workload, { name, ...tools[name] }, cases, false, budget.first / 2);
  }
  return cases.first;
}

/** Times first syncs, each in a new folder: nothing is deleted before the scenario ends. Gives the last installation. */
async function install(context, workload, { name, open }, cases, byDaemon, limit = budget.first) {
  const times = [];
  let tool, root;
  do {
    progress(`first sync: ${name}`);
    await tool?.close?.();
    root = context.folder(name);
    tool = context.closing(await open(root, workload));
    await flush(root);
    times.push(await (byDaemon ? tool.start() : tool.firstSync()));
    cases.disk[name] ??= figure(await diskUse(root));
    for (const branch of workload.branches()) await tool.verify(branch, 1);
    await tool.verify(workload.branches().at(-1), Infinity);
  } while (!byDaemon && times.length < context.repeats.first && sum(times) + times[0] < limit);
  cases.first[name] = figure(...times);
  return tool;
}

/** In each round every tool does the same thing, and another one goes first. */
async function takeTurns(context, open, count, limit, prepare) {
  const turns = [...open].map(([name, tool]) => ({ name, tool, times: [] }));
  for (let round = 0; round < count; round++) {
    const act = prepare(round);
    for (const { tool, times } of turns) {
      if (sum(times) > limit) continue;
      await flush(context.root);
      await sleep(context.pause);
      times.push(await act(tool));
      await tool.rest?.();
    }
    turns.push(turns.shift());
  }
  return Object.fromEntries(turns.map(({ name, times }) => [name, figure(...times)]));
}

const sum = (times) => times.reduce((total, time) => total + time, 0);
