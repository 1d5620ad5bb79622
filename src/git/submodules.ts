import { posix } from 'node:path';
import { Failure } from '../system/errors.js';
import { Mark, emptyFolder, type Folder } from '../plan/manifest.js';
import { segments, walk, withNode } from '../plan/paths.js';
import { isLocal, parseAddress } from '../plan/address.js';
import type { Repositories } from './repository.js';
import { readSettings } from './settings-file.js';

/** Gives each submodule the means to load its tree. `parent` is the remote that `tree` came from. */
export function withSubmodules(tree: Folder, parent: string, repositories: Repositories): Folder {
  let urls: Promise<ReadonlyMap<string, string>> | undefined;
  const load = async (place: string, commit: string, shown: string): Promise<Folder> => {
    const url = (await (urls ??= readSettings(tree, '.gitmodules', parent).then(urlsByPath))).get(place);
    if (url === undefined) return emptyFolder; // As in a recursive clone.
    try {
      return await treeOf(resolveUrl(url, parent), commit, parent, repositories);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      throw new Failure(error.code, `The submodule ${shown}: ${error.message}`, { cause: error });
    }
  };
  let result = tree;
  for (const [place, node] of walk(tree, Mark.submodule)) {
    if (node.kind !== 'submodule') continue;
    result = withNode(result, place, { ...node, load: (shown) => load(place, node.commit, shown) });
  }
  return result;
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
