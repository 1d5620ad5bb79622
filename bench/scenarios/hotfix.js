import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { commandGate, remoteGate } from '../../test/support/gates.js';
import { commandLines, listen } from '../../test/support/git-server.js';
import { makeRemote } from '../../test/support/remote.js';
import { until } from '../../test/support/scratch.js';
import { figure, flush, progress, timed } from '../support/measure.js';
import { defaultBranch, makeWorkload } from '../support/workload.js';
import { openGitroots } from '../tools/gitroots.js';
import { describe } from './workloads.js';

const feature = 'feature';
/** A gate opens by itself once it has held up a hotfix or a rollback for this many milliseconds. */
const patience = 8000;

/** Each gives the target's `keys`, the `files` of the branch that is in the way, and the `gate` where its run stops. */
const obstacles = {
  async module(scope, root) {
    const gate = await remoteGate(scope, root);
    makeRemote(join(root, 'module.git')).commit('main', { 'manifests/init.pp': '' });
    // With no flush, each change would wait for a restart.
    const puppetserver = createServer((_, response) => response.writeHead(204).end());
    const keys = { flush: { url: `http://127.0.0.1:${await listen(scope, puppetserver)}` } };
    return { type: 'puppet', keys, files: { Puppetfile: `mod 'm', git: '${gate.url}/module.git'` }, gate };
  },
  check(scope, root) {
    const gate = commandGate(scope, join(root, 'gate'));
    return { keys: { validate: [gate.command(`test "$GITROOTS_BRANCH" = ${feature}`)] }, gate };
  },
  restart(scope, root) {
    const gate = commandGate(scope, join(root, 'gate'));
    return { keys: { restart: gate.command(), restart_interval: 0 }, gate };
  },
  download(scope, root, { bigFile }) {
    const isSending = () => commandLines().some((line) => line.includes('git-upload-pack') && line.includes(root));
    const reached = (isRunning) => until(async () => isSending() || !(await isRunning()), 'the download');
    return { files: { 'states/big': randomBytes(bigFile * 1e6) }, gate: { shut() {}, open() {}, reached } };
  },
};

/** A hotfix and a rollback of the protected environment: alone, and while another branch's run is stuck. */
export async function hotfix(context) {
  const cases = {};
  for (const name of Object.keys(obstacles)) {
    progress(`beside: ${name}`);
    const { alone, beside } = await measure(context, name);
    for (const act of ['hotfix', 'rollback']) cases[`${act}:${name}`] = { gitroots: beside[act], alone: alone[act] };
  }
  const size = context.sizes.hotfix;
  return { size: `${describe(size)}; a file of ${size.bigFile} MB`, cases };
}

async function measure(context, name) {
  const root = context.folder(name);
  const scope = { teardown: (close) => context.closing({ close }) };
  const size = context.sizes.hotfix;
  const { type = 'salt', keys, files = {}, gate } = await obstacles[name](scope, root, size);
  const workload = makeWorkload(root, { ...size, type });
  // Each rollback finds its generation kept.
  const target = { keep: context.repeats.seldom, ...keys };
  const gitroots = context.closing(openGitroots(context.folder('gitroots'), workload, { target }));
  const site = { gitroots, workload, environment: type === 'salt' ? 'base' : defaultBranch };
  await gitroots.start();
  for (let round = 0; round < context.repeats.warmUp; round++) await gitroots.deploy(workload.push(defaultBranch));
  const alone = await series(context, site, { stands: () => true });

  workload.remote.commit(feature, files, { from: defaultBranch });
  await flush(root);
  gate.shut();
  const { id } = (await gitroots.client.webhook(workload.url, feature)).body;
  const isRunning = () => gitroots.isRunning(id);
  await gate.reached(isRunning);
  let isShut = true;
  const open = () => {
    isShut = false;
    gate.open();
  };
  const beside = await series(context, site, { stands: () => isShut && isRunning(), open });
  await gitroots.ended(id);
  await gitroots.close();
  return { alone, beside };
}

/** Hotfixes, then as many rollbacks, each timed only if it begins while the obstacle `stands`. */
async function series(context, { gitroots, workload, environment }, { stands, open = () => {} }) {
  const times = { hotfix: [], rollback: [] };
  const take = async (act, work) => {
    // Long enough for the daemon to clean up after the last one.
    await sleep(4 * context.pause);
    const counts = await stands();
    const giveUp = setTimeout(open, patience);
    const time = await work().finally(() => clearTimeout(giveUp));
    if (counts) times[act].push(time);
  };
  const ask = async (command) => {
    const { status, body } = await gitroots.client.send('POST', `/${command}?environment=${environment}`);
    if (status !== 200) throw new Error(`The ${command} failed: ${JSON.stringify(body)}`);
  };

  const changes = [];
  for (let round = 0; round < context.repeats.seldom; round++) {
    changes.push(workload.push(defaultBranch));
    await take('hotfix', async () => (await gitroots.announce(changes.at(-1))).time);
  }
  for (const change of changes.toReversed()) {
    await take('rollback', () => timed(() => ask('rollback')));
    if (gitroots.isLive(change)) throw new Error(`The rollback left ${change.path} as it was.`);
  }
  open();
  await ask('unpin');
  gitroots.verify(defaultBranch, 50);
  const result = (samples) => (samples.length > 0 ? figure(...samples) : { absent: 'the obstacle had gone' });
  return { hotfix: result(times.hotfix), rollback: result(times.rollback) };
}
