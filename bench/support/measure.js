import { watch } from 'node:fs';
import { run } from './shell.js';

/** How many milliseconds `work` takes. */
export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** A figure, as results hold it. One that was not measured is `{ absent: why }`. */
export function figure(...samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const round = (value) => Math.round(value * 100) / 100;
  return { value: round((sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2), samples: samples.map(round) };
}

/** Writes dirty pages out, so that the next tool does not pay for the last one's. */
export const flush = (folder) => run(['sync', '--file-system', folder]);

/** The megabytes that a folder takes on disk, with hard links counted once. */
export const diskUse = async (folder) => Number.parseInt(await run(['du', '-s', '--block-size=1', folder])) / 1e6;

/**
 * Calls `start`, and gives the milliseconds until `isThere` holds. It looks only when something in `dir` changes: a
 * busy loop would take a core from what is being timed.
 */
export async function timeUntil(dir, isThere, start) {
  let watcher, limit;
  const seen = new Promise((resolve, reject) => {
    watcher = watch(dir, () => isThere() && resolve(performance.now())).on('error', reject);
    limit = setTimeout(() => reject(new Error(`What was pushed never appeared in ${dir}.`)), 180_000);
  });
  try {
    const started = performance.now();
    const [ended] = await Promise.all([seen, start()]);
    return ended - started;
  } finally {
    watcher.close();
    clearTimeout(limit);
  }
}

export const progress = (text) => console.error(`[${process.uptime().toFixed(0).padStart(4)} s] ${text}`);
