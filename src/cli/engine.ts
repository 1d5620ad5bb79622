import type { Command } from 'commander';
import { messageOf } from '../system/errors.js';
import { startParts } from '../parts/index.js';
import type { Engine } from '../engine/engine.js';
import { redact } from '../system/secrets.js';
import { describeWait } from '../engine/activity.js';
import { createEngine } from '../engine/create.js';
import { becomeStateOwner } from './identity.js';
import { printError } from './output.js';
import { configOf } from './program.js';

/** Runs the core in this process for one command. The lock keeps it and a daemon out of each other's way. */
export async function withEngine<T>(
  command: Command,
  use: (engine: Engine) => Promise<T>,
  { parts = true } = {},
): Promise<T> {
  const config = await configOf(command);
  await becomeStateOwner(config);
  const engine = createEngine(config);
  const stop = (): void => void engine.close();
  engine.events.on('trouble', (error) => printError(`warning: ${redact(messageOf(error))}`));
  engine.events.on('waiting', (work) => printError(`waiting: ${describeWait(work)}`));
  const started = parts ? await startParts(engine, 'command') : undefined;
  const clearProgress = showProgress(engine);
  process.once('SIGINT', stop).once('SIGTERM', stop);
  try {
    return await use(engine);
  } finally {
    process.off('SIGINT', stop).off('SIGTERM', stop);
    clearProgress();
    await started?.stop();
    await engine.close();
  }
}

const verbs: Readonly<Record<string, string>> = {
  fetch: 'fetching remotes',
  build: 'building environments',
  verify: 'checking environments',
};

/** One line on a terminal, which a run of under a quarter of a second never shows. */
function showProgress({ events }: Engine): () => void {
  if (!process.stderr.isTTY) return () => {};
  const started = Date.now();
  const lines = new Map<string, string>();
  const clear = (): void => void process.stderr.write('\r\x1b[K');
  events.on('progress', ({ target, step, done, total }) =>
    lines.set(target, `${target}: ${verbs[step] ?? step} ${done}/${total}`),
  );
  events.on('run', ({ targets }) => {
    for (const target of targets) lines.delete(target);
    clear();
  });
  events.prependListener('waiting', clear);
  const timer = setInterval(() => {
    const line = `${[...lines.values()].join('; ')} (${Math.round((Date.now() - started) / 1000)} s)`;
    if (lines.size > 0) process.stderr.write(`\r\x1b[K${line.slice(0, (process.stderr.columns || 80) - 1)}`);
  }, 250);
  return () => {
    clearInterval(timer);
    clear();
  };
}
