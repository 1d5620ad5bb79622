import { createTask } from 'node-cron';

/** After a jump of more ticks than this, the schedule is taken to be due, and not searched. */
const mostTicks = 1440;

/** Local time, counted as if it were UTC. The start and end of summer time are then jumps like any other. */
function localNow(): number {
  return Date.now() - new Date().getTimezoneOffset() * 60_000;
}

/**
 * Calls `work` whenever the clock shows a time that a cron expression matches, and gives the function that stops it. It
 * looks at the clock each tick, so it goes on if that is set back. All that a jump forward has skipped makes one call.
 */
export function onSchedule(expression: string, work: () => void, now = localNow): () => void {
  // Never started: its own timer waits out a clock that was set back, and walks through every tick of a jump forward.
  const pattern = createTask(expression, () => {}, { timezone: 'UTC' });
  const tickMs = expression.split(' ').length === 6 ? 1000 : 60_000;
  const readTick = (): number => Math.floor(now() / tickMs);
  let last = readTick();
  let timer: NodeJS.Timeout;

  function isDue(tick: number): boolean {
    if (tick - last > mostTicks) return true;
    for (let at = tick < last ? tick : last + 1; at <= tick; at++)
      if (pattern.match(new Date(at * tickMs))) return true;
    return false;
  }

  function look(): void {
    const tick = readTick();
    if (isDue(tick)) work();
    last = tick;
    wait();
  }

  function wait(): void {
    timer = setTimeout(look, tickMs - (now() % tickMs));
  }

  wait();
  return () => {
    clearTimeout(timer);
    void pattern.destroy();
  };
}
