import type { LayerInfo } from '../plan/layer.js';
import { shortName } from '../plan/refs.js';
import type { FetchedSource } from './values.js';

// Only a fresh answer from a remote moves an environment. What a mirror remembers may be older than what is live, as
// after `state_dir` was restored.

/** The source layers that are safe to deploy, and whether they still rest on refs that nobody has asked for. */
export function settleLayers(
  environment: string,
  planned: readonly LayerInfo[],
  live: readonly LayerInfo[] | undefined,
  sources: readonly FetchedSource[],
): { readonly layers: LayerInfo[]; readonly isUnconfirmed: boolean } {
  const layers: LayerInfo[] = [];
  let isUnconfirmed = false;
  for (const { name, remote, config, fetched, fresh } of sources) {
    const isOwn = (layer: LayerInfo): boolean =>
      layer.kind === 'source' && layer.name === name && layer.remote === remote;
    const [next, now] = [planned.find(isOwn), live?.find(isOwn)];
    const isFixed = (config.overrides?.[environment]?.ref ?? config.ref) !== undefined;
    // A person has changed the config.
    const isOrdered = isFixed && (next?.ref === undefined || next.ref !== now?.ref);
    if (fetched === 'failed' && live !== undefined && !isOrdered) {
      if (now) layers.push({ ...now, root: (next ?? now).root, mount: (next ?? now).mount });
      continue;
    }
    if (next) layers.push(next);
    if (fetched === 'failed' || fresh === 'all' || next?.commit === now?.commit) continue;
    isUnconfirmed ||= [next?.ref, now?.ref].some((ref) => ref !== undefined && !fresh.has(ref));
  }
  return { layers, isUnconfirmed };
}

/** Whether only sources that are down say that this branch exists. It may have been deleted long ago. */
export function isOnlyRemembered(branch: string, layers: readonly LayerInfo[], sources: readonly FetchedSource[]) {
  const own = layers.filter(({ ref }) => ref !== undefined && shortName(ref) === branch);
  const isDown = ({ remote }: LayerInfo): boolean =>
    sources.some((source) => source.remote === remote && source.fetched === 'failed');
  return own.length > 0 && own.every(isDown);
}
