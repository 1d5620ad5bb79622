import { notAPush, type Forge } from './forge.js';
import { header, listAt, textAt, valueAt } from './payload.js';
import { hasPassword, isSigned } from './proof.js';

export const bitbucketDataCenter: Forge = {
  name: 'Bitbucket Data Center',
  pusherFields: ['actor.name'],

  recognises: (headers) => 'x-event-key' in headers,

  verify: ({ headers, body }, secrets) =>
    isSigned(header(headers, 'x-hub-signature'), body, secrets) || hasPassword(headers, secrets),

  // A ping that does bring a proof is checked, so that "Test connection" shows a wrong secret.
  isUnsignedPing: (headers) =>
    headers['x-event-key'] === 'diagnostics:ping' && !('x-hub-signature' in headers || 'authorization' in headers),

  read(payload, headers) {
    const event = header(headers, 'x-event-key');
    if (event !== 'repo:refs_changed' && event !== 'mirror:repo_synchronized') return notAPush(event);
    const changes = valueAt(payload, 'refLimitExceeded') === true ? [] : listAt(payload, 'changes');
    const repository = valueAt(payload, 'repository');
    const [key, slug] = [textAt(repository, 'project', 'key'), textAt(repository, 'slug')];
    return {
      refs: changes.map((change) => textAt(change, 'ref', 'id') ?? textAt(change, 'refId')),
      repository: {
        urls: listAt(repository, 'links', 'clone').map((link) => textAt(link, 'href')),
        project: key && slug && `${key}/${slug}`,
      },
    };
  },
};
