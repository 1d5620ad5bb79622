import { setFlagsFromString } from 'node:v8';
import type { Engine } from '../engine/engine.js';

const quietMs = 2000;
/** Less is not worth a pause, so ordinary pushes never cause one. */
const worthBytes = 16 * 1024 * 1024;

/** V8 sits on the heap that a large sync grew for a minute or more. This hands it back once runs have ceased. */
export function trimWhenQuiet(engine: Engine): () => void {
  // Until then, V8 collects sooner than it would on a machine with this much memory.
  setFlagsFromString('--optimize-for-size');
  let floor = 0;
  const timer = setTimeout(() => void trim().catch(() => {}), quietMs).unref();
  const postpone = (): void => void timer.refresh();

  async function trim(): Promise<void> {
    const now = process.memoryUsage.rss();
    floor = Math.min(floor, now);
    if (now - floor < worthBytes) return;
    // The one public way to a collection that also shrinks the heap. It opens no port.
    const { Session } = await import('node:inspector/promises');
    const session = new Session();
    session.connect();
    await session.post('HeapProfiler.collectGarbage');
    setImmediate(() => session.disconnect());
    floor = process.memoryUsage.rss();
  }

  engine.events.on('hint', postpone).on('progress', postpone).on('run', postpone);
  return () => clearTimeout(timer);
}
