import { once } from 'node:events';
import { Failure } from '../system/errors.js';
import { keepAlive, killGroup, spawnGroup, type Child } from '../system/process-group.js';
import { gitEnv } from './command.js';
import { mirrorOptions } from './local.js';

export interface GitObject {
  readonly id: string;
  readonly type: string;
  readonly size: number;
  /** Absent for a large blob: use `stream`. */
  readonly data?: Buffer;
}

/** A mirror lacks or cannot read what it should hold. Cloning it again is the cure. */
export class MirrorDamaged extends Failure {
  constructor(
    readonly gitDir: string,
    detail: string,
  ) {
    super('mirror_damaged', `The mirror ${gitDir} is damaged (${detail}). It is cloned again once its remote answers.`);
  }
}

interface Question {
  readonly name: string;
  readonly resolve: (object: GitObject | undefined) => void;
  readonly reject: (error: Error) => void;
}

const largestInMemory = 4 * 1024 * 1024;
const idleMs = 30_000;

/** Reads a mirror's objects through one `git cat-file --batch`, which stays open while it is in use. */
export class ObjectReader {
  private child: Child | undefined;
  private requests: Question[] = [];
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(readonly gitDir: string) {}

  /** `name` is anything that git resolves, on one line. */
  read(name: string): Promise<GitObject | undefined> {
    return new Promise((resolve, reject) => {
      const child = this.open();
      if (this.requests.push({ name, resolve, reject }) === 1) keepAlive(child, true);
      if (child.stdin.writableCorked === 0) {
        child.stdin.cork();
        process.nextTick(() => child.stdin.uncork());
      }
      child.stdin.write(`${name}\n`);
    });
  }

  /** For an object that the mirror has to hold. */
  async require(id: string): Promise<GitObject> {
    const object = await this.read(id);
    if (object === undefined) throw new MirrorDamaged(this.gitDir, `it lacks the object ${id}`);
    return object;
  }

  async *stream(blob: GitObject): AsyncGenerator<Buffer> {
    const child = this.spawn('blob', blob.id);
    const closed = once(child, 'close').catch(() => []);
    let size = 0;
    try {
      for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
        size += chunk.length;
        yield chunk;
      }
      const [code] = (await closed) as unknown[];
      if (code !== 0 || size !== blob.size) throw new MirrorDamaged(this.gitDir, `the blob ${blob.id} is cut short`);
    } finally {
      killGroup(child);
    }
  }

  /** Starts the process now, so that the first read does not wait for it. */
  open(): Child {
    this.idleTimer?.refresh();
    if (this.child !== undefined) return this.child;
    const child = this.spawn('--batch');
    const ended = (): void => {
      if (this.child === child) this.close();
    };
    this.child = child.on('error', ended).on('close', ended);
    child.stdout.on('data', this.parser(child));
    keepAlive(child, false);
    this.idleTimer = setTimeout(() => (this.requests.length > 0 ? this.idleTimer?.refresh() : ended()), idleMs).unref();
    return child;
  }

  close(): void {
    for (const request of this.stop()) request.reject(new MirrorDamaged(this.gitDir, `cannot read ${request.name}`));
  }

  private stop(): Question[] {
    clearTimeout(this.idleTimer);
    if (this.child) killGroup(this.child);
    this.child = this.idleTimer = undefined;
    return this.requests.splice(0);
  }

  private spawn(...args: string[]): Child {
    const env = { ...process.env, ...gitEnv };
    const child = spawnGroup('git', ['--git-dir', this.gitDir, ...mirrorOptions, 'cat-file', ...args], {
      cwd: '/',
      env,
    });
    child.stdin.on('error', () => {}); // Its exit says more.
    child.stderr.resume();
    return child;
  }

  private parser(child: Child): (chunk: Buffer) => void {
    let chunks: Buffer[] = [];
    let have = 0;
    let need = 0;
    return (chunk) => {
      chunks.push(chunk);
      have += chunk.length;
      if (have < need || this.child !== child) return;
      let rest = chunks.length === 1 ? chunk : Buffer.concat(chunks);
      need = 0;
      for (let end = rest.indexOf(10); end !== -1; end = rest.indexOf(10)) {
        const [, id, type = '', digits] = /^([0-9a-f]{40,64}) (\w+) (\d+)$/.exec(rest.toString('latin1', 0, end)) ?? [];
        const size = Number(digits);
        if (id !== undefined && type === 'blob' && size > largestInMemory) return this.skip({ id, type, size });
        const next = id === undefined ? end + 1 : end + size + 2;
        if (rest.length < next) {
          need = next;
          break;
        }
        this.requests
          .shift()
          ?.resolve(id === undefined ? undefined : { id, type, size, data: rest.subarray(end + 1, next - 1) });
        rest = rest.subarray(next);
      }
      chunks = rest.length > 0 ? [rest] : [];
      have = rest.length;
      if (this.requests.length === 0) keepAlive(child, false);
    };
  }

  /** Starting afresh is quicker than reading past a large blob, and no other reader waits behind it. */
  private skip(blob: GitObject): void {
    const [first, ...others] = this.stop();
    first?.resolve(blob);
    for (const { name, resolve, reject } of others) this.read(name).then(resolve, reject);
  }
}
