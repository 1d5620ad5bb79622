import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { errorCode, messageOf } from '../../system/errors.js';
import { spawnGroup, type Child } from '../../system/process-group.js';

export interface Execution {
  /** In seconds. */
  readonly timeout: number;
  readonly signal: AbortSignal;
  readonly onLine: (line: string) => void;
}

interface Options extends Execution {
  readonly cwd?: string;
  readonly env: NodeJS.ProcessEnv;
  /** Takes stdout, which then never reaches `onLine`. */
  readonly onStdout?: (chunk: Buffer) => void;
  /** Kill it without asking first. */
  readonly abrupt?: boolean;
}

export type Ending = { readonly code: number | null; readonly text: string };

/** How long a tool gets to save its state and free its locks. */
const graceMs = 20_000;
/** How long to go on reading after the exit: a command that starts a daemon leaves its pipes open. */
const drainMs = 200;
const longestLine = 64 * 1024;

/**
 * Unlike `runCommand`, this stops a command as Ctrl-C would, and kills it only later: OpenTofu and Pulumi lose track
 * of what they were creating when they are killed. It throws only if it was stopped.
 */
export async function execute([program = '', ...args]: readonly string[], options: Options): Promise<Ending> {
  options.signal.throwIfAborted();
  let child: Child;
  try {
    child = spawnGroup(program, args, { cwd: options.cwd, env: options.env });
    await once(child, 'spawn');
  } catch (error) {
    const text = errorCode(error) === 'ENOENT' ? 'was not found' : `could not start (${messageOf(error)})`;
    return { code: null, text };
  }
  child.stdin.destroy();
  const flushes = [readLines(child.stderr, options.onLine)];
  if (options.onStdout) child.stdout.on('data', options.onStdout);
  else flushes.push(readLines(child.stdout, options.onLine));

  const timers: NodeJS.Timeout[] = [];
  const after = (ms: number): Promise<unknown> => new Promise((resolve) => timers.push(setTimeout(resolve, ms)));
  const [exited, closed] = [once(child, 'exit'), once(child, 'close')];
  const listening = new AbortController();
  const stopped = options.signal.aborted ? undefined : once(options.signal, 'abort', listening);
  const cause = await Promise.race([
    exited.then(() => 'exit'),
    after(Math.min(options.timeout * 1000, 2 ** 31 - 1)).then(() => 'limit'),
    Promise.resolve(stopped).then(() => 'stop'),
  ]);
  listening.abort();
  if (cause !== 'exit') {
    // A wrapping shell may end before the tool that it runs, whose pipes tell when it has finished.
    signalGroup(child, options.abrupt ? 'SIGKILL' : 'SIGINT');
    await Promise.race([closed, after(graceMs)]);
    signalGroup(child, 'SIGKILL');
    await exited;
  }
  // The immediate lets a busy event loop read what is already in the pipes.
  await Promise.race([closed, after(drainMs).then(() => new Promise(setImmediate))]);
  timers.forEach(clearTimeout);
  for (const pipe of [child.stdout, child.stderr]) if (!pipe.destroyed) pipe.removeAllListeners('data').unref();
  for (const flush of flushes) flush();

  if (cause === 'stop') options.signal.throwIfAborted();
  if (cause === 'limit') return { code: null, text: `did not finish within ${options.timeout} s` };
  const code = child.exitCode;
  return { code, text: code === null ? `was killed by ${child.signalCode}` : `exited with ${code}` };
}

function signalGroup({ pid }: Child, signal: NodeJS.Signals): void {
  try {
    if (pid !== undefined) process.kill(-pid, signal);
  } catch {
    // It has ended.
  }
}

/** Returns a function that hands over an unfinished last line. */
function readLines(stream: Readable, onLine: (line: string) => void): () => void {
  let rest = '';
  const flush = (): void => {
    if (rest !== '') onLine(rest);
    rest = '';
  };
  stream.setEncoding('utf8').on('data', (text: string) => {
    const lines = (rest + text).split(/\r*\n|\r/);
    rest = lines.pop() ?? '';
    for (const line of lines) onLine(line);
    if (rest.length > longestLine) flush();
  });
  return flush;
}
