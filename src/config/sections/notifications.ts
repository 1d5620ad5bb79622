import { z } from 'zod';
import { httpUrl, oneOrMany, path, pattern, text } from '../fields.js';

const ca = path.optional().describe("The CA certificates to trust for it, in place of Node's own.");

const commitStatus = z
  .strictObject({
    forge: z.enum(['gitlab', 'github', 'gitea', 'forgejo']).describe('Whose API it speaks.'),
    url: httpUrl.describe("The forge's front page. Commits of the remotes on this host get a status."),
    remote_host: text.optional().describe("The host in the remotes' URLs, if it is another, such as an SSH alias."),
    post: z.boolean().default(true).describe('Whether statuses are set. If not, only `wait_for_ci` reads it.'),
    token: text.optional().describe('A token that may set commit statuses, or with `post: false` read them.'),
    token_file: path.optional().describe('A file that holds the token.'),
    ca,
  })
  .refine((keys) => (keys.token === undefined) !== (keys.token_file === undefined), 'must have token or token_file');

const chat = z
  .strictObject({
    url: httpUrl.optional().describe("An incoming webhook's URL, which is a secret."),
    url_file: path.optional().describe('A file that holds that URL.'),
    deploys: oneOrMany(pattern).default([]).describe('Environments whose every deploy is posted, with what moved.'),
    ca,
  })
  .refine((keys) => (keys.url === undefined) !== (keys.url_file === undefined), 'must have url or url_file');

export const notificationKeys = {
  report: z
    .strictObject({
      name: text.optional().describe('What reports call this machine; by default its host name.'),
      commit_status: oneOrMany(commitStatus).default([]).describe('Forges that show whether a commit went live.'),
      chat: chat.optional().describe('A Slack or Mattermost channel that hears of each failure and recovery.'),
    })
    .optional()
    .describe('Who is told how a deploy went.'),
};

export type CommitStatusConfig = z.output<typeof commitStatus>;
