// CHAOS_SEED and CHAOS_ROUNDS choose another or a longer run. A seed fixes what each actor does, not how they interleave.
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import test from 'ava';
import fc from 'fast-check';
import { startDaemon } from '../support/daemon.js';
import { finishes } from '../support/gates.js';
import { until } from '../support/scratch.js';
import { gitroots } from '../support/site.js';
import { makeChaosSite } from './support/chaos-site.js';
import { watchEnvironment } from './support/chaos-watch.js';
import { preload, treeAt } from './support/kill-rounds.js';

const seed = Number(process.env.CHAOS_SEED ?? 1);
const rounds = Number(process.env.CHAOS_ROUNDS ?? 6);
const branches = ['main', 'a', 'b', 'c'];
const nameOf = (branch) => (branch === 'main' ? 'base' : branch);

/** One actor's choices. */
function dice(actor) {
  const rolls = fc.sample(fc.noBias(fc.nat(9999)), { seed: seed * 10 + actor, numRuns: rounds * 200 });
  const below = (limit) => rolls.pop() % limit;
  return { below, pick: (...choices) => choices[below(choices.length)] };
}

/** The site, and the means to act on it. A call that is cut off by a kill gives no run. */
async function makeWorld(t) {
  const { site, gates, url } = await makeChaosSite(t);
  const [faults, story, underWay] = [new Set(), [], []];
  const note = (text) => void story.push(`${process.uptime().toFixed(2)} ${text}`);
  const fault = (text) => {
    if (!faults.has(text)) note(`FAULT: ${text}`);
    faults.add(text);
  };
  const check = (run) => {
    for (const { code, message } of run?.errors ?? []) if (code === 'internal_error') fault(message);
    return run;
  };
  const watches = new Map(branches.map((branch) => [branch, watchEnvironment(site, nameOf(branch), { fault, note })]));
  const tips = new Map();
  let version = 0;

  const world = {
    ...{ site, gates, faults, story, underWay, note, watches, tips },
    counts: { rollbacks: 0, deletions: 0, reloads: 0, killedDaemons: 0, killedCommands: 0 },
    push(branch) {
      tips.set(branch, ++version);
      note(`push ${version} to ${branch}`);
      site.remote.commit(branch, treeAt(version), { from: null });
    },
    remove(branch) {
      note(`delete ${branch}`);
      watches.get(branch).deleted.push(tips.get(branch));
      tips.delete(branch);
      site.remote.remove(branch);
      world.counts.deletions++;
    },
    /** With `killAt`, the command is killed at that call of those that kill-at.js counts. */
    async cli(args, killAt) {
      note(`gitroots ${args.join(' ')}`);
      const env = killAt && { NODE_OPTIONS: `--import=${preload}`, KILL_AT: `${killAt}` };
      const { code, stdout, stderr } = await gitroots(['--config', site.file, ...args, '--json'], { env });
      note(`gitroots ${args.join(' ')} ended with ${code}`);
      if (code === 'SIGKILL') {
        world.counts.killedCommands++;
        return undefined;
      }
      if (code === 2) return { refused: true };
      if (stdout.startsWith('{')) return check(JSON.parse(stdout));
      return fault(`gitroots ${args.join(' ')} ended with ${code}: ${stderr}`);
    },
    async api(path) {
      note(`POST ${path}`);
      const answer = await world.daemon.post(path).catch(() => undefined);
      note(`POST ${path} ended with ${answer?.status}`);
      return answer?.status === 400 ? { refused: true } : check(answer?.body);
    },
    webhook: (branch) => world.daemon.webhook(branch, url).catch(() => undefined),
    checkLog() {
      for (const { code, msg } of world.daemon.logs()) if (code === 'internal_error') fault(msg);
    },
  };
  const looking = setInterval(() => watches.forEach((watch) => watch.look()), 5);
  t.teardown(() => clearInterval(looking));
  return world;
}

