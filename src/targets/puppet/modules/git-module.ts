import { isDeepStrictEqual } from 'node:util';
import { endsWithin } from '../../../system/abort.js';
import { Failure } from '../../../system/errors.js';
import { shortName } from '../../../plan/refs.js';
import { oncePer } from '../once-per.js';
import type { GitModule, WantedRef } from '../puppetfile/module.js';
import { findRef, otherRefOf, type Found, type Search } from './find-ref.js';
import type { Lookup, ModuleOrigin } from './lookup.js';

/** How long a push waits for the modules that follow a branch, where it may go on without them. */
const patienceMs = 5000;

/** Makes the function that settles a git module's commit. It gives nothing for an optional module that has no ref. */
export function createGitModules(defaultRef: string | undefined) {
  const searches = oncePer<Promise<Found | undefined>>();

  return async (module: GitModule, lookup: Lookup): Promise<ModuleOrigin | undefined> => {
    const { context, environment } = lookup;
    const { remote } = context.repositories.open(module.remote, lookup.puppetfile.remote);
    const live = lookup.live.find((layer) => layer.name === module.name && layer.remote === remote);
    const asItIs = { kind: 'module', remote, ref: live?.ref, commit: live?.commit };
    /** Whether it follows a ref that moves, and the Puppetfile asks for the same as before. */
    const mayStay = async (): Promise<boolean> => {
      const before = live?.ref?.startsWith('refs/tags/') === false ? await lookup.liveModule(module.name) : undefined;
      const refsOf = (one: GitModule): WantedRef[] => candidates(one, environment.branch, defaultRef);
      return before?.kind === 'git' && isDeepStrictEqual(refsOf(before), refsOf(module));
    };

    const finding = find(module, lookup, live, async () => ((await mayStay()) ? asItIs : undefined));
    if (context.catchUp === undefined) return finding;
    const left = lookup.startedAt + patienceMs - performance.now();
    if ((await endsWithin(left, finding)) || !(await mayStay())) return finding;
    const message = `${remote} has not answered in 5 s, so the module stays as it is until it does.`;
    lookup.warn(module, new Failure('module_late', message));
    context.catchUp(remote);
    return asItIs;
  };

  async function find(
    module: GitModule,
    lookup: Lookup,
    live: Partial<Found> | undefined,
    stay: () => Promise<ModuleOrigin | undefined>,
  ): Promise<ModuleOrigin | undefined> {
    const { repositories } = lookup.context;
    const repository = repositories.open(module.remote, lookup.puppetfile.remote);
    const { remote } = repository;
    const refs = candidates(module, lookup.environment.branch, defaultRef);
    let outage: unknown;
    const search = (wanted: Search): Promise<Found | undefined> =>
      searches(repositories, JSON.stringify([remote, wanted]), () => findRef(repository, wanted)).catch(
        (error: unknown) => void (outage ??= error),
      );
    /** Only a fresh answer may move a branch: what the mirror remembers can be older than what is live. */
    const isHearsay = (found: Found | undefined): boolean =>
      found?.ref?.startsWith('refs/heads/') === true && found.commit !== live?.commit && !repository.isFresh(found.ref);

    for (const ref of refs) {
      const wasBranch = live?.ref === `refs/heads/${shortName(ref.name)}`;
      // A new control commit may well need what was pushed to a module just before it.
      let found = await search({ ...ref, wasBranch, fresh: lookup.isNewCommit });
      if (isHearsay(found)) found = await search({ ...ref, wasBranch, fresh: true });
      const kept = isHearsay(found) ? await stay() : undefined;
      if (kept) return kept;
      // No mirror remembers a ref such as a pull request's, so the live commit stands in while the remote is down.
      if (!found && outage !== undefined && live?.ref !== undefined && live.ref === otherRefOf(ref.name)) {
        lookup.fail(module, outage);
        return { kind: 'module', remote, ref: live.ref, commit: live.commit };
      }
      // While a remote is down nobody knows that a better ref is missing, so only the fallback in use may stay.
      if (found && (outage === undefined || found.commit === live?.commit)) return { kind: 'module', remote, ...found };
    }
    if (outage !== undefined) throw outage;
    const names = refs.map(({ name }) => (name === 'HEAD' ? 'default branch' : `"${name}"`)).join(' and no ');
    const missing = new Failure('module_ref_missing', `${remote} has no ${names}. Push it, or name another ref.`);
    if (!module.optional) throw missing;
    lookup.warn(module, missing);
    return undefined;
  }
}

/** The refs to try for a module, best first. */
function candidates(module: GitModule, controlBranch: string, defaultRef: string | undefined): WantedRef[] {
  const { ref, defaultBranchOverride: override, defaultBranch, fallbacks, optional } = module;
  const asRefs = (...names: (string | undefined)[]): WantedRef[] =>
    names.flatMap((name) => (name === undefined ? [] : { kind: 'ref', name }));
  if (ref === undefined) return asRefs(override, defaultBranch ?? defaultRef ?? 'HEAD', ...fallbacks);
  const own = asRefs(override, defaultBranch, ...fallbacks);
  // r10k lets default_ref stand in for any missing ref, and so deploys a branch in place of a mistyped tag.
  if (ref.kind !== 'control_branch') return [ref, ...own];
  const last = defaultBranch === undefined && !optional ? defaultRef : undefined;
  return [{ kind: 'branch', name: controlBranch }, ...own, ...asRefs(last)];
}
