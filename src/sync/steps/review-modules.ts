import { generationPath, linkPath, type Generation } from '../../store/index.js';
import { toProblem } from '../../system/errors.js';
import type { Deployed } from '../../targets/master.js';
import { liveDefault } from '../checks/trees.js';
import type { Context } from '../context.js';
import type { Job } from '../values.js';

/** Warns of the problems that a switch has added to an environment's modules. It never throws. */
export async function reviewModules(job: Job, live: Generation, { target, warn }: Context): Promise<void> {
  const { master, store } = target;
  if (master.reviewModules === undefined) return;
  const deployed = (generation: Generation | undefined): Deployed | undefined => {
    const manifest = generation && store.catalog.manifest(generation.manifest);
    if (generation === undefined || manifest === undefined) return undefined;
    return { manifest, path: generationPath(store.dir, generation.id), link: linkPath(store, generation.environment) };
  };
  // A new branch answers only for what it adds to the default one.
  const before = job.live ?? liveDefault(target);
  try {
    const after = deployed(live);
    const problems = after
      ? await master.reviewModules(deployed(before?.id === live.id ? undefined : before), after)
      : [];
    for (const problem of problems) warn({ ...problem, environment: job.name });
  } catch (error) {
    const message = `Its modules' dependencies could not be checked: ${toProblem(error).message}`;
    warn({ code: 'dependencies_unchecked', message, environment: job.name });
  }
}
