import { notAPush, type Forge } from './forge.js';
import { fullRef, header, listAt, textAt, valueAt } from './payload.js';
import { isSigned } from './proof.js';

export const bitbucketCloud: Forge = {
  name: 'Bitbucket Cloud',
  pusherFields: ['actor.nickname', 'actor.display_name'],

  recognises: (headers) =>
    headers['x-event-key'] === 'repo:push' || ('x-event-key' in headers && 'x-hook-uuid' in headers),

  verify: ({ headers, body }, secrets) => isSigned(header(headers, 'x-hub-signature'), body, secrets),

  read(payload, headers) {
    const event = header(headers, 'x-event-key');
    if (event !== 'repo:push') return notAPush(event);
    return {
      // A deletion has no `new`, and a creation no `old`.
      refs: listAt(payload, 'push', 'changes')
        .map((change) => valueAt(change, 'new') ?? valueAt(change, 'old'))
        .map((ref) => fullRef(textAt(ref, 'type')?.replace('annotated_', ''), textAt(ref, 'name'))),
      repository: {
        urls: [textAt(payload, 'repository', 'links', 'html', 'href')],
        project: textAt(payload, 'repository', 'full_name'),
      },
    };
  },
};
