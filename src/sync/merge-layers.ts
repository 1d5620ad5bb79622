import type { Layer, LayerInfo } from '../plan/layer.js';
import type { Folder } from '../plan/manifest.js';
import { mergeLayers } from '../plan/merge.js';
import { withNeededSubmodules, withoutSubmodules } from '../plan/needed-submodules.js';
import { canMoveLinks, readOwnLinks } from '../plan/own-links.js';
import { withNode } from '../plan/paths.js';
import { unsafeLinks } from '../plan/symlinks.js';
import type { Warn } from '../targets/master.js';
import { sourceOf, type Target } from './target.js';

/** A commit's tree as a layer, with the submodules that the environment needs. */
export async function gitLayer(target: Target, layer: Layer, layers: readonly LayerInfo[]): Promise<Layer> {
  const { info, tree } = layer;
  return {
    info,
    tree: takesSubmodules(target, info, layers) ? await withNeededSubmodules(layer, layers) : withoutSubmodules(tree),
    isOptional: info.kind === 'source' && sourceOf(target, info)?.config.optional,
  };
}

/** A Puppet module follows the setting of its control repository. */
export function takesSubmodules(target: Target, layer: LayerInfo, layers: readonly LayerInfo[]): boolean {
  const source = layer.kind === 'source' ? layer : layers[0];
  return (source && sourceOf(target, source)?.config.submodules) ?? target.config.submodules;
}

/** One tree from all layers, with no link in it that the master must not follow. */
export function mergeSafely(target: Target, layers: readonly Layer[], warn: Warn): Folder {
  const sources = layers.filter(({ info }) => info.kind === 'source');
  const own = withOwnLinks(target, mergeLayers(sources, warn), sources, warn);
  // As with r10k, a module's links are read where the module is placed.
  const modules = layers.filter(({ info }) => info.kind !== 'source');
  return withSafeLinks(target, mergeLayers(modules, warn, own), warn);
}

export function withSafeLinks(target: Target, manifest: Folder, warn: Warn): Folder {
  if (target.config.symlinks === 'keep') return manifest;
  return leaveOut(manifest, unsafeLinks(manifest, target.master.refuseLink?.bind(target.master)), warn);
}

function withOwnLinks(target: Target, merged: Folder, sources: readonly Layer[], warn: Warn): Folder {
  if (!canMoveLinks(sources.map(({ info }) => info))) return merged;
  const placesOf = (layer: LayerInfo) =>
    target.sources
      .filter(({ remote }) => remote === layer.remote)
      .flatMap(({ config }) =>
        [{}, ...Object.values(config.overrides ?? {})].map((other) => ({ ...config, ...other })),
      );
  const refuse = target.master.refuseLink?.bind(target.master);
  const { manifest, unsafe } = readOwnLinks(merged, sources, { refuse, placesOf });
  return target.config.symlinks === 'keep' ? manifest : leaveOut(manifest, unsafe, warn);
}

function leaveOut(manifest: Folder, links: ReadonlyMap<string, string>, warn: Warn): Folder {
  for (const [path, reason] of links) {
    const message = `The symlink "${path}" is left out: ${reason.replace(/\.$/, '')}. "symlinks: keep" would keep it.`;
    warn({ code: 'unsafe_symlink', message });
    manifest = withNode(manifest, path, undefined);
  }
  return manifest;
}
