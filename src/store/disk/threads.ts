import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import type { Finding } from './inspect.js';
import { doWork, type DiskWork } from './work.js';
import type { Answer } from './worker.js';

export const threads = Math.min(4, availableParallelism());

/** Up to this many files take a few milliseconds: less than starting a thread, and too little to hold up a webhook. */
const fewFiles = 200;
/** A thread holds about 15 MB, so none is kept for long, and a second one hardly at all. */
const idleMs = 5000;
const secondIdleMs = 500;

const limit = pLimit(threads);
const idle = new Map<Worker, NodeJS.Timeout>();

/** Does work that touches about `files` files: here if they are few, or else on a worker thread. */
export async function onDisk(work: DiskWork, files: number, isUrgent = false): Promise<Finding[]> {
  if (files <= fewFiles) return doWork(work);
  const answer = await (isUrgent ? ask(work) : limit(ask, work));
  if ('findings' in answer) return answer.findings;
  throw Object.assign(new Error(answer.message), { code: answer.code });
}

async function ask(work: DiskWork): Promise<Answer> {
  // The last one that was used, so that the others come to their end.
  const waiting = [...idle.keys()].at(-1);
  const worker =
    waiting ?? new Worker(new URL('worker.js', import.meta.url), { resourceLimits: { maxYoungGenerationSizeMb: 4 } });
  clearTimeout(idle.get(worker));
  idle.delete(worker);
  worker.ref();
  worker.postMessage(work);
  const [answer] = (await once(worker, 'message')) as [Answer];
  const retire = (): void => {
    idle.delete(worker);
    void worker.terminate();
  };
  worker.unref();
  idle.set(worker, setTimeout(retire, idle.size === 0 ? idleMs : secondIdleMs).unref());
  return answer;
}
