import { posix } from 'node:path';
import type { Folder, Node } from '../../plan/manifest.js';
import { nodeAt, segments } from '../../plan/paths.js';

const mostLinks = 40;

/** What a reader on disk would find at `path`, following links as long as they stay in the manifest. */
export function followLinks(manifest: Folder, path: string): Node | undefined {
  const pending = segments(path);
  let reached = '';
  for (let links = 0; pending.length > 0;) {
    const next = posix.join(reached, pending.shift() ?? '');
    if (next === '..') return undefined;
    const node = nodeAt(manifest, next);
    if (node === undefined) return undefined;
    if (node.kind !== 'link') reached = next;
    else if (node.target.startsWith('/') || ++links > mostLinks) return undefined;
    else pending.unshift(...segments(node.target));
  }
  return nodeAt(manifest, reached);
}
