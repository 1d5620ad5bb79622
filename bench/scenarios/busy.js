import { figure, flush, timeUntil, timed } from '../support/measure.js';
import { memory } from '../support/processes.js';
import { makeWorkload } from '../support/workload.js';
import { openGitroots } from '../tools/gitroots.js';
import { describe } from './workloads.js';

/** A push that arrives while a full sync is rebuilding every environment. */
export async function overtake(context) {
  const { workload, gitroots } = await setUp(context);
  const [times, syncs] = [[], []];
  let during = 0;
  for (let round = 0; round < context.repeats.first; round++) {
    const sync = await startLongSync(context, workload, gitroots);
    // The branch whose turn would come last.
    const { time, id } = await gitroots.announce(workload.push(workload.others.at(-1)));
    if (await gitroots.isRunning(sync.id)) during++;
    times.push(time);
    syncs.push(await sync.ended());
    await gitroots.ended(id);
    for (const branch of workload.branches()) gitroots.verify(branch, 1);
  }
  return resultOf(context, { overtake: figure(...times), longSync: figure(...syncs), during: figure(during) });
}

/** Many webhooks at once, during such a sync. */
export async function burst(context) {
  const { workload, gitroots } = await setUp(context);
  const { webhooks, atOnce } = context.sizes.burst;
  const resident = () => figure(memory(gitroots.daemon.pid, 'VmRSS'));
  const sync = await startLongSync(context, workload, gitroots);
  const before = resident();
  const [times, ids] = [[], []];
  let sent = 0;
  const sender = async () => {
    while (sent < webhooks) {
      const branch = workload.others[sent++ % workload.others.length];
      const send = async () => {
        const { status, body } = await gitroots.client.webhook(workload.url, branch);
        if (status === 202) ids.push(body.id);
      };
      times.push(await timed(send));
    }
  };
  await Promise.all(Array.from({ length: atOnce }, sender));
  const after = resident();
  const during = figure(Number(await gitroots.isRunning(sync.id)));
  const longSync = figure(await sync.ended());
  for (const id of new Set(ids)) await gitroots.ended(id);
  for (const branch of workload.branches()) gitroots.verify(branch, 1);
  const figures = {
    refused: figure(webhooks - ids.length),
    p50: figure(figure(...times).value),
    p99: figure(times.toSorted((a, b) => a - b)[Math.ceil(times.length * 0.99) - 1]),
    runs: figure(new Set(ids).size),
  };
  const what = `${webhooks.toLocaleString('en')} webhooks, ${atOnce} at a time; `;
  return resultOf(context, { ...figures, before, after, longSync, during }, what);
}

async function setUp(context) {
  const workload = makeWorkload(context.root, context.sizes.standard);
  const gitroots = context.closing(openGitroots(context.folder('gitroots'), workload));
  await gitroots.start();
  return { workload, gitroots };
}

/** Moves every branch and asks for a full sync. Returns once that has fetched, and has switched something. */
async function startLongSync(context, workload, gitroots) {
  await gitroots.rest();
  const changes = workload.pushToAll();
  await flush(context.root);
  const started = performance.now();
  let id;
  const ask = async () => ({ id } = (await gitroots.client.send('POST', '/sync')).body);
  await timeUntil(gitroots.dir, () => changes.some(gitroots.isLive), ask);
  return { id, ended: () => gitroots.ended(id).then(() => performance.now() - started) };
}

function resultOf(context, figures, what = '') {
  const cases = Object.entries(figures).map(([key, gitroots]) => [key, { gitroots }]);
  return { size: what + describe(context.sizes.standard), cases: Object.fromEntries(cases) };
}
