import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import type { Content, File, Folder } from '../../plan/manifest.js';
import { changedPaths, isWithin, nodeAt } from '../../plan/paths.js';
import { generationPath, readRecord } from '../../store/index.js';
import type { Context } from '../../sync/context.js';
import { mergedTree } from '../../sync/manifest.js';
import { encodeName } from '../../system/names.js';
import type { Version } from '../find-version.js';
import { patchOf, type Leaf } from './patch.js';
import type { Diff } from './shape.js';

interface Tree {
  readonly manifest: Folder;
  read(path: string, file: File): Content | Promise<Content>;
}

export async function changedFiles(context: Context, from: Version, to: Version, withPatch: boolean) {
  const [before, after] = await treesOf(context, from, to);
  const { stamped = [] } = context.target.master;
  const files: Diff['files'][number][] = [];
  for (const path of changedPaths(before.manifest, after.manifest)) {
    if (stamped.some((one) => isWithin(path, one))) continue;
    const [old, now] = [leafOf(before, path), leafOf(after, path)];
    const change = old === undefined ? 'added' : now === undefined ? 'removed' : 'modified';
    files.push({ path, change, ...(withPatch && { patch: await patchOf(path, old, now) }) });
  }
  return files;
}

/** A tree from git lacks the files that gitroots generates, so it is compared only with another such tree. */
async function treesOf(context: Context, from: Version, to: Version): Promise<[Tree, Tree]> {
  const [before, after] = [keptTree(context, from), keptTree(context, to)];
  return before && after ? [before, after] : [await treeFromGit(context, from), await treeFromGit(context, to)];
}

function keptTree({ target: { store } }: Context, { generation }: Version): Tree | undefined {
  const record = generation === undefined ? undefined : readRecord(store.dir, generation);
  const manifest = record && store.catalog.manifest(record.manifest);
  if (!record || !manifest) return undefined;
  return { manifest, read: (path) => createReadStream(encodeName(join(generationPath(store.dir, record.id), path))) };
}

async function treeFromGit(context: Context, { environment, layers }: Version): Promise<Tree> {
  const { merged } = await mergedTree(context, { name: environment, reason: 'pin' }, layers);
  return { manifest: merged, read: (_, { id, origin }) => origin?.read(id) ?? new Uint8Array() };
}

function leafOf(tree: Tree, path: string): Leaf | undefined {
  const node = nodeAt(tree.manifest, path);
  if (node?.kind === 'link') return { type: 'symlink', read: () => Buffer.from(`${node.target}\n`) };
  if (node?.kind !== 'file') return undefined;
  return { type: node.executable ? 'executable' : 'file', read: () => tree.read(path, node) };
}
