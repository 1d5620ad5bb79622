import { setMaxListeners } from 'node:events';
import { toProblem } from '../../../system/errors.js';
import { buildImage } from './build.js';
import type { Order, Reply } from './root-builder.js';

// The other end of root-builder.ts.

const stopping = new AbortController();
setMaxListeners(0, stopping.signal);
const reply = (message: Reply): void => void process.send?.(message, undefined, {}, () => {});

process.on('disconnect', () => process.exit());
process.on('message', (order: Order) => {
  if (order === 'stop') return stopping.abort();
  const { id, job, timeout } = order;
  buildImage(job, { timeout, signal: stopping.signal, onLine: (line) => reply({ id, line }) }).then(
    () => reply({ id }),
    (error: unknown) => reply({ id, problem: toProblem(error) }),
  );
});
// It may have gone while this was loading.
if (!process.connected) process.exit();
