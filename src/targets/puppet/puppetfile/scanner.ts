/** A mistake in a Puppetfile, or Ruby that only an interpreter could read. */
export class Refusal extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

const spaces = /(?:[ \t\f\v]|\\\n)+/y;
const comment = /#[^\n]*/y;
const blockCommentStart = /(?<=^|\n)=begin(?=\s|$)/y;
const blockCommentRest = /[^]*?\n=end(?=\s|$)[^\n]*/y;
const endOfCode = /(?<=^|\n)__END__(?:\n[^]*)?$/y;

/** A position in a text. Every pattern given to it must be sticky. */
export class Scanner {
  line = 1;
  private at = 0;

  constructor(private readonly text: string) {}

  get done(): boolean {
    return this.at >= this.text.length;
  }

  sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  /** Moves past a match, and gives its first group, or else all of it. */
  take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text);
    if (match === null) return undefined;
    this.at += match[0].length;
    this.line += match[0].split('\n').length - 1;
    return match[1] ?? match[0];
  }

  /** Stops at the end of the line, where Ruby ends a statement that could be complete. */
  skipSpaces(): void {
    this.take(spaces);
    this.take(comment);
  }

  skipLines(): void {
    do {
      const { line } = this;
      if (this.take(blockCommentStart) && this.take(blockCommentRest) === undefined)
        throw new Refusal(line, 'this =begin has no =end.');
      this.take(endOfCode);
      this.skipSpaces();
    } while (this.take(/\n/y));
  }

  /** Takes a sign after which Ruby reads on in the next line. */
  takeSign(sign: RegExp): boolean {
    this.skipSpaces();
    if (this.take(sign) === undefined) return false;
    this.skipLines();
    return true;
  }

  refuse(message: string): Refusal {
    return new Refusal(this.line, message);
  }

  unexpected(expected: string): Refusal {
    if (this.done) return new Refusal(this.text.trimEnd().split('\n').length, `the file ends before ${expected}.`);
    const rest = this.text.slice(this.at, this.at + 40).split('\n')[0] ?? '';
    if (rest === '') return this.refuse(`the line ends before ${expected}.`);
    if (/^[^ -~]/.test(rest)) {
      const code = (rest.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
      return this.refuse(`the character U+${code} cannot stand here. Use plain spaces and straight quotes.`);
    }
    return this.refuse(`expected ${expected}, but found "${rest}". ${neverRun}`);
  }
}

export const neverRun = 'Write the values out, or let Ruby read the file with "puppetfile_ruby: true".';
