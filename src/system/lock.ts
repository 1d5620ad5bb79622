import { closeSync, openSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { takePlace } from './abort.js';
import { Failure } from './errors.js';
import { keepAlive, killGroup, spawnGroup, type Child } from './process-group.js';

// Node has no flock(2), so a small shell holds each lock for us, until its input gives a line or ends with our death.
// It is kept for the next lock: forking from it is several times quicker than forking from Node.
const holderScript = `
trap '' HUP INT TERM
while read -r mode && IFS= read -r file; do
  { if flock "$mode" 9; then echo held && read -r _; else [ "$?$mode" = 1-n ]; fi; } 9>>"$file" || exit
  echo free
done`;

/** Resolves once the lock is free for others. It never rejects. */
export type Unlock = () => Promise<void>;

const idle: Child[] = [];
const mostIdle = 6;
/** Those who wait within this process need no shell each. */
const lines = new Map<string, LimitFunction>();

/** Runs `work` while no other holder, in any process, has `file`. Its folder must exist. */
export async function withLock<T>(file: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const unlock = await takeLock(file, signal);
  try {
    return await work();
  } finally {
    void unlock();
  }
}

export async function takeLock(file: string, signal?: AbortSignal): Promise<Unlock> {
  return (await inLine(file, '-x', signal)) ?? cannotLock(file);
}

/** Like `takeLock`, but it gives nothing if somebody else has the lock. */
export async function tryLock(file: string): Promise<Unlock | undefined> {
  await setImmediate(); // A place that was just freed is not counted as free at once.
  return lines.get(file)?.activeCount ? undefined : inLine(file, '-n', undefined);
}

/** Any number can share a lock. They keep out `takeLock` and `tryLock`. */
export async function shareLock(file: string, signal?: AbortSignal): Promise<Unlock> {
  return (await flock(file, '-s', signal)) ?? cannotLock(file);
}

async function inLine(file: string, mode: string, signal: AbortSignal | undefined): Promise<Unlock | undefined> {
  const line = lines.get(file) ?? pLimit(1);
  lines.set(file, line);
  const leave = await takePlace(line, signal);
  let unlock: Unlock | undefined;
  try {
    const held = (unlock = await flock(file, mode, signal));
    return held && (() => held().then(leave));
  } finally {
    if (unlock === undefined) leave();
  }
}

async function flock(file: string, mode: string, signal: AbortSignal | undefined): Promise<Unlock | undefined> {
  signal?.throwIfAborted();
  // Whoever can open the file can hold it for ever, hence the mode.
  closeSync(openSync(file, 'a', 0o600));
  const holder = idle.pop() ?? startHolder();
  const abort = (): void => killGroup(holder);
  const rest = (): void => {
    keepAlive(holder, false);
    if (idle.length < mostIdle) idle.push(holder);
    else holder.stdin.end();
  };
  keepAlive(holder, true);
  signal?.addEventListener('abort', abort);
  const answer = await ask(holder, `${mode}\n${file}\n`);
  signal?.removeEventListener('abort', abort);
  signal?.throwIfAborted();
  if (answer === undefined) cannotLock(file);
  if (answer === 'free') {
    rest();
    return undefined;
  }
  return async () => {
    if (await ask(holder, '\n')) rest();
  };
}

function startHolder(): Child {
  const holder = spawnGroup('/bin/sh', ['-c', holderScript], { cwd: '/' });
  holder.stdin.on('error', () => {}); // Its exit says more.
  holder.on('exit', () => {
    if (idle.includes(holder)) idle.splice(idle.indexOf(holder), 1);
  });
  return holder;
}

/** The holder's next line, or nothing if it has died. */
function ask(holder: Child, text: string): Promise<string | undefined> {
  return new Promise((resolve) => {
    if (holder.exitCode !== null || holder.signalCode !== null) return resolve(undefined);
    const settle = (line: unknown): void => {
      holder.off('exit', settle).off('error', settle).stdout.off('data', settle);
      resolve(line instanceof Buffer ? line.toString().trim() : undefined);
    };
    holder.on('exit', settle).on('error', settle).stdout.on('data', settle);
    holder.stdin.write(text);
  });
}

function cannotLock(file: string): never {
  const advice = 'gitroots needs the flock program (util-linux) and a file system that has locks.';
  throw new Failure('lock_failed', `Cannot lock ${file}. ${advice}`);
}
