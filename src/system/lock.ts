import { closeSync, openSync } from 'node:fs';
import { Failure } from './errors.js';
import { keepAlive, killGroup, spawnGroup, type Child } from './process-group.js';

// Node has no flock(2), so a small shell holds each lock for us, until its input gives a line or ends with our death.
// It is kept for the next lock: forking from it is several times quicker than forking from Node.
const holderScript = `
trap '' HUP INT TERM
while IFS= read -r file; do
  { flock 9 && echo held && read -r _; } 9>>"$file" || exit
done`;

const idle: Child[] = [];
const mostIdle = 4;

/** Runs `work` while no other holder, in any process, has `file`. Its folder must exist. */
export async function withLock<T>(file: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const unlock = await takeLock(file, signal);
  try {
    return await work();
  } finally {
    unlock();
  }
}

/** Waits for the lock, and gives the function that frees it. */
export async function takeLock(file: string, signal?: AbortSignal): Promise<() => void> {
  signal?.throwIfAborted();
  // Whoever can open the file can hold it for ever, hence the mode.
  closeSync(openSync(file, 'a', 0o600));
  const holder = idle.pop() ?? startHolder();
  keepAlive(holder, true);
  await acquire(holder, file, signal);
  return () => {
    keepAlive(holder, false);
    if (idle.length < mostIdle && holder.exitCode === null && holder.signalCode === null) {
      holder.stdin.write('\n');
      idle.push(holder);
    } else {
      holder.stdin.end('\n');
    }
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

function acquire(holder: Child, file: string, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => killGroup(holder);
    const settle = (): void => {
      signal?.removeEventListener('abort', abort);
      holder.stdout.off('data', held);
      holder.off('exit', failed).off('error', failed);
    };
    const held = (): void => {
      settle();
      resolve();
    };
    const failed = (): void => {
      settle();
      const advice = 'gitroots needs the flock program (util-linux) and a file system that has locks.';
      reject(signal?.aborted ? signal.reason : new Failure('lock_failed', `Cannot lock ${file}. ${advice}`));
    };
    signal?.addEventListener('abort', abort);
    holder.on('exit', failed).on('error', failed).stdout.on('data', held);
    holder.stdin.write(`${file}\n`);
  });
}
