import { posix } from 'node:path';
import { Failure } from '../system/errors.js';
import { Mark, emptyFolder, type Folder } from '../plan/manifest.js';
import { segments, walk, withNode } from '../plan/paths.js';
import { isLocal, parseAddress } from '../plan/address.js';
import type { Repositories } from './repository.js';
import { readSettings } from './settings-file.js';

/** Puts each submodule's tree in its place. `parent` is the remote that `tree` came from. */
export async function withSubmodules(tree: Folder, parent: string, repositories: Repositories): Promise<Folder> {
  const places = [...walk(tree, Mark.submodule)].flatMap(([path, node]) =>
    node.kind === 'submodule' ? [{ path, commit: node.commit }] : [],
  );
  if (places.length === 0) return tree;
  const urls = urlsByPath(await readSettings(tree, '.gitmodules', parent));

  const load = async (path: string, commit: string): Promise<Folder> => {
    const url = urls.get(path);
    if (url === undefined) return emptyFolder; // As in a recursive clone.
    try {
      return await treeOf(resolveUrl(url, parent), commit, parent, repositories);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      throw new Failure(error.code, `The submodule ${path}: ${error.message}`, { cause: error });
    }
  };
  // All of them end before a failure is passed on, so that no fetch outlives its run.
  const loads = places.map(async ({ path, commit }) => [path, await load(path, commit)] as const);
  await Promise.allSettled(loads);
  return (await Promise.all(loads)).reduce((root, [path, folder]) => withNode(root, path, folder), tree);
}

async function treeOf(url: string, commit: string, parent: string, repositories: Repositories): Promise<Folder> {
  const repository = repositories.open(url, parent);
  if ((await repository.findCommit(commit)) !== undefined) return repository.tree(commit);
  throw new Failure(
    'submodule_commit_missing',
    `the commit ${commit} could not be fetched from ${repository.remote}. Push it there, or point the submodule at another.`,
  );
}

function urlsByPath(settings: ReadonlyMap<string, string>): Map<string, string> {
  const urls = new Map<string, string>();
  for (const [key, path] of settings) {
    const section = /^(submodule\..*\.)path$/.exec(key)?.[1];
    if (section === undefined || settings.get(`${section}update`) === 'none') continue;
    const url = settings.get(`${section}url`);
    if (url !== undefined) urls.set(segments(path).join('/'), url);
  }
  return urls;
}

/** A URL that starts with `./` or `../` is relative to the parent's, taken as a folder. It stays on that host. */
export function resolveUrl(url: string, parent: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  const base = isLocal(parent) ? parent.replace(/^file:\/\//i, '') : parseAddress(parent)?.path;
  const path = posix.join(base?.replace(/^\/+/, '') || '.', url).replace(/\/$/, '');
  if (base === undefined || /^\.\.(\/|$)/.test(path)) {
    throw new Failure('remote_untrusted', `its URL ${url} leads outside the server of ${parent}. Correct .gitmodules.`);
  }
  return `${parent.slice(0, parent.length - base.length)}${base.startsWith('/') || /:\/\//.test(parent) ? '/' : ''}${path}`;
}
