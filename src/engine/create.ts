import { EventEmitter, setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import { selectTargets } from '../config/select-targets.js';
import type { Config } from '../config/schema.js';
import { Failure, UsageError } from '../system/errors.js';
import { Mirrors } from '../git/mirrors.js';
import { directoryOf } from '../plan/naming.js';
import { isSafeName } from '../plan/paths.js';
import { isValidRef } from '../plan/refs.js';
import { checkFormat } from '../store/layout.js';
import { carryOut } from './carry-out.js';
import type { Engine, EngineEvents, RestartGate } from './engine.js';
import { findEnvironment } from './find-environment.js';
import { Queue, type Request, type Task } from './queue.js';
import { remotesOf } from './remotes.js';
import { combineRuns, idSeparator } from './results.js';
import { readRuns } from './run-log.js';
import type { Run, Ticket, Trigger } from '../sync/run.js';
import { openTarget, type Target } from '../sync/target.js';
import { tidyState } from './tidy.js';

/** How long a closing engine lets a restart go on. */
const patienceMs = 10_000;

/** Wires the core together. It reads templates, and touches nothing until it is asked for a run. */
export function createEngine(initial: Config): Engine {
  const events = new EventEmitter<EngineEvents>();
  const [stopping, killing] = [new AbortController(), new AbortController()];
  setMaxListeners(0, stopping.signal);
  const recent = new LRUCache<string, Run>({ maxSize: 10_000, sizeCalculation: (run) => run.environments.length + 10 });
  const queues = new Map<string, Queue>();
  const alarms = new Map<string, { readonly at: number; readonly timer: NodeJS.Timeout }>();
  let config = initial;
  let targets = openTargets(initial, new Map());
  let mirrors = new Mirrors(initial.state_dir);
  let gate: RestartGate | undefined;

  const isCurrent = (target: Target): boolean => targets.get(target.name) === target;

  /** A queue outlives a reload, and each run takes the target as it is then. */
  function queueOf(name: string): Queue {
    let target = targets.get(name);
    if (target === undefined) throw new UsageError('unknown_target', `There is no target "${name}".`);
    const queue: Queue =
      queues.get(name) ??
      new Queue(async (request) => {
        const current = targets.get(name);
        const signal = current
          ? stopping.signal
          : AbortSignal.abort(new Failure('unknown_target', 'It is no longer in the config.'));
        const services = { config, mirrors, events, queue, isCurrent, gate, stopping: signal, killing: killing.signal };
        const last = (target = current ?? target);
        if (last) wake(name, await carryOut(services, last, request, (run, isNews) => publish(request, run, isNews)));
      });
    queues.set(name, queue);
    return queue;
  }

  function publish(request: Request, run: Run, isNews: boolean): void {
    recent.set(run.id, run);
    request.finish(run);
    try {
      if (isNews) events.emit('run', run);
    } catch (error) {
      events.emit('trouble', error);
    }
  }

  function wake(name: string, at: number): void {
    const earlier = alarms.get(name);
    if (at >= (earlier?.at ?? Infinity) || stopping.signal.aborted) return;
    clearTimeout(earlier?.timer);
    const ring = (): void => {
      alarms.delete(name);
      if (targets.has(name)) queueOf(name).addHint({ trigger: 'retry' });
    };
    alarms.set(name, { at, timer: setTimeout(ring, Math.min(at - Date.now() + 5, 2 ** 31 - 1)).unref() });
  }

  function ask(only: string | undefined, add: (queue: Queue) => Request, remotes?: readonly string[]): Ticket {
    const selected = selectTargets(config, only).map(([name]) => name);
    const uses = (name: string): boolean => remotesOf(targets.get(name)).some((remote) => remotes?.includes(remote));
    const users = remotes && selected.length > 1 ? selected.filter(uses) : [];
    const requests = (users.length > 0 ? users : selected).map((name) => add(queueOf(name)));
    const id = requests.map((request) => request.id).join(idSeparator);
    return { id, done: Promise.all(requests.map(({ done }) => done)).then(combineRuns) };
  }

  async function command(target: string, task: Task, trigger: Trigger): Promise<Run> {
    const request = queueOf(target).addTask(task, trigger);
    const run = await request.done;
    if (request.refusal) throw request.refusal;
    return run;
  }

  function findShare(id: string): Run | 'pending' | undefined {
    const run = recent.get(id);
    if (run) return run;
    if ([...queues.values()].some((queue) => queue.has(id))) return 'pending';
    for (const { store } of targets.values()) for (const logged of readRuns(store)) if (logged.id === id) return logged;
    return undefined;
  }

  return {
    get config() {
      return config;
    },
    events,
    request(hint) {
      if (hint.branch !== undefined && !isValidRef(`refs/heads/${hint.branch}`)) {
        throw new UsageError('bad_branch', `"${hint.branch}" cannot be the name of a branch.`);
      }
      const ticket = ask(hint.target, (queue) => queue.addHint(hint), hint.remotes);
      events.emit('hint', hint);
      return ticket;
    },
    findRun(id) {
      const shares = id.split(idSeparator, 100).map(findShare);
      if (shares.includes(undefined)) return undefined;
      return shares.includes('pending') ? 'pending' : combineRuns(shares.filter((share) => typeof share === 'object'));
    },
    remotes: () => [...new Set([...targets.values()].flatMap(remotesOf))],
    verify: (options) => ask(options.target, (queue) => queue.addTask({ type: 'verify', ...options }, options.trigger)),
    async tidy() {
      await ask(undefined, (queue) => queue.addTask({ type: 'tidy' }, 'cli')).done;
      if (!stopping.signal.aborted) await tidyState(config, [...targets.values()], mirrors, stopping.signal);
    },
    history: (environment, target) => findEnvironment(config, environment, target).history,
    async rollback(name, { target: only, to, trigger }) {
      const { target, environment } = findEnvironment(config, name, only);
      return command(target, { type: 'rollback', environment, to }, trigger);
    },
    async unpin(name, { target: only, trigger }) {
      const { target, environment } = findEnvironment(config, name, only);
      return command(target, { type: 'unpin', environment }, trigger);
    },
    adoptPin(target, environment, pin) {
      const directory = directoryOf(environment);
      if (!isSafeName(directory) || directory.startsWith('.'))
        throw new UsageError('bad_pin', `"${environment}" cannot be an environment.`);
      return ask(target, (queue) => queue.addTask({ type: 'adopt-pin', environment, pin }, 'fleet'));
    },
    gateRestarts(next) {
      gate = next;
    },
    reconfigure(next) {
      targets = openTargets(next, targets);
      if (next.state_dir !== config.state_dir) mirrors = new Mirrors(next.state_dir);
      config = next;
    },
    async close() {
      const reason = new Failure('stopped', 'gitroots was stopped. The next run finishes the work.');
      stopping.abort(reason);
      const patience = setTimeout(() => killing.abort(reason), patienceMs);
      for (const { timer } of alarms.values()) clearTimeout(timer);
      await Promise.all([...queues.values()].map((queue) => queue.idle()));
      clearTimeout(patience);
      mirrors.close();
      for (const { store } of targets.values()) store.catalog.close();
    },
  };
}

function openTargets(config: Config, earlier: ReadonlyMap<string, Target>): Map<string, Target> {
  checkFormat(config.state_dir);
  return new Map(
    Object.entries(config.targets).map(([name, target]) => [name, openTarget(name, target, config, earlier.get(name))]),
  );
}
