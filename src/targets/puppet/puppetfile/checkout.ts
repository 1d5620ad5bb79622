import { chmod, mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { emptyFolder, type Node } from '../../../plan/manifest.js';
import { encodeName } from '../../../system/names.js';
import { withTemporaryFolder } from '../../../system/temporary.js';

/** Calls `use` with a temporary copy of a git tree. Any user can read it, but only this one can reach it. */
export function withCheckout<T>(tree: Node | undefined, use: (folder: string) => Promise<T>): Promise<T> {
  return withTemporaryFolder(async (parent) => {
    await write(tree?.kind === 'folder' ? tree : emptyFolder, join(parent, 'tree'));
    return use(join(parent, 'tree'));
  });
}

async function write(node: Node, path: string): Promise<void> {
  const place = encodeName(path);
  if (node.kind === 'link') return symlink(encodeName(node.target), place);
  if (node.kind === 'file') await writeFile(place, (await node.origin?.read(node.id)) ?? '', { flag: 'wx' });
  else await mkdir(place);
  await chmod(place, node.kind === 'file' && !node.executable ? 0o644 : 0o755);
  if (node.kind === 'folder') for (const [name, child] of node.entries) await write(child, `${path}/${name}`);
}
