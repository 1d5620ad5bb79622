import { killGroup, spawnGroup } from '../../../system/process-group.js';
import type { Machine } from './machine.js';
import type { Script } from './script.js';
import { Transcript } from './transcript.js';

export interface SessionOptions {
  readonly ssh: readonly string[];
  /** In seconds. */
  readonly timeout: number;
  readonly signal: AbortSignal;
}

export interface Session {
  readonly stdout: Transcript;
  readonly stderr: Transcript;
  readonly sshExitCode: number | null;
  readonly cutShort?: 'timeout' | 'stopped';
}

export const outputLimit = 4 * 1024 * 1024;
const stderrLimit = 64 * 1024;
/** How long ssh may stay once its input has ended: a task that starts a daemon leaves the session open. */
const lingerMs = 3000;

/** Feeds a script to `sh` on the machine. It rejects only if ssh cannot be started. */
export function runSession(
  machine: Machine,
  { mark, greeting, work }: Script,
  { ssh, timeout, signal }: SessionOptions,
): Promise<Session> {
  const [program = '', ...args] = [...ssh, ...sshArguments(machine)];
  const [stdout, stderr] = [new Transcript(mark, outputLimit), new Transcript(mark, stderrLimit)];
  return new Promise((resolve, reject) => {
    const child = spawnGroup(program, args);
    child.on('error', reject);
    if (child.pid === undefined) return;

    let cutShort: Session['cutShort'];
    let linger: NodeJS.Timeout | undefined;
    const finish = (): void => {
      clearTimeout(limit);
      clearTimeout(linger);
      signal.removeEventListener('abort', stop);
      killGroup(child);
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
      resolve({ stdout, stderr, sshExitCode: child.exitCode, cutShort });
    };
    /** If the task still runs, the end of its input makes the script kill it. */
    const hangUp = (): void => {
      child.stdin.destroy();
      linger ??= setTimeout(() => setImmediate(finish), lingerMs);
    };
    const cut = (reason: Session['cutShort']): void => {
      cutShort ??= reason;
      if (stdout.started) hangUp();
      else finish();
    };
    const stop = (): void => cut('stopped');
    const limit = setTimeout(() => cut('timeout'), Math.min(timeout * 1000, 2 ** 31 - 1));
    signal.addEventListener('abort', stop);

    child.stdout.on('data', (chunk: Buffer) => {
      const waiting = !stdout.started;
      stdout.push(chunk);
      // Only now, so that a machine which is reported as not reached has surely run nothing.
      if (waiting && stdout.started) for (const part of work) child.stdin.write(part);
      if (stdout.exitCode !== undefined) hangUp();
    });
    child.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
    child.on('exit', hangUp).on('close', finish);
    child.stdin.on('error', () => {}); // The exit code and stderr say why.
    child.stdin.write(greeting);
  });
}

/** ssh takes the first value of an option, so `tasks.ssh` can overrule these. */
function sshArguments({ user, host, port }: Machine): string[] {
  return [
    ...['BatchMode=yes', 'ConnectTimeout=30', 'RemoteCommand=none'].flatMap((option) => ['-o', option]),
    '-T',
    ...(user === undefined ? [] : ['-l', user]),
    ...(port === undefined ? [] : ['-p', port]),
    '--',
    host,
    'exec sh -s',
  ];
}
