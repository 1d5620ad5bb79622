import { unescape } from 'node:querystring';
import { parseAddress } from '../../plan/address.js';
import type { RepositoryNames } from './forge.js';

const longestName = 4096;
const knownPaths = new Map<string, string>();
const mostKnown = 10_000;

/**
 * The remotes that may be this repository, or `undefined` if it has no name. Hosts are not compared: SSH aliases and
 * proxies rename them, and a remote too many costs a fetch where one too few would delay a deploy.
 */
export function matchRemotes(names: RepositoryNames, remotes: readonly string[]): string[] | undefined {
  const usable = (...list: (string | undefined)[]): string[] =>
    list.flatMap((name) => (name && name.length <= longestName ? pathOf(name) || [] : []));
  const [urls, projects, folders] = [usable(...names.urls.slice(0, 20)), usable(names.project), usable(names.folder)];
  if (urls.length + projects.length + folders.length === 0) return undefined;
  return remotes.filter((remote) => {
    const path = pathOfRemote(remote);
    // A server may put folders before a project's path, and an SSH path may start at the git user's home.
    return urls.includes(path) || projects.some((end) => path.endsWith(end)) || folders.some((f) => f.endsWith(path));
  });
}

/** The remotes whose repository is named after a Puppet module, such as `puppet-ntp` after `ntp`. */
export function remotesOfModule(module: string, remotes: readonly string[]): string[] {
  return remotes.filter((remote) => pathOfRemote(remote).split(/[/-]/).at(-1) === module.toLowerCase());
}

/** A Puppet site has hundreds of remotes, and each webhook goes through them all. */
function pathOfRemote(remote: string): string {
  let path = knownPaths.get(remote);
  if (path === undefined) {
    if (knownPaths.size >= mostKnown) knownPaths.clear();
    knownPaths.set(remote, (path = pathOf(remote)));
  }
  return path;
}

/** As `/group/project`, so that `endsWith` compares whole segments. */
function pathOf(name: string): string {
  const path = parseAddress(name)?.path ?? name.replace(/^file:\/\//i, '');
  return (
    unescape(path)
      .toLowerCase()
      .split('/')
      .map((segment) => segment.replace(/\.git$/, ''))
      // Azure DevOps has `_git` in its HTTPS paths, but not in its SSH ones.
      .filter((segment) => !['', '~', '_git'].includes(segment))
      .map((segment) => `/${segment}`)
      .join('')
  );
}
