import { projectApi, tokenHeader } from '../../plan/forges.js';
import type { StatusForge } from './destinations.js';
import type { Post } from '../../system/post.js';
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

export function statusRequest(forge: StatusForge, project: readonly string[], status: CommitStatus): Post {
  const url = `${projectApi(forge, project)}/statuses/${status.commit}`;
  const headers = tokenHeader(forge, forge.token);
  const context = oneLine(status.context, 255);
  if (forge.forge === 'gitlab') {
    return {
      url,
      headers,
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
  return {
    url,
    headers,
    body: {
      state: status.isLive ? 'success' : 'failure',
      context,
      // GitHub refuses characters that take four bytes.
      description: oneLine(status.description.replace(/[\u{10000}-\u{10ffff}]/gu, '?'), isGithub ? 140 : 255),
    },
    ca: forge.ca,
  };
}
