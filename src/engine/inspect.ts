import type { Config } from '../config/schema.js';
import { selectTargets } from '../config/select-targets.js';
import { Mirrors } from '../git/mirrors.js';
import { closeStore } from '../store/index.js';
import type { Cause, Context } from '../sync/context.js';
import { Contexts, type Services } from '../sync/contexts.js';
import { JobList } from '../sync/job-list.js';
import { Report } from '../sync/report.js';
import { openTarget } from '../sync/target.js';
import { newId } from '../system/ids.js';

/** Gives `use` the tools of a dry run on one target. It joins no queue, so it waits for no deploy and delays none. */
export async function inspect<T>(config: Config, name: string, use: (context: Context) => Promise<T>): Promise<T> {
  const [target] = selectTargets(config, name).map(([, keys]) => openTarget(name, keys, config));
  const [mirrors, ending] = [new Mirrors(config.state_dir), new AbortController()];
  const services: Services = {
    current: () => ({ config, mirrors, target, hooks: {} }),
    jobs: new JobList(),
    stopping: ending.signal,
    killing: ending.signal,
    begin: () => nothing,
    progress: nothing,
    planned: nothing,
    request: nothing,
  };
  const cause: Cause = { id: newId(), triggers: [], hints: [], task: undefined, isManual: true, isDryRun: true };
  try {
    return await use(new Contexts(services, cause, new Report(name, nothing)).open());
  } finally {
    ending.abort();
    mirrors.close();
    if (target) closeStore(target.store);
  }
}

function nothing(): void {}
