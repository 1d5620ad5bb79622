import { isSymbol, type Hash } from './expressions.js';
import { Refusal } from './scanner.js';

/** The options of one `mod`. It notes which were asked for, since r10k warns of the others and goes on. */
export class Options {
  private readonly unread: Set<string>;

  constructor(
    private readonly hash: Hash,
    private readonly title: string,
    private readonly line: number,
  ) {
    this.unread = new Set(hash.keys());
  }

  /** Of several names for one thing, the one that counts. */
  last(...names: string[]): string | undefined {
    const given = [...this.hash.keys()].map((key) => key.slice(1)).filter((name) => names.includes(name));
    for (const name of given) this.unread.delete(`:${name}`);
    return given.at(-1);
  }

  isSymbol(name: string): boolean {
    return isSymbol(this.hash.get(`:${name}`));
  }

  text(name: string | undefined): string | undefined {
    this.unread.delete(`:${name}`);
    const value = name === undefined ? null : (this.hash.get(`:${name}`) ?? null);
    if (value === null || value === false) return undefined;
    if (typeof value === 'string') return value;
    if (isSymbol(value)) return value.symbol;
    throw this.refuse(`:${name} must be a string.`);
  }

  /** As in Ruby, all but `false` and `nil` is true. */
  flag(name: string): boolean | undefined {
    this.unread.delete(`:${name}`);
    const value = this.hash.get(`:${name}`);
    return value === undefined ? undefined : value !== null && value !== false;
  }

  /** g10k writes its booleans in quotes too. */
  g10kFlag(name: string): boolean {
    return this.flag(name) === true && this.hash.get(`:${name}`) !== 'false';
  }

  ignored(): string[] {
    return [...this.unread];
  }

  refuse(message: string): Refusal {
    return new Refusal(this.line, `module ${this.title}: ${message}`);
  }
}
