import { dirname } from 'node:path';
import { startGitServer } from './git-server.js';
import { makeRemote } from './remote.js';
import { scratch } from './scratch.js';
import { makeSite } from './site.js';

const token = 'token-of-the-forge';

/** As each API's documentation has it: the header of the token, and by route the field that holds the list. */
const apis = {
  gitlab: {
    route: /^\/api\/v4\/projects\/ops%2Fsalt\/repository\/commits\/(\w+)\/(statuses)$/,
    isAllowed: (headers) => headers['private-token'] === token,
    pageSize: 20,
    fields: {},
  },
  github: {
    route: /^\/api\/v3\/repos\/ops\/salt\/commits\/(\w+)\/(status|check-runs|check-suites)$/,
    isAllowed: (headers) => headers.authorization === `Bearer ${token}` && 'user-agent' in headers,
    pageSize: 30,
    fields: { status: 'statuses', 'check-runs': 'check_runs', 'check-suites': 'check_suites' },
  },
};

/**
 * A stand-in for GitLab or GitHub, with the repository ops/salt and the API that lists a commit's checks.
 * `forge.answer(response)` may answer API requests in its place.
 */
export async function startCiForge(t, kind = 'gitlab') {
  const remote = makeRemote(`${scratch(t)}/ops/salt.git`);
  const server = await startGitServer(t, dirname(dirname(remote.path)));
  const lists = new Map();
  const forge = {
    url: server.url,
    remote,
    asked: [],
    answer: undefined,
    config: { forge: kind, url: server.url, token, post: false },
    /** Sets a commit's lists, by the last word of their routes. */
    set: (commit, byRoute) => lists.set(commit, byRoute),
    /** For GitLab: gives a commit of main one job. */
    job: (commit, status) => forge.set(commit, { statuses: [job({ status })] }),
  };
  server.intercept = (request, response) => {
    if (!request.url.startsWith('/api/')) return false;
    forge.asked.push(`${request.method} ${request.url}`);
    if (forge.answer) forge.answer(response);
    else serve(apis[kind], lists, new URL(request.url, server.url), request, response);
    return true;
  };
  return forge;
}

export const job = (fields) => ({
  id: 1,
  name: 'test',
  ref: 'main',
  allow_failure: false,
  target_url: null,
  ...fields,
});

function serve(api, lists, url, request, response) {
  const [, commit, route] = api.route.exec(url.pathname) ?? [];
  if (!api.isAllowed(request.headers)) return response.writeHead(401).end('{"message":"401 Unauthorized"}');
  if (route === undefined) return response.writeHead(404).end('{"message":"404 Not Found"}');
  const { ref, page = 1, per_page = api.pageSize } = Object.fromEntries(url.searchParams);
  const all = (lists.get(commit)?.[route] ?? []).filter((item) => ref === undefined || item.ref === ref);
  const size = Math.min(per_page, 100);
  const items = all.slice((page - 1) * size, page * size);
  url.searchParams.set('page', Number(page) + 1);
  response.writeHead(200, page * size < all.length ? { link: `<${url.href}>; rel="next"` } : {});
  response.end(JSON.stringify(api.fields[route] ? { total_count: all.length, [api.fields[route]]: items } : items));
}

/** A site that waits for this forge's CI, and has "one" live. `commit(text)` moves main. */
export async function gatedSite(t, kind, target = {}) {
  const forge = await startCiForge(t, kind);
  const site = makeSite(t, {
    target: { sources: [{ remote: `${forge.url}/ops/salt.git` }], wait_for_ci: true, ...target },
    top: { report: { commit_status: forge.config } },
  });
  const commit = (text, branch = 'main', options) => forge.remote.commit(branch, { 'states/a.sls': text }, options);
  const first = commit('one');
  await site.sync();
  return { forge, site, commit, first, has: (name = 'base') => site.read(`${name}/states/a.sls`) };
}
