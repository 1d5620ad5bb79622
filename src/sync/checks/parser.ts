import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { endsWithin } from '../../system/abort.js';
import { Failure, messageOf } from '../../system/errors.js';
import { parseJson } from '../../system/files.js';
import { keepAlive, killGroup, spawnGroup, type Child } from '../../system/process-group.js';
import type { Checks, Reading } from '../../targets/checks.js';

// A parser is a script in templates/checks/. Each message is one line of JSON. Once it has loaded, it sends a `Greeting`.
// Then it answers each `Reading`, which comes with its `content` in base64, with a `Verdict`.

export interface Greeting {
  readonly version: string;
  /** A file of Salt or Puppet that an upgrade replaces. */
  readonly library: string;
}

/** It has no message if the file is good. */
export interface Verdict {
  readonly line?: number | null;
  readonly message?: string;
}

const idleMs = 4 * 3600_000;

/** One running parser. It takes one file at a time, and does not keep this process from ending while it is idle. */
export class Parser {
  readonly greeting: Promise<Greeting>;
  isOpen = true;
  private readonly child: Child;
  private readonly lines: AsyncIterator<string, unknown>;
  private readonly ending: Promise<string>;
  private readonly idle = setTimeout(() => this.close(), idleMs).unref();
  private stderr = '';

  constructor(checks: Checks, [interpreter = '', ...args]: readonly string[], timeout: number) {
    const child = (this.child = spawnGroup(interpreter, args, { cwd: '/' }));
    keepAlive(child, false); // While it works, the timer of its time limit does that.
    child.stdin.on('error', () => {});
    child.stderr.on('data', (chunk: Buffer) => (this.stderr = `${this.stderr}${chunk.toString()}`.slice(-4096)));
    this.lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    this.ending = once(child, 'close')
      .then(([code, signal]) => (signal ? `was killed by ${String(signal)}` : `exited with ${String(code)}`), messageOf)
      .finally(() => this.close());
    this.greeting = this.receive<Greeting>(timeout).catch((error: unknown) => {
      // One that hangs or is killed may do better next time.
      if (child.exitCode === null) throw error;
      const complaint = this.stderr.split('\n').findLast((line) => /Error\b/.test(line));
      throw missingParser(checks, `${interpreter} ${messageOf(error)}${complaint ? ` (${complaint})` : ''}`);
    });
    this.greeting.catch(() => {});
  }

  /** After the greeting. If it rejects, the parser is closed, and the message says how it ended. */
  parse({ kind, place }: Reading, content: Buffer, timeout: number): Promise<Verdict> {
    this.child.stdin.write(
      `${JSON.stringify({ kind, place: place?.replace(/\p{Cs}/gu, '?'), content: content.toString('base64') })}\n`,
    );
    return this.receive<Verdict>(timeout);
  }

  close(): void {
    this.isOpen = false;
    clearTimeout(this.idle);
    killGroup(this.child);
  }

  private async receive<T>(timeout: number): Promise<T> {
    this.idle.refresh();
    const next = this.lines
      .next()
      .then(async (line) => (line.done ? this.ending : (parseJson<T & object>(line.value) ?? 'gave no JSON')));
    const answer = (await endsWithin(timeout * 1000, next)) ? await next : `did not answer within ${timeout} s`;
    if (typeof answer !== 'string') return answer;
    this.close();
    throw new Failure('parser_failed', answer);
  }
}

export function missingParser({ product, key, isEnforced }: Checks, why = 'no interpreter was found'): Failure {
  const orElse = isEnforced ? 'warn' : 'off';
  const advice = `Set "${key}" to the interpreter that has ${product}, or set "checks: ${orElse}".`;
  return new Failure('parser_missing', `The checks cannot load ${product}'s parser: ${why}. ${advice}`);
}
