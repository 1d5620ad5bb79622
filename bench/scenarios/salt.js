import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeSalt } from '../../test/masters/support/salt.js';
import { figure, flush, progress, timed } from '../support/measure.js';
import { cpuTime } from '../support/processes.js';
import { saltAbsent, saltPath, startSaltDriver } from '../support/salt-driver.js';
import { defaultBranch, makeWorkload } from '../support/workload.js';
import { gitfsSettings } from '../tools/gitfs.js';
import { openGitroots } from '../tools/gitroots.js';
import { describe } from './workloads.js';

const sides = {
  gitroots: (...given) => withGitroots(...given, { backend: true }),
  listed: (...given) => withGitroots(...given, { restart_interval: 0 }),
  gitfs: (...given) => withGitfs(...given, 'pygit2'),
  gitcli: (...given) => withGitfs(...given, 'gitcli'),
};

/** Four real masters with a minion each, which serve one repository in four ways. All resync once a minute. */
export async function salt(context) {
  if (saltAbsent()) return { absent: `Salt: ${saltAbsent()}` };
  const workload = makeWorkload(context.root, context.sizes.standard, { committed: highstateFiles() });
  progress('starting four masters');
  const open = async ([name, start]) => ({ name, ...(await start(context, workload)) });
  const all = await Promise.all(Object.entries(sides).map(open));
  const [ours, listed] = all;
  const { warmUp, seldom } = context.repeats;

  /** Times each side in each round. They take turns to go first. */
  const compare = async (among, prepare, time, { skip = warmUp, count = seldom } = {}) => {
    const samples = among.map(() => []);
    for (let round = 0; round < skip + count; round++) {
      const prepared = prepare(round);
      for (const step of among.keys()) {
        const at = (round + step) % among.length;
        await flush(context.root);
        await sleep(3 * context.pause);
        samples[at].push(await time(among[at], prepared));
      }
    }
    return Object.fromEntries(among.map(({ name }, at) => [name, figure(...samples[at].slice(skip))]));
  };
  const highstates = (among, name) =>
    compare(among, () => name, timeHighstate, { skip: 1, count: Math.min(seldom, 5) });

  const cases = {};
  progress('pushing');
  cases.minion = await compare(all, () => workload.push(workload.others[0]), timeToMinion);
  progress('running highstates');
  cases.highstate = await highstates(all, 'state.apply');
  cases.heldHighstate = await highstates([ours], 'gitroots.apply');
  progress('idling');
  cases.idleCpu = await idleCpu(all, context.idle);

  // With listed roots each new branch restarts the master, which must not happen during another side's timing.
  progress('pushing new branches');
  const few = { skip: 0, count: Math.min(seldom, 2) };
  const restarting = await compare([listed], (round) => workload.push(`listed_${round}`), timeToMinion, few);
  await listed.close();
  const others = all.filter((side) => side !== listed);
  const quick = await compare(others, (round) => workload.push(`new_${round}`), timeToMinion);
  cases.minionBranch = { ...quick, ...restarting };
  return { size: describe(context.sizes.standard), cases };
}

/** 30 states that each render a template with pillar, and one that copies a folder of ten files. */
function highstateFiles() {
  const top = (name) => `'{{ saltenv }}':\n  '*': ['${name}']\n`;
  const state = (name, how) => `{{ opts.cachedir }}/out/${name}:\n  ${how}\n`;
  const apps = Array.from({ length: 30 }, (_, at) => [
    [
      `states/app/${at}.sls`,
      state(at, `file.managed: [source: "salt://app/${at}.j2", template: jinja, makedirs: true]`),
    ],
    [`states/app/${at}.j2`, `${at} {{ pillar.word }}\n`],
  ]);
  return {
    ...Object.fromEntries(apps.flat()),
    'states/app/tree.sls': state('tree', 'file.recurse: [source: "salt://group0/role0"]'),
    'states/top.sls': top('app.*'),
    'pillar/top.sls': top('data'),
    'pillar/data.sls': 'word: hello\n',
  };
}

async function timeToMinion({ announce, driver }, change) {
  const started = performance.now();
  const { id, ended } = await announce(change);
  while ((await driver.ask('minion_read', ...saltPath(change.branch, change.path))) !== String(change.content)) {
    if (performance.now() - started > 300_000) throw new Error(`The minion never got ${change.path}.`);
  }
  const time = performance.now() - started;
  await ended?.(id);
  return time;
}

async function timeHighstate({ name, driver }, command) {
  let states;
  const time = await timed(async () => (states = await driver.ask('minion_run', command)));
  if (Object.values(states ?? {}).filter(({ result }) => result === true).length !== 31)
    throw new Error(`${command} failed with ${name}: ${JSON.stringify(states)}`);
  return time;
}

async function idleCpu(all, milliseconds) {
  await sleep(milliseconds / 20);
  const cpu = () => all.map(({ pids }) => pids.reduce((sum, pid) => sum + cpuTime(pid), 0));
  const before = cpu();
  const window = await timed(() => sleep(milliseconds));
  return Object.fromEntries(cpu().map((after, at) => [all[at].name, figure((100 * (after - before[at])) / window)]));
}

async function withGitroots(context, workload, keys) {
  const master = await makeMaster(context, {});
  const settings = { target: { ...master.target, ...keys }, top: { schedule: '* * * * *' } };
  const gitroots = context.closing(openGitroots(context.folder('gitroots'), workload, settings));
  await gitroots.start();
  const { driver, pid } = await master.start();
  const announce = async (change) => ({ ...(await gitroots.announce(change)), ended: gitroots.ended });
  return { driver, pids: [pid, gitroots.daemon.pid], announce, close: gitroots.close };
}

async function withGitfs(context, workload, provider) {
  const master = await makeMaster(context, {
    ...gitfsSettings(workload),
    gitfs_provider: provider,
    gitfs_update_interval: 60,
    git_pillar_provider: provider,
    git_pillar_base: defaultBranch,
    git_pillar_root: 'pillar',
    ext_pillar: [{ git: [`${defaultBranch} ${workload.url}`] }],
    // As gitroots sets it. Otherwise each highstate would read the top file of every branch.
    state_top_saltenv: 'base',
  });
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
