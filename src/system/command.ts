import { Failure, errorCode, messageOf } from './errors.js';
import { killGroup, spawnGroup, type Child } from './process-group.js';
import { takeStandby } from './standby.js';

export interface CommandOptions {
  /** In seconds. */
  readonly timeout: number;
  readonly cwd?: string;
  /** Added to this process's environment; `undefined` takes a variable out. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly input?: string | Uint8Array;
  /** How many bytes to keep of each stream, counted from its end. */
  readonly keep?: number;
  readonly onOutput?: (chunk: Buffer, stream: 'stdout' | 'stderr') => void;
  readonly signal?: AbortSignal;
  /** Somebody waits for it, and it has no input: it may use the shell that is on standby. */
  readonly urgent?: boolean;
}

export interface CommandResult {
  readonly ok: boolean;
  readonly exitCode: number | null;
  readonly timedOut: boolean;
  /** How it ended, to follow its name in a sentence: "exited with 3". */
  readonly ending: string;
  readonly stdout: string;
  readonly stderr: string;
}

const defaultKeep = 64 * 1024;
/** How long to go on reading after the exit: a command that starts a daemon leaves its pipes open. */
const drainMs = 200;

/** Runs an argument list without a shell. At the time limit its whole process group is killed. It never rejects. */
export function runCommand(argv: readonly string[], options: CommandOptions): Promise<CommandResult> {
  const [program = '', ...args] = argv;
  const keep = options.keep ?? defaultKeep;
  const tails = { stdout: new Tail(keep), stderr: new Tail(keep) };
  return new Promise((resolve) => {
    let timedOut = false;
    const end = (exitCode: number | null, ending: string): void => {
      const [stdout, stderr] = [tails.stdout.text(), tails.stderr.text()];
      resolve({ ok: exitCode === 0, exitCode, timedOut, ending, stdout, stderr });
    };
    const notStarted = (error: unknown): void =>
      end(null, errorCode(error) === 'ENOENT' ? 'was not found' : `could not start (${messageOf(error)})`);
    if (options.signal?.aborted) return end(null, 'was stopped');

    let child: Child;
    let standby: Child | undefined;
    try {
      const { urgent, cwd, env = {} } = options;
      standby = urgent ? takeStandby(argv, cwd ?? process.cwd(), env) : undefined;
      child = standby ?? spawnGroup(program, args, { cwd, env: { ...process.env, ...env } });
    } catch (error) {
      return notStarted(error);
    }
    const stop = (): void => killGroup(child);
    const limit = setTimeout(
      () => {
        timedOut = true;
        stop();
      },
      Math.min(options.timeout * 1000, 2 ** 31 - 1),
    );
    const disarm = (): void => {
      clearTimeout(limit);
      options.signal?.removeEventListener('abort', stop);
    };
    options.signal?.addEventListener('abort', stop);
    child.on('error', (error) => {
      disarm();
      notStarted(error);
    });
    if (child.pid === undefined) return;

    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].on('data', (chunk: Buffer) => {
        tails[stream].push(chunk);
        options.onOutput?.(chunk, stream);
      });
    }
    child.stdin.on('error', () => {}); // A command need not read its input.
    child.stdin.end(options.input ?? '');
    child.on('exit', (code, signal) => {
      disarm();
      const finish = (): void => {
        clearTimeout(drain);
        for (const pipe of [child.stdout, child.stderr]) if (!pipe.destroyed) pipe.unref();
        if (timedOut) end(null, `did not finish within ${options.timeout} s`);
        else if (options.signal?.aborted && code === null) end(null, 'was stopped');
        else if (standby && code === 127) end(null, 'was not found');
        else end(code, code === null ? `was killed by ${signal}` : `exited with ${code}`);
      };
      // The immediate lets a busy event loop read what is already in the pipes.
      const drain = setTimeout(() => setImmediate(finish), drainMs);
      child.on('close', finish);
    });
  });
}

/** Like `runCommand`, but anything other than exit 0 is a `Failure` with `code` that quotes the command's output. */
export async function runOrFail(
  code: string,
  argv: readonly string[],
  options: CommandOptions,
): Promise<CommandResult> {
  const result = await runCommand(argv, options);
  if (result.ok) return result;
  const output = `${result.stdout}${result.stderr}`.trim();
  throw new Failure(code, `${label(argv)} ${result.ending}${output === '' ? '.' : `:\n${output}`}`);
}

/** How messages call a command. Its arguments are left out, as one may be a token. */
export function label([program, ...args]: readonly string[]): string {
  return `"${program}${args.length > 0 ? ' …' : ''}"`;
}

class Tail {
  private readonly chunks: Buffer[] = [];
  private size = 0;

  constructor(private readonly keep: number) {}

  push(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.size += chunk.length;
    while (this.size - (this.chunks[0]?.length ?? 0) > this.keep) this.size -= this.chunks.shift()?.length ?? 0;
  }

  text(): string {
    return Buffer.concat(this.chunks)
      .subarray(Math.max(0, this.size - this.keep))
      .toString();
  }
}