async function pushAndDelete(world, { below, pick }) {
  for (let n = 0; n < 10; n++) {
    const branch = pick(...branches);
    if (below(4) === 0 && branch !== 'main' && world.tips.has(branch)) world.remove(branch);
    else world.push(branch);
    const killAt = pick(undefined, 1 + below(120));
    const webhook = () => world.webhook(branch);
    const tell = pick(
      webhook,
      webhook,
      webhook,
      () => world.api(`/sync?branch=${branch}&wait=true`),
      () => world.api('/sync?wait=true'),
      () => world.cli(['sync'], killAt),
      () => world.cli(['sync', '--branch', branch], killAt),
      () => {}, // The hint is lost.
    );
    world.underWay.push(tell());
    await sleep(below(600));
  }
}

async function rollBackAndUnpin(world, { below, pick }) {
  for (let n = 0; n < 3; n++) {
    const [anyBranch, byApi, killAt] = [pick('main', ...branches), pick(true, false), pick(0, 0, 1 + below(60))];
    const ask = (command, branch) =>
      byApi ? world.api(`/${command}?environment=${nameOf(branch)}`) : world.cli([command, nameOf(branch)], killAt);
    // At most two are pinned, so that the others keep moving.
    const pinned = branches.filter((branch) => world.watches.get(branch).pin !== 'none');
    const branch = pinned.length < 2 ? anyBranch : pinned[branches.indexOf(anyBranch) % 2];
    const watch = world.watches.get(branch);
    watch.look();
    if (watch.pin === 'none') {
      watch.pin = 'asked';
      const run = await ask('rollback', branch);
      watch.look();
      if (run?.refused) watch.pin = 'none';
      if (run?.ok) {
        watch.pin = 'held';
        world.counts.rollbacks++;
      }
    } else {
      await unpin(watch, () => ask('unpin', branch));
    }
    await sleep(below(600));
  }
}

async function unpin(watch, ask) {
  if (watch.pin === 'held') watch.pin = 'lifting';
  const run = await ask();
  watch.look();
  if (run?.ok || run?.refused) watch.pin = 'none';
}

async function hangSteps({ gates, note }, { below, pick }) {
  for (let n = 0; n < 3; n++) {
    const step = pick(...Object.keys(gates));
    note(`${step} hangs`);
    // The remote keeps back only some answers, so that newer ones pass them.
    let requests = below(3);
    gates[step].shut(() => requests++ % 3 === 0);
    await sleep(200 + below(1400));
    note(`${step} goes on`);
    gates[step].open();
  }
}

async function reloadAndKill(t, world, { below }) {
  await sleep(below(1500));
  world.note('reload');
  world.site.configure({ keep: 1 + below(2) });
  world.daemon.signal('SIGHUP');
  world.counts.reloads++;
  await sleep(below(2500));
  if (below(4) > 0) await killDaemon(t, world);
}

async function killDaemon(t, world, meanwhile) {
  world.note('kill the daemon');
  t.is(await world.daemon.stop('SIGKILL'), 'SIGKILL', world.daemon.stderr());
  world.counts.killedDaemons++;
  world.checkLog();
  meanwhile?.();
  world.daemon = await startDaemon(t, world.site, { synced: false });
}

/** A sync is stuck on the remote's answer while a push to the same branch passes it, by the other process. */
async function overtake(t, world, byCli) {
  const { gates, watches } = world;
  const branch = freeBranch(world);
  const syncs = [() => world.api('/sync?wait=true'), () => world.cli(['sync'])];
  const [slow, quick] = byCli ? syncs.toReversed() : syncs;
  let listings = 0;
  gates.remote.shut(({ url }) => url.includes('/info/refs') && listings++ === 0);
  world.underWay.push(slow());
  await gates.remote.reached();
  world.push(branch);
  world.underWay.push(quick());
  // It need not get through: one fetch of a remote may wait for another.
  await until(() => watches.get(branch).live === world.tips.get(branch), '', 3).catch(() => {});
  gates.remote.open();
  await finishes('both syncs', Promise.all(world.underWay));
}

