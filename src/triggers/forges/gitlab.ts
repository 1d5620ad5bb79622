import { createHmac } from 'node:crypto';
import { matchesAny } from '../../http/auth.js';
import { notAPush, type Delivery, type Forge, type RepositoryNames } from './forge.js';
import { fullRef, header, listAt, textAt, valueAt } from './payload.js';

const signingPrefix = 'whsec_';
const skewSeconds = 300;

/** Project, group and system hooks; and hooks/post-receive, which speaks as a system hook does. */
export const gitlab: Forge = {
  name: 'GitLab',
  pusherFields: ['user_username', 'user_name', 'user.username'],

  recognises: (headers) => 'x-gitlab-event' in headers || 'x-gitlab-token' in headers || 'webhook-signature' in headers,

  verify(delivery, secrets) {
    const token = header(delivery.headers, 'x-gitlab-token');
    // Node reads headers as Latin-1, and a secret may be UTF-8.
    return (token !== undefined && matchesAny(Buffer.from(token, 'latin1'), secrets)) || isSigned(delivery, secrets);
  },

  read(payload, headers) {
    const hook = header(headers, 'x-gitlab-event');
    const isSystem = hook === 'System Hook';
    // A project hook's body may come from a template, so its header counts for more.
    const event = isSystem || hook === undefined ? eventOf(payload) : hook;
    const about = { repository: repositoryOf(payload), everyProject: isSystem && !('x-gitroots-hook' in headers) };
    switch (event) {
      case 'Push Hook':
      case 'Tag Push Hook':
      case 'push':
      case 'tag_push':
      case undefined:
        return { ...about, refs: [textAt(payload, 'ref')] };
      case 'Repository Update Hook':
      case 'repository_update':
        return { ...about, refs: listAt(payload, 'changes').map((change) => textAt(change, 'ref')) };
      case 'Pipeline Hook': {
        const pipeline = valueAt(payload, 'object_attributes');
        const status = textAt(pipeline, 'status');
        if (status === 'failed' || status === 'canceled') return { ...notAPush(event), ciEnded: about.repository };
        if (status !== 'success') return notAPush(event);
        const kind = valueAt(pipeline, 'tag') === true ? 'tag' : 'branch';
        return { ...about, refs: [fullRef(kind, textAt(pipeline, 'ref'))], fromCi: true };
      }
      default:
        return notAPush(event);
    }
  },
};

function eventOf(payload: unknown): string | undefined {
  return textAt(payload, 'event_name') ?? textAt(payload, 'object_kind');
}

function repositoryOf(payload: unknown): RepositoryNames {
  const keys = ['git_ssh_url', 'git_http_url', 'web_url', 'url'];
  return {
    urls: ['project', 'repository'].flatMap((part) => keys.map((key) => textAt(payload, part, key))),
    project: textAt(payload, 'project', 'path_with_namespace'),
    folder: textAt(payload, 'project', 'disk_path'),
  };
}

/** The signing token, which follows Standard Webhooks. */
function isSigned({ headers, body }: Delivery, secrets: readonly string[]): boolean {
  const [id, time, signatures] = ['id', 'timestamp', 'signature'].map((name) => header(headers, `webhook-${name}`));
  const isFresh = Math.abs(Date.now() / 1000 - Number(time)) <= skewSeconds;
  if (id === undefined || signatures === undefined || !isFresh) return false;
  const expected = secrets
    .filter((secret) => secret.startsWith(signingPrefix))
    .map((secret) => Buffer.from(secret.slice(signingPrefix.length), 'base64'))
    // Text that is no base64 decodes to nothing, and anyone could sign with that.
    .filter((key) => key.length > 0)
    .map((key) => `v1,${createHmac('sha256', key).update(`${id}.${time}.`).update(body).digest('base64')}`);
  return signatures.split(' ').some((signature) => matchesAny(signature, expected));
}
