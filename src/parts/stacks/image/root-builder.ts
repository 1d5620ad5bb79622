import { fork } from 'node:child_process';
import { Failure, type Problem } from '../../../system/errors.js';
import type { BuildImage, ImageJob } from './job.js';

export type Order = { readonly id: number; readonly job: ImageJob; readonly timeout: number } | 'stop';
export type Reply = { readonly id: number; readonly line?: string; readonly problem?: Problem };

/**
 * Under sudo, gitroots drops to the owner of its state, and images need root. So a process that stays root is started
 * first. It builds images and writes nothing else, and it ends when this one does.
 */
export function startRootBuilder(): { buildImage: BuildImage; close(): void } {
  const child = fork(new URL('root-process.js', import.meta.url), {
    detached: true,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const builds = new Map<number, (reply: Omit<Reply, 'id'>) => void>();
  const lost = { problem: { code: 'image_failed', message: 'the process that builds images has ended.' } };
  const failAll = (): void => builds.forEach((hear) => hear(lost));
  child.on('message', (reply: Reply) => builds.get(reply.id)?.(reply));
  child.on('error', failAll).on('exit', failAll);
  const order = (message: Order): void => void child.send(message);
  let count = 0;

  const buildImage: BuildImage = (job, { timeout, signal, onLine }) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const id = count++;
      const stop = (): void => order('stop');
      signal.addEventListener('abort', stop);
      builds.set(id, ({ line, problem }) => {
        if (line !== undefined) return onLine(line);
        builds.delete(id);
        signal.removeEventListener('abort', stop);
        if (problem) reject(new Failure(problem.code, problem.message));
        else resolve();
      });
      order({ id, job, timeout });
    });
  const close = (): void => {
    if (child.connected) child.disconnect();
  };
  return { buildImage, close };
}
