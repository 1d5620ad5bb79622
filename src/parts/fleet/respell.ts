import type { LayerInfo } from '../../plan/layer.js';
import type { Pin } from '../../store/index.js';

/**
 * Puts this node's remotes into another node's pin: one may fetch over SSH, and another from a mirror nearby. A
 * remote that is not ours stands for our source at the same place in the list. A wrong match cannot deploy wrong
 * code, as a commit id names its content; the pin then fails to build. What has no match is left for the core to refuse.
 */
export function respell(pin: Pin, theirs: readonly string[], ours: readonly string[]): Pin {
  const own = (layer: LayerInfo): LayerInfo => {
    if (layer.kind !== 'source' || layer.remote === undefined || ours.includes(layer.remote)) return layer;
    const remote = theirs.length === ours.length ? ours[theirs.indexOf(layer.remote)] : undefined;
    return remote === undefined ? layer : { ...layer, remote };
  };
  return { ...pin, layers: pin.layers.map(own) };
}
