import { spawn, type ChildProcess, type ChildProcessByStdio } from 'node:child_process';
import type { Socket } from 'node:net';

export type Child = ChildProcessByStdio<Socket, Socket, Socket>;

// Keeps a list of the running groups, and kills them when its input ends: that is, when we die, even by kill -9.
const reaperScript = `
groups=' '
while read -r sign group; do
  if [ "$sign" = + ]; then groups="$groups$group "; else groups="\${groups%% $group *} \${groups#* $group }"; fi
done
for group in $groups; do kill -9 "-$group" 2>/dev/null; done`;

let reaper: Child | undefined;
const running = new Set<number>();

/**
 * Starts a program in a session of its own: it has no terminal to prompt on, and it does not outlive this process,
 * unless a kill -9 comes during this very call.
 */
export function spawnGroup(
  program: string,
  args: readonly string[],
  options: { readonly cwd?: string; readonly env?: NodeJS.ProcessEnv } = {},
): Child {
  reaper ??= startReaper();
  const child = spawn(program, args, { ...options, detached: true }) as Child;
  const { pid } = child;
  if (pid !== undefined) {
    running.add(pid);
    reaper.stdin.write(`+ ${pid}\n`);
    child.on('exit', () => {
      running.delete(pid);
      reaper?.stdin.write(`- ${pid}\n`);
    });
  }
  return child;
}

export function killGroup(child: ChildProcess): void {
  if (child.pid === undefined || !running.has(child.pid)) return;
  try {
    process.kill(-child.pid, 'SIGKILL');
  } catch {
    // It has just ended.
  }
}

/** Says whether a long-lived helper keeps this process from ending. */
export function keepAlive(child: Child, alive: boolean): void {
  for (const handle of [child, child.stdin, child.stdout, child.stderr]) handle[alive ? 'ref' : 'unref']();
}

function startReaper(): Child {
  const child = spawn('/bin/sh', ['-c', reaperScript], { cwd: '/', detached: true }) as Child;
  const forget = (): void => {
    if (reaper === child) reaper = undefined;
  };
  child.on('error', forget).on('exit', forget).stdin.on('error', forget);
  for (const pid of running) child.stdin.write(`+ ${pid}\n`);
  keepAlive(child, false);
  return child;
}
