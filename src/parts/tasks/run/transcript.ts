/** What one stream of a session said: the task's share of it lies between the script's two marks. */
export class Transcript {
  started = false;
  exitCode: number | undefined;
  overflowed = false;
  private chunks: Buffer[] = [];
  private size = 0;
  /** The last bytes, held back while they may be the beginning of a mark. */
  private held: Buffer = Buffer.alloc(0);
  private readonly marks: RegExp;

  constructor(
    private readonly mark: string,
    private readonly limit: number,
  ) {
    this.marks = new RegExp(`${mark}:(start|\\d+)\\n`);
  }

  push(chunk: Buffer): void {
    if (this.exitCode !== undefined) return;
    const bytes = Buffer.concat([this.held, chunk]);
    const found = this.marks.exec(bytes.toString('latin1'));
    const end = found?.index ?? Math.max(0, bytes.length - `${this.mark}:start\n`.length);
    this.keep(bytes.subarray(0, end));
    this.held = found ? Buffer.alloc(0) : bytes.subarray(end);
    if (found?.[1] === 'start') {
      [this.started, this.overflowed, this.chunks, this.size] = [true, false, [], 0];
      this.push(bytes.subarray(end + found[0].length));
    } else if (found) {
      this.exitCode = Number(found[1]);
    }
  }

  bytes(): Buffer {
    return Buffer.concat([...this.chunks, this.held]);
  }

  private keep(bytes: Buffer): void {
    const room = this.limit - this.size;
    if (bytes.length > room) this.overflowed = true;
    if (room > 0) this.chunks.push(bytes.subarray(0, room));
    this.size += Math.min(room, bytes.length);
  }
}
