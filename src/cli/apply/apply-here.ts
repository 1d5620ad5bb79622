import { setMaxListeners } from 'node:events';
import type { Command } from 'commander';
import type { Config } from '../../config/schema.js';
import { startApply } from '../../parts/stacks/apply.js';
import { applyDeed } from '../../parts/stacks/deed.js';
import { buildImage } from '../../parts/stacks/image/build.js';
import { startRootBuilder } from '../../parts/stacks/image/root-builder.js';
import type { ApplyResult } from '../../parts/stacks/result.js';
import { selectStacks, type Selection } from '../../parts/stacks/selection.js';
import { withEngine } from '../engine.js';
import { user } from '../user.js';
import { printError } from '../output.js';
import { printLine, printProgress } from './print.js';

const stopSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Applies stacks in this process. The locks keep it and a daemon out of each other's way. */
export async function applyHere(command: Command, config: Config, selection: Selection): Promise<ApplyResult> {
  selectStacks(config, selection); // A mistake is refused before anything starts.
  const mayBuild = !selection.dryRun && Object.values(config.stacks).some(({ image }) => image);
  // Before `withEngine`, which gives up root.
  const builder = mayBuild && process.getuid?.() === 0 ? startRootBuilder() : undefined;

  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const stop = (): void => {
    for (const name of stopSignals) process.off(name, stop);
    printError('Stopping: the commands get some time to save their state. Another Ctrl-C kills them.');
    stopping.abort();
  };
  for (const name of stopSignals) process.on(name, stop);
  process.stderr.on('error', () => {}); // Losing the terminal must not kill a tool in the middle of its work.

  try {
    return await withEngine(
      command,
      (engine) => {
        if (!selection.dryRun) engine.audit.record({ ...applyDeed(selection), actor: user.name, trigger: 'cli' });
        return startApply({
          config: engine.config,
          selection,
          signal: stopping.signal,
          buildImage: builder?.buildImage ?? buildImage,
          sync(target) {
            printError(`Syncing ${target} first.`);
            return engine.request({ trigger: 'cli', target }).done;
          },
          onResult: printProgress,
          onLine: printLine,
        }).done;
      },
      { parts: selection.all && !selection.dryRun },
    );
  } finally {
    for (const name of stopSignals) process.off(name, stop);
    builder?.close();
  }
}
