import { unescape } from 'node:querystring';
import { isHttp, parseAddress } from '../../plan/address.js';
import type { StatusForge } from './destinations.js';
import type { Post } from './post.js';
import { oneLine } from './text.js';

export interface CommitStatus {
  readonly commit: string;
  /** The branch or tag that leads to it in its own repository. A fixed commit has none. */
  readonly branch: string | undefined;
  /** A later status of the same commit and context replaces this one. */
  readonly context: string;
  readonly isLive: boolean;
  readonly description: string;
}

/** The segments of a remote's path on this forge, if it is there. */
export function projectOn(forge: StatusForge, remote: string): string[] | undefined {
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

export function statusRequest(forge: StatusForge, project: readonly string[], status: CommitStatus): Post {
  const home = forge.url.replace(/\/+$/, '');
  const context = oneLine(status.context, 255);
  if (forge.forge === 'gitlab') {
    return {
      url: `${home}/api/v4/projects/${encodeURIComponent(project.join('/'))}/statuses/${status.commit}`,
      headers: { 'private-token': forge.token },
      // Without `ref`, GitLab picks any branch that has the commit.
      body: {
        state: status.isLive ? 'success' : 'failed',
        ref: status.branch,
        name: context,
        description: oneLine(status.description, 255),
      },
      ca: forge.ca,
    };
  }
  const isGithub = forge.forge === 'github';
  const api = isGithub ? githubApi(home) : `${home}/api/v1`;
  return {
    url: `${api}/repos/${project.map(encodeURIComponent).join('/')}/statuses/${status.commit}`,
    headers: { authorization: `${isGithub ? 'Bearer' : 'token'} ${forge.token}` },
    body: {
      state: status.isLive ? 'success' : 'failure',
      context,
      // GitHub refuses characters that take four bytes.
      description: oneLine(status.description.replace(/[\u{10000}-\u{10ffff}]/gu, '?'), isGithub ? 140 : 255),
    },
    ca: forge.ca,
  };
}

function githubApi(home: string): string {
  const { hostname } = new URL(home);
  return hostname === 'github.com' || hostname.endsWith('.ghe.com') ? `https://api.${hostname}` : `${home}/api/v3`;
}