/** A kill lands in a restart, and no later change comes to cause another. */
async function killInRestart(t, world, byCli) {
  const { site, gates } = world;
  const branch = freeBranch(world);
  const earlier = gates.restart.held().length;
  gates.restart.shut();
  if (world.tips.has(branch)) world.remove(branch);
  else world.push(branch);
  const command = byCli ? gitroots(['--config', site.file, 'sync']) : undefined;
  world.underWay.push(command ?? world.api('/sync?wait=true'));
  await until(() => gates.restart.held().length > earlier, 'the restart');
  world.note('kill whoever restarts the master');
  if (Number(readFileSync(site.path('restarting'), 'utf8')) === world.daemon.pid) {
    await killDaemon(t, world, gates.restart.open);
  } else {
    command.child.kill('SIGKILL');
    await command;
    gates.restart.open();
  }
}

const freeBranch = ({ watches }) => branches.findLast((branch) => watches.get(branch).pin === 'none');

/** One sync has to finish all that the round left: each environment, each pin and the restart. */
async function converge(t, world, round) {
  const { site, watches, tips } = world;
  await finishes('the commands of the round', Promise.all(world.underWay.splice(0)));
  // After a kill, nobody knows whether there is a pin.
  for (const [branch, watch] of watches) {
    if (watch.pin === 'asked' || watch.pin === 'lifting')
      await unpin(watch, () => world.api(`/unpin?environment=${nameOf(branch)}`));
  }
  const run = await finishes('the last sync', round % 2 ? world.cli(['sync']) : world.api('/sync?wait=true'));
  t.like(run, { ok: true, errors: [], drift: [] });

  const isHeld = (branch) => watches.get(branch).pin === 'held';
  const versionOf = (branch) => (isHeld(branch) ? watches.get(branch).live : tips.get(branch));
  const present = branches.filter((branch) => versionOf(branch) !== undefined);
  const read = (file) => readFileSync(site.path(file), 'utf8');
  const expected = {
    trees: Object.fromEntries(present.map((branch) => [nameOf(branch), treeAt(versionOf(branch))])),
    pinned: branches.filter(isHeld).map(nameOf).sort(),
    served: present.map(nameOf).sort(),
    isLoaded: true,
    pendingRestart: false,
  };
  const actual = async () => {
    const { environments, targets } = (await world.daemon.get('/status')).body;
    return {
      trees: Object.fromEntries(site.environments().map((name) => [name, site.tree(name)])),
      pinned: environments.filter(({ pinned }) => pinned).map(({ name }) => name),
      served: branches
        .map(nameOf)
        .filter((name) => read('loaded').includes(`"${site.dir}/${name}/states"`))
        .sort(),
      isLoaded: read('loaded') === read('roots.conf'),
      pendingRestart: targets[0].restart_owed,
    };
  };
  // Another run may still be at its last step.
  await until(async () => isDeepStrictEqual(await actual(), expected), '', 20).catch(() => {});
  world.checkLog();
  t.deepEqual([...world.faults], []);
  t.deepEqual(await actual(), expected);
  t.false(existsSync(site.path('overlaps')), 'two restarts overlapped');
}

test(`pushes, rollbacks, reloads and kills at once tear nothing, lose nothing and converge (seed ${seed})`, async (t) => {
  t.log(`CHAOS_SEED=${seed} CHAOS_ROUNDS=${rounds}`);
  const world = await makeWorld(t);
  for (const branch of branches) world.push(branch);
  await world.cli(['sync']);
  for (const branch of branches) world.push(branch);
  world.daemon = await startDaemon(t, world.site);

  const actors = [pushAndDelete, rollBackAndUnpin, hangSteps, reloadAndKill.bind(undefined, t)];
  const choices = actors.map((_, at) => dice(at));
  for (let round = 1; round <= rounds; round++) {
    world.story.length = 0;
    try {
      await finishes('the actors', Promise.all(actors.map((act, at) => act(world, choices[at]))));
      await converge(t, world, round);
      // Chance alone seldom brings these about, and later changes would hide what they lose.
      await [killInRestart, overtake][round % 2](t, world, round % 4 < 2);
      await converge(t, world, round);
    } catch (error) {
      t.log(`Round ${round}:\n${world.story.join('\n')}`);
      throw error;
    }
  }

  t.like(await world.cli(['verify']), { ok: true, drift: [] });
  t.log(world.counts);
  for (const [what, count] of Object.entries(world.counts)) t.true(count > 0, `the run had no ${what}`);
});
