import type { LayerInfo } from './layer.js';
import { movedLayers, type Move } from './moved.js';
import { shortName } from './refs.js';

export type Pushed = Move & { readonly commit: string };

/**
 * The moves that a deploy's outcome belongs to: those of sources, and of modules that follow a branch. In a new
 * environment every layer moves, so there it is the sources that have its branch, and not those on their `fallback`.
 */
export function pushedOf(moves: readonly Move[], branch: string, isNew: boolean): Pushed[] {
  const pushed = moves.filter(
    (move): move is Pushed =>
      move.commit !== undefined &&
      (move.kind === 'source' || (move.from !== null && move.ref?.startsWith('refs/heads/') === true)),
  );
  if (!isNew) return pushed;
  const own = pushed.filter(({ ref }) => ref !== undefined && shortName(ref) === branch);
  return own.length > 0 ? own : pushed.slice(0, 1);
}

/** The start of a refusal: `9fceb02a1c00 is not live`, or for a push to a later layer, `pillar 1c002dd49fce is not live`. */
export function notLive(
  { branch, live }: { readonly branch: string; readonly live: { readonly layers: readonly LayerInfo[] } | undefined },
  layers: readonly LayerInfo[],
): string {
  const pushed = pushedOf(movedLayers(live?.layers ?? [], layers), branch, live === undefined);
  const [first] = layers;
  const isFirstAlone = pushed.every(({ name, commit }) => name === first?.name && commit === first.commit);
  const names = pushed.map(({ name, commit }) => `${name} ${commit.slice(0, 12)}`);
  return `${isFirstAlone ? first?.commit?.slice(0, 12) : names.join(' with ')} is not live`;
}
