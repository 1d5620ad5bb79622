import { EventEmitter, setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { visibleTo } from '../config/actor.js';
import { selectTargets } from '../config/select-targets.js';
import type { Config } from '../config/schema.js';
import { Failure, UsageError } from '../system/errors.js';
import { Mirrors } from '../git/mirrors.js';
import { directoryOf } from '../plan/naming.js';
import { isSafeName } from '../plan/paths.js';
import { isValidRef } from '../plan/refs.js';
import { checkFormat, closeStore } from '../store/index.js';
import { closeJudge } from '../sync/checks/judge.js';
import type { Hooks } from '../sync/context.js';
import type { Asker, Hint, Run, Ticket } from '../sync/run.js';
import { openTarget, type Target } from '../sync/target.js';
import { asFlags } from './audit/entry.js';
import { Trail, syncAttempt, type Attempt } from './audit/trail.js';
import type { Engine, EngineEvents } from './engine.js';
import { findEnvironment, type Found } from './find-environment.js';
import { createFreezer } from './freezes/freezer.js';
import { Lines } from './lines.js';
import type { Request, Task } from './queue.js';
import { remotesOf } from './remotes.js';
import { combineRuns, idSeparator } from './results.js';
import { tidyState } from './tidy.js';

/** How long a closing engine lets a restart go on. */
const patienceMs = 10_000;

/** Wires the core together. It reads templates, and touches nothing until it is asked for a run. */
export function createEngine(initial: Config): Engine {
  const events = new EventEmitter<EngineEvents>();
  const [stopping, killing] = [new AbortController(), new AbortController()];
  setMaxListeners(0, stopping.signal);
  const audit = new Trail(() => config, events);
  let config = initial;
  let targets = openTargets(initial, new Map());
  let mirrors = new Mirrors(initial.state_dir);
  let hooks: Hooks = {};
  const lines = new Lines({
    events,
    stopping: stopping.signal,
    killing: killing.signal,
    current: (target) => ({ config, mirrors, hooks, target: targets.get(target) }),
  });

  /** The targets that a request is for. */
  function select({ target, by, remotes }: Hint): string[] {
    const selected = selectTargets(visibleTo(config, by), target).map(([name]) => name);
    const uses = (name: string): boolean => remotesOf(targets.get(name)).some((remote) => remotes?.includes(remote));
    const users = remotes && selected.length > 1 ? selected.filter(uses) : [];
    return users.length > 0 ? users : selected;
  }

  function ask(names: readonly string[], add: (target: string) => Request): Ticket {
    const requests = names.map(add);
    const id = requests.map((request) => request.id).join(idSeparator);
    return { id, done: Promise.all(requests.map(({ done }) => done)).then(combineRuns) };
  }

  function askFor(task: Task, asker: Asker): Ticket {
    return ask(select(asker), (target) => {
      const request = lines.addTask(target, task, asker.trigger);
      if (task.type === 'verify' && task.repair)
        audit.note(asker, { action: 'verify', target, details: '--repair', run: request.id });
      return request;
    });
  }

  /** A rollback or an unpin. */
  async function command(name: string, asker: Asker, what: Attempt, taskOf: (found: Found) => Task): Promise<Run> {
    const found = audit.refusing(asker, { ...what, environment: name }, () =>
      findEnvironment(visibleTo(config, asker.by), name, asker.target),
    );
    const attempt = { ...what, target: found.target, environment: found.environment };
    const request = lines.addTask(found.target, taskOf(found), asker.trigger);
    audit.note(asker, { ...attempt, run: request.id });
    const run = await request.done;
    return audit.refusing(asker, attempt, () => {
      if (request.refusal) throw request.refusal;
      return run;
    });
  }

  function sync(hint: Hint, names: readonly string[], attempt?: Attempt): Ticket {
    const ticket = ask(names, (target) => {
      const request = lines.addHint(target, hint);
      if (attempt) audit.note(hint, { ...attempt, target, run: request.id });
      return request;
    });
    // The fleet is to sync no target that is closed to the actor.
    for (const one of hint.by?.targets ? names.map((target) => ({ ...hint, target })) : [hint])
      events.emit('hint', one);
    return ticket;
  }

  return {
    ...createFreezer({
      config: () => config,
      targets: () => targets,
      audit,
      events,
      stopping: stopping.signal,
      sync: (hint) => sync(hint, select(hint)).done,
      expectEnds: (target, ends) => lines.of(target).retries.expectEnds(ends),
    }),
    get config() {
      return config;
    },
    events,
    audit,
    request(hint) {
      const attempt = syncAttempt(hint);
      const names = audit.refusing(hint, attempt, () => {
        if (hint.branch === undefined || isValidRef(`refs/heads/${hint.branch}`)) return select(hint);
        throw new UsageError('bad_branch', `"${hint.branch}" cannot be the name of a branch.`);
      });
      return sync(hint, names, attempt);
    },
    findRun(id, by) {
      const homes = [...targets.values()].map(({ store }) => store);
      return lines.findRun(id, homes, by);
    },
    work: () => lines.work(),
    remotes: () => [...new Set([...targets.values()].flatMap(remotesOf))],
    verify: (options) => askFor({ type: 'verify', ...options }, options),
    async tidy() {
      await askFor({ type: 'tidy' }, { trigger: 'cli' }).done;
      if (!stopping.signal.aborted) await tidyState(config, [...targets.values()], mirrors, stopping.signal);
    },
    history: (environment, target, by) => findEnvironment(visibleTo(config, by), environment, target).history,
    rollback(name, { to, reason, history: asked, ...asker }) {
      return command(
        name,
        asker,
        { action: 'rollback', reason, details: asFlags({ to }) },
        ({ environment, history }) => {
          return { type: 'rollback', environment, to, history: asked ?? history, by: asker.by };
        },
      );
    },
    unpin: (name, asker) =>
      command(name, asker, { action: 'unpin' }, ({ environment }) => ({ type: 'unpin', environment, by: asker.by })),
    adoptPin(target, environment, pin) {
      const directory = directoryOf(environment);
      if (!isSafeName(directory) || directory.startsWith('.'))
        throw new UsageError('bad_pin', `"${environment}" cannot be an environment.`);
      return askFor({ type: 'adopt-pin', environment, pin }, { trigger: 'fleet', target });
    },
    gateRestarts(restartGate) {
      hooks = { ...hooks, restartGate };
    },
    checkNodes(nodeCheck) {
      hooks = { ...hooks, nodeCheck };
    },
    reconfigure(next) {
      const before = targets;
      targets = openTargets(next, before);
      for (const [name, target] of before) if (target.store !== targets.get(name)?.store) closeTarget(target);
      if (!isDeepStrictEqual(connectionKeys(next), connectionKeys(config))) mirrors.connections.close();
      if (next.state_dir !== config.state_dir) mirrors = new Mirrors(next.state_dir);
      config = next;
    },
    async close() {
      const reason = new Failure('stopped', 'gitroots was stopped. The next run finishes the work.');
      stopping.abort(reason);
      const patience = setTimeout(() => killing.abort(reason), patienceMs);
      await lines.drain();
      clearTimeout(patience);
      audit.flush();
      mirrors.close();
      for (const target of targets.values()) closeTarget(target);
    },
  };
}

const connectionKeys = ({ credentials, ssh_sharing, state_dir }: Config) => [credentials, ssh_sharing, state_dir];

function openTargets(config: Config, earlier: ReadonlyMap<string, Target>): Map<string, Target> {
  checkFormat(config.state_dir);
  return new Map(
    Object.entries(config.targets).map(([name, target]) => [name, openTarget(name, target, config, earlier.get(name))]),
  );
}

function closeTarget({ store }: Target): void {
  closeJudge(store);
  closeStore(store);
}
