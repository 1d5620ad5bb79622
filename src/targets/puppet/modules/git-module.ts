import pLimit from 'p-limit';
import { Failure } from '../../../system/errors.js';
import { shortName } from '../../../plan/refs.js';
import { oncePerRun } from '../once-per-run.js';
import type { GitModule, WantedRef } from '../puppetfile/module.js';
import { findRef, type Found } from './find-ref.js';
import type { ModuleOrigin, Request } from './request.js';

const remotesAtOnce = 8;

/** Makes the function that settles a git module's commit. It gives nothing for an optional module that has no ref. */
export function createGitModules(defaultRef = 'HEAD') {
  const limit = pLimit(remotesAtOnce);
  const searches = oncePerRun<Promise<Found | undefined>>();

  return async (module: GitModule, request: Request): Promise<ModuleOrigin | undefined> => {
    const { context, puppetfile, environment } = request;
    const repository = context.repositories.open(module.remote, puppetfile.remote);
    const { remote } = repository;
    const live = request.live.find((layer) => layer.name === module.name && layer.remote === remote);
    const refs = candidates(module, environment.branch, defaultRef);
    let outage: unknown;
    for (const ref of refs) {
      const wasBranch = live?.ref === `refs/heads/${shortName(ref.name)}`;
      // A new control commit may well need what was pushed to a module just before it.
      const search = { ...ref, wasBranch, fresh: request.isNewCommit };
      const found = await searches(context, JSON.stringify([remote, search]), () =>
        limit(() => findRef(repository, search)),
      ).catch((error: unknown) => void (outage ??= error));
      // While a remote is down nobody knows that a better ref is missing, so only the fallback in use may stay.
      if (found && (outage === undefined || found.commit === live?.commit)) return { kind: 'module', remote, ...found };
    }
    if (outage !== undefined) throw outage;
    const names = refs.map(({ name }) => (name === 'HEAD' ? 'default branch' : `"${name}"`)).join(' and no ');
    const missing = new Failure('module_ref_missing', `${remote} has no ${names}. Push it, or name another ref.`);
    if (!module.optional) throw missing;
    request.warn(module, missing);
    return undefined;
  };
}

/** The refs to try for a module, best first. */
function candidates(module: GitModule, controlBranch: string, defaultRef: string): WantedRef[] {
  const { ref = { kind: 'ref', name: defaultRef }, defaultBranch, fallbacks } = module;
  return [
    ref.kind === 'control_branch' ? { kind: 'branch', name: controlBranch } : ref,
    ...[defaultBranch ?? [], fallbacks].flat().map((name) => ({ kind: 'ref', name }) as const),
  ];
}
