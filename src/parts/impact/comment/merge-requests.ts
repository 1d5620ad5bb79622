import { z } from 'zod';
import { readSecret } from '../../../config/secret.js';
import { projectApi, tokenHeader } from '../../../plan/forges.js';
import { listsOf, type Project } from '../../../sync/ci/api.js';
import { post } from '../../../system/post.js';

export interface MergeRequest {
  readonly number: number;
  readonly branch: string;
  /** The branch that it is to be merged into. */
  readonly into: string;
}

const id = z.number();
const gitlabRequest = z
  .object({
    iid: id,
    source_branch: z.string(),
    target_branch: z.string(),
    source_project_id: id.nullable(),
    project_id: id,
  })
  .transform((one) => ({
    ...{ number: one.iid, branch: one.source_branch, into: one.target_branch },
    isFork: one.source_project_id !== one.project_id,
  }));
const end = z.object({ ref: z.string(), repo: z.object({ id }).nullable() });
const pullRequest = z.object({ number: id, head: end, base: end }).transform(({ number, head, base }) => ({
  ...{ number, branch: head.ref, into: base.ref },
  isFork: head.repo?.id !== base.repo?.id,
}));
const comments = z.array(z.object({ id, body: z.string().nullish() }));

/** The merge requests of one project, in GitLab's API or in the one that GitHub and Gitea share. */
export function mergeRequestsOf(project: Project, signal: AbortSignal) {
  const { forge, path } = project;
  const [list, isGitlab] = [listsOf(project, signal), forge.forge === 'gitlab'];
  const commentsOf = (number: number): string =>
    isGitlab ? `merge_requests/${number}/notes` : `issues/${number}/comments`;
  const token = readSecret('report.commit_status.token_file', forge.token, forge.token_file) ?? '';
  const write = (route: string, body: string, method?: 'PUT' | 'PATCH'): Promise<void> => {
    const url = `${projectApi(forge, path)}/${route}`;
    return post({ url, method, headers: tokenHeader(forge, token), body: { body }, ca: forge.ca }, signal);
  };

  return {
    /** A fork's branch is no environment, whatever its name. */
    async open(): Promise<MergeRequest[]> {
      const all = await (isGitlab
        ? list('merge_requests', z.array(gitlabRequest), { state: 'opened' })
        : list('pulls', z.array(pullRequest), { state: 'open' }));
      return all.filter(({ isFork }) => !isFork);
    },

    /** The newest comment that starts with `mark`. */
    async findComment({ number }: MergeRequest, mark: string) {
      const marked = (await list(commentsOf(number), comments)).filter(({ body }) => body?.startsWith(mark));
      return marked.sort((a, b) => a.id - b.id).at(-1);
    },

    add: ({ number }: MergeRequest, body: string) => write(commentsOf(number), body),

    rewrite: ({ number }: MergeRequest, comment: number, body: string) =>
      isGitlab
        ? write(`${commentsOf(number)}/${comment}`, body, 'PUT')
        : write(`issues/comments/${comment}`, body, 'PATCH'),
  };
}
