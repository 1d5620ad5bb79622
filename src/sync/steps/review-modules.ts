import { generationPath, linkPath, liveIn, type Generation } from '../../store/index.js';
import { toProblem } from '../../system/errors.js';
import type { Deployed } from '../../targets/master.js';
import type { Context } from '../context.js';
import { protectedGenerations } from '../target.js';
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
  const ofDefault = (): Generation | undefined => {
    const name = protectedGenerations(target).find(({ isDefault }) => isDefault)?.environment;
    const origin = name ?? master.naming.protected[0];
    return origin === undefined || origin === job.name ? undefined : liveIn(store, origin);
  };
  try {
    const after = deployed(live);
    const problems = after ? await master.reviewModules(deployed(job.live ?? ofDefault()), after) : [];
    for (const problem of problems) warn({ ...problem, environment: job.name });
  } catch (error) {
    const message = `Its modules' dependencies could not be checked: ${toProblem(error).message}`;
    warn({ code: 'dependencies_unchecked', message, environment: job.name });
  }
}
