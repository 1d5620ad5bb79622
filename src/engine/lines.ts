import { LRUCache } from 'lru-cache';
import { maySee, type Actor } from '../config/actor.js';
import type { Home } from '../store/index.js';
import type { Services } from '../sync/contexts.js';
import { concernsGeneration, isPush } from '../sync/hints.js';
import { JobList } from '../sync/job-list.js';
import type { Hint, Run, Trigger } from '../sync/run.js';
import { protectedGenerations } from '../sync/target.js';
import { Activity, type Work } from './activity.js';
import { Alarm } from './alarm.js';
import { carryOut, type Outlets } from './carry-out.js';
import type { Engine } from './engine.js';
import { Queue, type Request, type Task } from './queue.js';
import { combineRuns, idSeparator } from './results.js';
import { Retries } from './retries.js';
import { findRuns } from './run-log.js';

/** What a target's runs share. It outlives a reload. */
interface Line {
  readonly queue: Queue;
  readonly jobs: JobList;
  readonly alarm: Alarm;
  readonly retries: Retries;
}

export interface Wiring extends Pick<Services, 'stopping' | 'killing'> {
  readonly events: Engine['events'];
  current(target: string): ReturnType<Services['current']>;
}

/** The runs of every target: those that wait, those that are running, and those that have ended lately. */
export class Lines {
  private readonly lines = new Map<string, Line>();
  private readonly activity = new Activity((work) => this.wiring.events.emit('waiting', work));
  private readonly recent = new LRUCache<string, Run>({
    maxSize: 10_000,
    sizeCalculation: (run) => run.environments.length + 10,
  });

  constructor(private readonly wiring: Wiring) {}

  of(name: string): Line {
    const line = this.lines.get(name) ?? {
      queue: new Queue((request, endTurn) => this.start(name, request, endTurn)),
      jobs: new JobList(),
      alarm: new Alarm(() => this.followUp(name, { trigger: 'retry' })),
      retries: new Retries((hint) => this.followUp(name, hint)),
    };
    this.lines.set(name, line);
    return line;
  }

  addHint(name: string, hint: Hint): Request {
    const { queue, jobs } = this.of(name);
    const { target } = this.wiring.current(name);
    if (isPush(hint)) jobs.notePush();
    const isProtected = (target ? protectedGenerations(target) : []).some((live) => concernsGeneration(hint, live));
    return queue.addHint(hint, isProtected);
  }

  addTask(name: string, task: Task, trigger: Trigger): Request {
    return this.of(name).queue.addTask(task, trigger);
  }

  /** A run that has ended long ago is looked up in the logs of `homes`. */
  findRun(id: string, homes: readonly Home[], by: Actor | undefined): Run | 'pending' | undefined {
    const { lines, recent } = this;
    const ids = id.split(idSeparator, 100);
    const isPending = (one: string): boolean =>
      !recent.has(one) && [...lines].some(([name, { queue }]) => maySee(by, name) && queue.has(one));
    const ended = ids.filter((one) => !isPending(one));
    const logged = findRuns(homes, new Set(ended.filter((one) => !recent.has(one))));
    const shares = ended.flatMap((one) => recent.get(one) ?? logged.get(one) ?? []);
    if (shares.length < ended.length || shares.some((run) => !run.targets.every((name) => maySee(by, name))))
      return undefined;
    return ended.length < ids.length ? 'pending' : combineRuns(shares);
  }

  work(): Work[] {
    const queued = [...this.lines].flatMap(([target, { queue }]) =>
      queue.waiting().map(({ id, requestedAt }): Work => {
        return { target, run: id, state: 'queued', step: 'queue', waiting_for: 'an earlier run', since: requestedAt };
      }),
    );
    return [...this.activity.list(), ...queued];
  }

  /** After `stopping` has been aborted: waits for the runs to end. */
  async drain(): Promise<void> {
    await Promise.all([...this.lines.values()].map(({ queue }) => queue.idle()));
    for (const { alarm, retries } of this.lines.values()) for (const timer of [alarm, retries]) timer.clear();
  }

  private followUp(name: string, hint: Hint): void {
    if (this.wiring.current(name).target && !this.wiring.stopping.aborted) this.addHint(name, hint);
  }

  private start(target: string, request: Request, planned: () => void): Promise<void> {
    const { events, stopping, killing } = this.wiring;
    const { queue, jobs, alarm, retries } = this.of(target);
    const services: Services = {
      current: () => this.wiring.current(target),
      jobs,
      stopping,
      killing,
      begin: (doing) => this.activity.begin(target, request.id, doing),
      progress: (step, done, total) => events.emit('progress', { target, step, done, total }),
      planned,
      request: (hint) => this.followUp(target, hint),
    };
    const outlets: Outlets = {
      target,
      publish: (run, isNews) => {
        retries.follow(run);
        this.recent.set(run.id, run);
        request.finish(run);
        try {
          if (isNews) events.emit('run', run);
        } catch (error) {
          events.emit('trouble', error);
        }
      },
      onPin: (environment, pin) => events.emit('pin', { target, environment, pin }),
      wake: (at) => alarm.set(at),
      isBusy: () => queue.hasNewer(request),
      trouble: (error) => stopping.aborted || events.emit('trouble', error),
    };
    return carryOut(request, services, outlets);
  }
}
