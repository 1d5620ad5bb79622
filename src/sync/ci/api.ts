import { text } from 'node:stream/consumers';
import type { z } from 'zod';
import { readSecret } from '../../config/secret.js';
import type { CommitStatusConfig } from '../../config/sections/notifications.js';
import { projectApi, tokenHeader } from '../../plan/forges.js';
import { parseJson } from '../../system/files.js';
import { send, type Reply } from '../../system/http-client.js';
import { restAskedBy } from '../../system/rate-limit.js';

export interface Project {
  readonly forge: CommitStatusConfig;
  readonly path: readonly string[];
}

/** Reads every page of one of a project's lists. `page` finds the items in an answer. */
export type List = <T>(route: string, page: z.ZodType<T[]>, query?: Record<string, string>) => Promise<T[]>;

const requestSeconds = 10;
const mostPages = 50;

const advice: Readonly<Record<number, string>> = {
  401: 'the token is wrong or has expired',
  403: 'the token lacks the right to read this',
  404: 'the URL is wrong, or the token cannot see the repository',
};

/** By forge: until when it wants no requests. GitHub bans those who go on asking. */
const rests = new Map<string, number>();

/** Its errors quote no answer, which might hold the token. */
export function listsOf({ forge, path }: Project, signal: AbortSignal): List {
  const token = readSecret('report.commit_status.token_file', forge.token, forge.token_file) ?? '';
  const headers = { accept: 'application/json', ...tokenHeader(forge, token) };
  const options = { headers, tls: { ca: forge.ca }, proxy: {}, timeout: requestSeconds, signal };
  const isGitea = forge.forge === 'gitea' || forge.forge === 'forgejo';

  function requireRested(): void {
    const until = rests.get(forge.url) ?? 0;
    if (until > Date.now()) throw new Error(`its rate limit is reached until ${new Date(until).toISOString()}`);
  }

  async function read<T>(reply: Reply, page: z.ZodType<T[]>): Promise<{ items: T[]; hasMore: boolean }> {
    const { statusCode: status } = reply;
    if (status !== 200) {
      const restMs = await restAskedBy(reply);
      if (restMs !== undefined) rests.set(forge.url, Date.now() + restMs);
      requireRested();
      throw new Error(`it answered HTTP ${status}${advice[status] ? ` (${advice[status]})` : ''}`);
    }
    const items = page.safeParse(parseJson(await text(reply.body))).data;
    if (items === undefined) throw new Error(`its answer is not one of ${forge.forge}'s API`);
    // Not every Gitea links to the next page, and its admin sets how long a page may be.
    return { items, hasMore: isGitea ? items.length > 0 : /rel="next"/.test(String(reply.headers.link)) };
  }

  return async (route, page, query) => {
    const all = [];
    let last = '';
    for (let number = 1; number <= mostPages; number++) {
      requireRested();
      const search = new URLSearchParams({ ...query, [isGitea ? 'limit' : 'per_page']: '100', page: String(number) });
      const url = `${projectApi(forge, path)}/${route}?${search.toString()}`;
      const { items, hasMore } = await send(url, options, (reply) => read(reply, page));
      // Gitea gives all of a request's comments as each page.
      if (JSON.stringify(items) === last) return all;
      last = JSON.stringify(items);
      all.push(...items);
      if (!hasMore) return all;
    }
    throw new Error(`it lists more than ${mostPages} pages`);
  };
}
