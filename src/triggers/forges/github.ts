import { ownStatusPrefix } from '../../plan/forges.js';
import { notAPush, type Forge, type Ignored, type Push } from './forge.js';
import { fullRef, header, textAt } from './payload.js';
import { isSigned } from './proof.js';

export const github: Forge = {
  name: 'GitHub',
  pusherFields: ['sender.login', 'pusher.name'],
  recognises: (headers) => 'x-github-event' in headers,
  verify: ({ headers, body }, secrets) => isSigned(header(headers, 'x-hub-signature-256'), body, secrets),
  read: (payload, headers) => readGithubEvent(header(headers, 'x-github-event'), payload),
};

export function readGithubEvent(event: string | undefined, payload: unknown): Push | Ignored {
  const repository = {
    urls: ['clone_url', 'ssh_url', 'html_url'].map((key) => textAt(payload, 'repository', key)),
    project: textAt(payload, 'repository', 'full_name'),
  };
  const ref = textAt(payload, 'ref');
  if (event === 'push') return { repository, refs: [ref] };
  if (event === 'create' || event === 'delete') {
    // These give the short name. A full one is not to get its prefix twice.
    return { repository, refs: [ref?.startsWith('refs/') ? ref : fullRef(textAt(payload, 'ref_type'), ref)] };
  }
  if (event === 'workflow_run' && textAt(payload, 'workflow_run', 'conclusion') === 'success') {
    return { repository, refs: [fullRef('branch', textAt(payload, 'workflow_run', 'head_branch'))], fromCi: true };
  }
  return endsCi(event, payload) ? { ...notAPush(event), ciEnded: repository } : notAPush(event);
}

function endsCi(event: string | undefined, payload: unknown): boolean {
  if (event === 'status')
    return textAt(payload, 'state') !== 'pending' && !textAt(payload, 'context')?.startsWith(ownStatusPrefix);
  return (event === 'check_suite' || event === 'workflow_run') && textAt(payload, 'action') === 'completed';
}
