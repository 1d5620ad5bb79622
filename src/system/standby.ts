import { keepAlive, spawnGroup, type Child } from './process-group.js';
import { shellQuote } from './shell-quote.js';

// Forking Node takes as long as a short git command. So a shell is started ahead of need, and then becomes the command.

type Variables = Readonly<Record<string, string | undefined>>;

/** Long enough for the answer to whatever has just ended to go out first. */
const delayMs = 10;

let waiting: Child | undefined;
let timer: NodeJS.Timeout | undefined;

/** Has a shell ready soon, for the next `takeStandby`. */
export function prepareStandby(): void {
  timer ??= setTimeout(() => {
    timer = undefined;
    try {
      waiting ??= start();
    } catch {
      // The next command starts in the usual way, and says what is wrong.
    }
  }, delayMs).unref();
}

/**
 * Turns the waiting shell, if there is one, into this command, with no input. `variables` are laid over the environment
 * that this process had at `prepareStandby`. A program that is not found exits with 127.
 */
export function takeStandby(argv: readonly string[], cwd: string, variables: Variables): Child | undefined {
  const shell = waiting;
  if (shell === undefined) return undefined;
  const entries = Object.entries(variables);
  const lines = [
    `cd ${shellQuote(cwd)} || exit`,
    ...entries.map(([name, value]) => (value === undefined ? `unset ${name}` : `export ${name}=${shellQuote(value)}`)),
    `exec ${argv.map(shellQuote).join(' ')} </dev/null\n`,
  ];
  const script = lines.join('\n');
  if (script.includes('\0') || !entries.every(([name]) => /^[A-Za-z_]\w*$/.test(name))) return undefined;
  waiting = undefined;
  keepAlive(shell, true);
  shell.stdin.write(script);
  return shell;
}

function start(): Child | undefined {
  const shell = spawnGroup('/bin/sh', [], { cwd: '/' });
  const forget = (): void => {
    if (waiting === shell) waiting = undefined;
  };
  shell.on('error', forget).on('exit', forget);
  if (shell.pid === undefined) return undefined;
  shell.stdin.on('error', forget);
  keepAlive(shell, false);
  return shell;
}
