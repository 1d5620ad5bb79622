import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeSalt } from '../../test/masters/support/salt.js';
import { figure, flush, progress, timed } from '../support/measure.js';
import { cpuTime } from '../support/processes.js';
import { saltAbsent, saltPath, startSaltDriver } from '../support/salt-driver.js';
import { makeWorkload } from '../support/workload.js';
import { gitfsSettings } from '../tools/gitfs.js';
import { openGitroots } from '../tools/gitroots.js';
import { describe } from './workloads.js';

/** Two real masters with a minion each: one serves gitroots' folders, the other gitfs. Both resync once a minute. */
export async function salt(context) {
  if (saltAbsent()) return { absent: `Salt: ${saltAbsent()}` };
  const workload = makeWorkload(context.root, context.sizes.standard);
  progress('starting two masters');
  const sides = await Promise.all([withGitroots(context, workload), withGitfs(context, workload)]);
  const times = sides.map(() => []);
  const { warmUp, seldom } = context.repeats;
  for (let round = 0; round < warmUp + seldom; round++) {
    const change = workload.push(workload.others[0]);
    for (const at of round % 2 ? [0, 1] : [1, 0]) {
      await flush(context.root);
      await sleep(3 * context.pause);
      times[at].push(await timeToMinion(sides[at], change));
    }
  }
  progress('idling');
  await sleep(context.idle / 20);
  const cpu = () => sides.map(({ pids }) => pids.reduce((sum, pid) => sum + cpuTime(pid), 0));
  const before = cpu();
  const window = await timed(() => sleep(context.idle));
  const percents = cpu().map((after, at) => (100 * (after - before[at])) / window);
  const both = ([gitroots, gitfs]) => ({ gitroots, gitfs });
  const cases = {
    minion: both(times.map((samples) => figure(...samples.slice(warmUp)))),
    idleCpu: both(percents.map((percent) => figure(percent))),
  };
  return { size: describe(context.sizes.standard), cases };
}

async function timeToMinion({ announce, driver }, change) {
  const started = performance.now();
  const { id, ended } = await announce(change);
  while ((await driver.ask('minion_read', ...saltPath(change.branch, change.path))) !== String(change.content)) {
    if (performance.now() - started > 180_000) throw new Error(`The minion never got ${change.path}.`);
  }
  const time = performance.now() - started;
  await ended?.(id);
  return time;
}

async function withGitroots(context, workload) {
  const master = await makeMaster(context, {});
  const settings = { target: master.target, top: { schedule: '* * * * *' } };
  const gitroots = context.closing(openGitroots(context.folder('gitroots'), workload, settings));
  await gitroots.start();
  const { driver, pid } = await master.start();
  const announce = async (change) => ({ ...(await gitroots.announce(change)), ended: gitroots.ended });
  return { driver, pids: [pid, gitroots.daemon.pid], announce };
}

async function withGitfs(context, workload) {
  const master = await makeMaster(context, { ...gitfsSettings(workload), gitfs_update_interval: 60 });
  const { driver, pid } = await master.start();
  return { driver, pids: [pid], announce: () => driver.ask('update').then(() => ({})) };
}

async function makeMaster(context, settings) {
  const root = context.folder('salt');
  const pidfile = join(root, 'master/pid');
  const master = await makeSalt(root, { master: { pidfile, ...settings } });
  context.closing({ close: () => master.stop() });
  return {
    target: master.target,
    async start() {
      await master.start();
      const driver = context.closing(await startSaltDriver(join(master.configDir, 'master')));
      return { driver, pid: Number(readFileSync(pidfile, 'utf8')) };
    },
  };
}
