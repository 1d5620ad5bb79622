import { join } from 'node:path';
import type { Engine } from '../engine/engine.js';
import type { Log } from '../engine/part.js';
import { freezesFile, homeOf } from '../store/index.js';
import { watchFiles } from './watcher-files.js';

/** Keeps a daemon aware of when each freeze ends, also of one that the command line has set. */
export function watchFreezes(engine: Engine, log: Log): { update(): void; stop(): Promise<void> } {
  const watcher = watchFiles(() => engine.reviewFreezes(), log);

  function update(): void {
    const { state_dir, targets } = engine.config;
    void watcher.follow(Object.values(targets).map(({ dir }) => join(homeOf(state_dir, dir).stateFolder, freezesFile)));
    engine.reviewFreezes();
  }

  update();
  return { update, stop: () => watcher.stop() };
}
