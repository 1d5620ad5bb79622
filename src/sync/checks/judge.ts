import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { File } from '../../plan/manifest.js';
import type { Store } from '../../store/index.js';
import { unlessAborted } from '../../system/abort.js';
import { digest } from '../../system/digest.js';
import { Failure, toProblem } from '../../system/errors.js';
import { redact } from '../../system/secrets.js';
import type { Checks, Reading, Tree } from '../../targets/checks.js';
import type { Target } from '../target.js';
import { Parser, type Greeting, type Verdict } from './parser.js';
import { Verdicts } from './verdicts.js';

export interface Code extends Reading {
  readonly path: string;
  readonly file: File;
}

/** A file that does not parse. */
export interface Fault {
  readonly path: string;
  /** Of its content. */
  readonly id: string;
  readonly line: number | undefined;
  readonly message: string;
}

/** In seconds, for a parser's start and for each file. */
const timeLimit = 30;

const judges = new WeakMap<Store, Judge>();

/** The target's judge, or `undefined` if it has no parser. It outlives a reload that leaves the parser as it is. */
export function judgeOf({ checks, store, config }: Target): Judge | undefined {
  const interpreter = checks?.findInterpreter();
  if (checks === undefined || interpreter === undefined) return undefined;
  const command = [interpreter, ...checks.script()] as const;
  const timeout = Math.min(timeLimit, config.command_timeout);
  const earlier = judges.get(store);
  if (earlier?.isFor(command, timeout)) return earlier;
  earlier?.retire();
  const judge = new Judge(checks, command, timeout, join(store.stateFolder, 'verdicts'));
  judges.set(store, judge);
  return judge;
}

export function closeJudge(store: Store): void {
  judges.get(store)?.close();
  judges.delete(store);
}

/** Gives verdicts from memory, or from a parser that it keeps running. Protected environments have a parser of their own. */
class Judge {
  private readonly verdicts: Verdicts;
  private readonly lanes = { protected: newLane(), other: newLane() };
  private isClosed = false;

  constructor(
    private readonly checks: Checks,
    private readonly command: readonly [string, string, ...string[]],
    private readonly timeout: number,
    file: string,
  ) {
    this.verdicts = new Verdicts(file, digest([command, readFileSync(command[1], 'utf8')]));
  }

  isFor(command: readonly string[], timeout: number): boolean {
    return command.join('\0') === this.command.join('\0') && timeout === this.timeout && !this.verdicts.isOutdated();
  }

  /** Jobs take turns file by file, so a large one holds up no other. */
  async findFaults(code: readonly Code[], tree: Tree, isProtected: boolean, signal: AbortSignal): Promise<Fault[]> {
    const lane = this.lanes[isProtected ? 'protected' : 'other'];
    const faults: Fault[] = [];
    try {
      for (const one of code) {
        const key = digest([one.kind, one.place, one.file.id], 24);
        const parse = async (): Promise<Verdict> => {
          signal.throwIfAborted();
          const content = this.verdicts.get(key) ? undefined : await tree.read(one.path, one.file);
          return content ? this.parse(key, one, content, lane) : (this.verdicts.get(key) ?? {});
        };
        const { line, message } = this.verdicts.get(key) ?? (await unlessAborted(lane.limit(parse), signal));
        if (message !== undefined) faults.push({ path: one.path, id: one.file.id, line: line ?? undefined, message });
      }
      return faults;
    } finally {
      this.verdicts.save();
    }
  }

  /** Has the parser of protected environments ready. */
  async start(): Promise<void> {
    await this.withParser(this.lanes.protected, 'as it started', () => Promise.resolve());
  }

  /** Closes each parser once it has ended the files that are waiting. */
  retire(): void {
    for (const lane of Object.values(this.lanes)) void lane.limit(() => lane.parser?.close());
  }

  close(): void {
    this.isClosed = true;
    for (const lane of Object.values(this.lanes)) lane.parser?.close();
  }

  private parse(key: string, code: Code, content: Buffer, lane: Lane): Promise<Verdict> {
    return this.withParser(lane, `on ${JSON.stringify(code.path)}`, async (parser, { library }) => {
      const { line, message } = await parser.parse(code, content, this.timeout);
      // A JSON parser quotes all the rest of the file.
      const verdict = { line, message: message && redact(message).replace(/\s+/g, ' ').slice(0, 500) };
      this.verdicts.add(key, verdict, library);
      return verdict;
    });
  }

  /** A parser that dies or hangs is replaced, and its work is tried once more. */
  private async withParser<T>(
    lane: Lane,
    when: string,
    use: (parser: Parser, greeting: Greeting) => Promise<T>,
  ): Promise<T> {
    const attempt = async (): Promise<T> => {
      const parser = lane.parser?.isOpen ? lane.parser : new Parser(this.checks, this.command, this.timeout);
      lane.parser = parser;
      return use(parser, await parser.greeting);
    };
    for (let tries = 1; ; tries++) {
      try {
        return await attempt();
      } catch (error) {
        const { code, message } = toProblem(error);
        if (code !== 'parser_failed' || this.isClosed) throw error;
        if (tries === 2) throw new Failure(code, `${this.checks.product}'s parser ${message} ${when}, twice.`);
      }
    }
  }
}

type Lane = ReturnType<typeof newLane>;

function newLane() {
  return { limit: pLimit(1), parser: undefined as Parser | undefined };
}
