import { unescape } from 'node:querystring';
import { isHttp, parseAddress } from './address.js';

/** An entry of `report.commit_status`, as far as it says where things are. */
export interface ForgeSite {
  readonly forge: 'gitlab' | 'github' | 'gitea' | 'forgejo';
  readonly url: string;
  readonly remote_host?: string | undefined;
}

/** Starts the name of each commit status that gitroots sets. */
export const ownStatusPrefix = 'gitroots/';

/** The first of these forges that has the remote, and the remote's path there. */
export function findProject<Forge extends ForgeSite>(forges: readonly Forge[] | undefined, remote: string) {
  for (const forge of forges ?? []) {
    const path = projectOn(forge, remote);
    if (path) return { forge, path };
  }
  return undefined;
}

/** The segments of a remote's path on this forge, if it is there. */
export function projectOn(forge: ForgeSite, remote: string): string[] | undefined {
  const [address, home] = [parseAddress(remote), parseAddress(forge.url)];
  if (!address || !home || ![home.host, forge.remote_host?.toLowerCase()].includes(address.host)) return undefined;
  let path = address.path;
  if (isHttp(address) && address.host === home.host) {
    const base = home.path.replace(/\/*$/, '/');
    if (address.port !== home.port || !path.startsWith(base)) return undefined;
    path = path.slice(base.length);
  }
  const segments = unescape(path.replace(/(\.git)?\/*$/, ''))
    .split('/')
    .filter((segment) => segment !== '');
  // A module's URL comes from whoever can push, and must not steer our token to another route of the API.
  const isPlain = segments.every((segment) => !/^\.+$/.test(segment));
  return isPlain && (forge.forge === 'gitlab' ? segments.length >= 2 : segments.length === 2) ? segments : undefined;
}

/** The URL of a project in the forge's API. */
export function projectApi({ forge, url }: ForgeSite, project: readonly string[]): string {
  const home = url.replace(/\/+$/, '');
  if (forge === 'gitlab') return `${home}/api/v4/projects/${encodeURIComponent(project.join('/'))}`;
  const api = forge === 'github' ? githubApi(home) : `${home}/api/v1`;
  return `${api}/repos/${project.map(encodeURIComponent).join('/')}`;
}

/** The page that shows a commit to people. */
export function commitPage({ forge, url }: ForgeSite, project: readonly string[], commit: string): string {
  const page = [...project.map(encodeURIComponent), forge === 'gitlab' ? '-/commit' : 'commit', commit];
  return `${url.replace(/\/+$/, '')}/${page.join('/')}`;
}

export function tokenHeader({ forge }: ForgeSite, token: string): Record<string, string> {
  if (forge === 'gitlab') return { 'private-token': token };
  return { authorization: `${forge === 'github' ? 'Bearer' : 'token'} ${token}` };
}

function githubApi(home: string): string {
  const { hostname } = new URL(home);
  return hostname === 'github.com' || hostname.endsWith('.ghe.com') ? `https://api.${hostname}` : `${home}/api/v3`;
}
