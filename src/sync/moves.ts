import type { LayerInfo } from '../plan/layer.js';
import { movedLayers, type Move } from '../plan/moved.js';
import type { Context } from './context.js';
import { repositoryOf } from './layers.js';
import type { Job, Result } from './values.js';

/** What moves between two lists of layers, with the subject and author of each new commit that a mirror has. */
export function findMoves(context: Context, before: readonly LayerInfo[], after: readonly LayerInfo[]) {
  // A new environment would list every one of its modules.
  const layers = before.length > 0 ? after : sourcesOf(after);
  const explain = async (move: Move): Promise<Move> => {
    const { commit, name, to } = move;
    const layer = layers.find((one) => one.name === name && one.commit === commit);
    if (layer === undefined || commit !== to) return move;
    try {
      const { subject, author } = await repositoryOf(context, layer, layers).commit(to);
      return { ...move, subject, author };
    } catch {
      // A rollback needs no mirror.
      return move;
    }
  };
  return Promise.all(movedLayers(before, layers).map(explain));
}

/** What a pin keeps back, if anything. */
export async function behindPin({ layers, unpinned = [] }: Job, context: Context): Promise<Pick<Result, 'behind'>> {
  const behind = (await findMoves(context, sourcesOf(layers), unpinned)).filter(({ to }) => to !== null);
  return behind.length > 0 ? { behind } : {};
}

export function sourcesOf(layers: readonly LayerInfo[]): LayerInfo[] {
  return layers.filter(({ kind }) => kind === 'source');
}
