import { z } from 'zod';
import type { ForgeSite } from '../../plan/forges.js';
import type { List } from './api.js';

/** One job, status or check run. A `neutral` one, such as a skipped job, neither counts nor blocks. */
export interface Check {
  readonly name: string;
  readonly state: 'passed' | 'failed' | 'pending' | 'neutral';
  readonly url?: string | null | undefined;
}

type Reader = (list: List, commit: string, ref: string | undefined) => Promise<Check[]>;

export const readers: Record<ForgeSite['forge'], Reader> = { gitlab, github, gitea, forgejo: gitea };

const words = {
  passed: ['success'],
  failed: ['failed', 'failure', 'error', 'canceled', 'cancelled', 'timed_out', 'startup_failure', 'stale'],
  neutral: ['skipped', 'neutral', 'warning'],
};

/** A word that a forge adds later lets nothing through. */
function stateOf(word: string | null): Check['state'] {
  return (['passed', 'failed', 'neutral'] as const).find((state) => words[state].includes(word ?? '')) ?? 'pending';
}

const [word, link] = [z.string(), z.string().nullish()];

const jobs = z.array(
  z.object({ id: z.number(), name: word, status: word, allow_failure: z.boolean().nullish(), target_url: link }),
);

/** It reads the jobs, as a pipeline's own status includes the one that gitroots has set. */
async function gitlab(list: List, commit: string, ref: string | undefined): Promise<Check[]> {
  const all = await list(`repository/commits/${commit}/statuses`, jobs, ref === undefined ? {} : { ref });
  // A commit may have had several pipelines.
  const latest = new Map(all.sort((a, b) => a.id - b.id).map((job) => [job.name, job]));
  return [...latest.values()].map(({ name, status, allow_failure, target_url: url }) => {
    const isExcused = allow_failure && (status === 'manual' || stateOf(status) === 'failed');
    return { name, url, state: isExcused ? 'neutral' : stateOf(status) };
  });
}

const statuses = z
  .object({ statuses: z.array(z.object({ context: word, state: word, target_url: link })) })
  .transform((page) => page.statuses);
const runs = z
  .object({ check_runs: z.array(z.object({ name: word, conclusion: word.nullable(), html_url: link })) })
  .transform((page) => page.check_runs);
const app = z.object({ slug: word.optional(), name: word }).nullable();
const suites = z
  .object({ check_suites: z.array(z.object({ app, conclusion: word.nullable(), latest_check_runs_count: z.int() })) })
  .transform((page) => page.check_suites);

async function github(list: List, commit: string): Promise<Check[]> {
  const [allStatuses, allRuns, allSuites] = await Promise.all([
    list(`commits/${commit}/status`, statuses),
    list(`commits/${commit}/check-runs`, runs),
    list(`commits/${commit}/check-suites`, suites),
  ]);
  // A job that waits for another has no check run yet, and a broken workflow has none at all: only the suite tells.
  // But GitHub opens a suite for each installed app, and most apps leave theirs empty and queued for ever.
  const telling = allSuites.filter(({ app, conclusion, latest_check_runs_count: count }) =>
    count === 0 ? app?.slug === 'github-actions' : conclusion === null,
  );
  return [
    ...allStatuses.map(({ context, state, target_url }) => ({ name: context, state: stateOf(state), url: target_url })),
    ...allRuns.map(({ name, conclusion, html_url }) => ({ name, state: stateOf(conclusion), url: html_url })),
    ...telling.map(({ app, conclusion }) => ({ name: app?.name ?? 'a check suite', state: stateOf(conclusion) })),
  ];
}

const giteaStatuses = z
  .object({ statuses: z.array(z.object({ context: word, status: word, target_url: link })).nullish() })
  .transform((page) => page.statuses ?? []);

async function gitea(list: List, commit: string): Promise<Check[]> {
  const all = await list(`commits/${commit}/status`, giteaStatuses);
  return all.map(({ context, status, target_url }) => ({ name: context, state: stateOf(status), url: target_url }));
}
