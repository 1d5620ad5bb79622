export interface Signals {
  /** Settles with the name of the signal that asks for the end. */
  readonly stop: Promise<string>;
  stopping(): boolean;
  /** A SIGHUP that came earlier is handed over at once. */
  onReload(listener: () => void): void;
}

/** Call this first: until then, SIGHUP kills the process. */
export function trapSignals(): Signals {
  let stopping = false;
  let missedReload = false;
  let reload = (): void => void (missedReload = true);
  process.on('SIGHUP', () => reload());
  const stop = new Promise<string>((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) {
      process.on(signal, () => {
        // A second Ctrl-C ends it at once. A wrapper such as npm may well pass on a SIGTERM that we also got.
        if (stopping && signal === 'SIGINT') process.exit(130);
        stopping = true;
        resolve(signal);
      });
    }
  });
  return {
    stop,
    stopping: () => stopping,
    onReload(listener) {
      reload = listener;
      if (missedReload) listener();
    },
  };
}
