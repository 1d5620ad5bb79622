import { parentPort } from 'node:worker_threads';
import { errorCode, messageOf } from '../../system/errors.js';
import type { Finding } from './inspect.js';
import { doWork, type DiskWork } from './work.js';

export type Answer = { readonly findings: Finding[] } | { readonly message: string; readonly code: string | undefined };

parentPort?.on('message', (work: DiskWork) => {
  let answer: Answer;
  try {
    answer = { findings: doWork(work) };
  } catch (error) {
    // An error loses its code on the way to another thread.
    answer = { message: messageOf(error), code: errorCode(error) };
  }
  parentPort?.postMessage(answer);
});
