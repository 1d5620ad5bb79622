import { chmod, mkdir, mkdtemp, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { emptyFolder, type Node } from '../../../plan/manifest.js';
import { removeTree } from '../../../system/files.js';
import { encodeName } from '../../../system/names.js';

/** Calls `use` with a temporary copy of a git tree. Any user can read it, but only this one can reach it. */
export async function withCheckout<T>(tree: Node | undefined, use: (folder: string) => Promise<T>): Promise<T> {
  const parent = await mkdtemp(join(tmpdir(), 'gitroots-'));
  try {
    await write(tree?.kind === 'folder' ? tree : emptyFolder, join(parent, 'tree'));
    return await use(join(parent, 'tree'));
  } finally {
    await removeTree(parent);
  }
}

async function write(node: Node, path: string): Promise<void> {
  const place = encodeName(path);
  if (node.kind === 'link') return symlink(encodeName(node.target), place);
  if (node.kind === 'file') await writeFile(place, (await node.origin?.read(node.id)) ?? '', { flag: 'wx' });
  else await mkdir(place);
  await chmod(place, node.kind === 'file' && !node.executable ? 0o644 : 0o755);
  if (node.kind === 'folder') for (const [name, child] of node.entries) await write(child, `${path}/${name}`);
}
