import type { LayerInfo } from './layer.js';
import { shortName } from './refs.js';

/** A layer that has come, gone, or changed its commit or version. */
export interface Move {
  readonly kind: string;
  readonly name: string;
  readonly remote?: string | undefined;
  readonly ref?: string | undefined;
  /** A commit, a version, or the tag of a module. `null` where the layer is absent. */
  readonly from: string | null;
  readonly to: string | null;
  /** The new commit, for a layer from git. */
  readonly commit?: string | undefined;
  readonly subject?: string | undefined;
  readonly author?: string | undefined;
}

/** In the order of `after`, and then those that have gone. */
export function movedLayers(before: readonly LayerInfo[], after: readonly LayerInfo[]): Move[] {
  const old = new Map(before.map((layer) => [keyOf(layer), layer]));
  const moved = after.flatMap((layer): Move[] => {
    const was = old.get(keyOf(layer));
    old.delete(keyOf(layer));
    if (was && was.commit === layer.commit && was.version === layer.version) return [];
    const { kind, name, remote, ref, commit } = layer;
    // A tag that was moved has the same name on both sides.
    const show = was && labelOf(was) === labelOf(layer) ? idOf : labelOf;
    return [{ kind, name, remote, ref, from: was ? show(was) : null, to: show(layer), commit }];
  });
  const gone = [...old.values()].map((layer): Move => {
    const { kind, name, remote, ref } = layer;
    return { kind, name, remote, ref, from: labelOf(layer), to: null };
  });
  return [...moved, ...gone];
}

/** Such as `inifile 5.4.0 → 6.0.0`, or `pillar 9fceb02a → 1c002dd4 Rotate the keys (Ada)`. */
export function describeMove({ name, from, to, subject, author }: Move): string {
  const change = from === null ? `added at ${short(to)}` : to === null ? 'removed' : `${short(from)} → ${short(to)}`;
  return [name, change, subject, author && `(${author})`].filter(Boolean).join(' ');
}

/** A module keeps its place when it goes from the Forge to git. */
function keyOf({ kind, name, root, mount }: LayerInfo): string {
  return JSON.stringify(kind === 'source' ? [name, root, mount] : mount);
}

function labelOf(layer: LayerInfo): string {
  return layer.kind !== 'source' && layer.ref?.startsWith('refs/tags/') ? shortName(layer.ref) : idOf(layer);
}

function idOf({ version, commit }: LayerInfo): string {
  return version ?? commit ?? '';
}

function short(label: string | null): string {
  return label?.replace(/^([0-9a-f]{8})[0-9a-f]{32,}$/, '$1') ?? '';
}
