/** Rings once, at the earliest time that it was set for. It keeps no process running. */
export class Alarm {
  private at = Infinity;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly ring: () => void) {}

  /** The clock may be set while it waits, so it counts the time that passes. */
  set(time: number): void {
    const ms = time - Date.now();
    const at = performance.now() + ms;
    if (at >= this.at) return;
    this.clear();
    this.at = at;
    const ring = (): void => {
      this.clear();
      this.ring();
    };
    this.timer = setTimeout(ring, Math.min(ms + 5, 2 ** 31 - 1)).unref();
  }

  clear(): void {
    clearTimeout(this.timer);
    this.at = Infinity;
  }
}
