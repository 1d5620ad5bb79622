import { parseJsonBody } from '../../http/body.js';
import { HttpError } from '../../http/route.js';
import { azureDevOps } from './azure-devops.js';
import { bitbucketCloud } from './bitbucket-cloud.js';
import { bitbucketDataCenter } from './bitbucket-data-center.js';
import { notAPush, type Delivery, type Forge, type Ignored, type Push } from './forge.js';
import { gitea } from './gitea.js';
import { github } from './github.js';
import { gitlab } from './gitlab.js';
import { jsonOf, textAt } from './payload.js';

/** The first that recognises a request reads it. Gitea sends GitHub's headers too, so it comes before. */
const forges: readonly Forge[] = [gitea, github, gitlab, bitbucketCloud, bitbucketDataCenter, azureDevOps];

/** Verifies a delivery, then reads it. `trusted` says that the sender has already proved itself in another way. */
export function receive(delivery: Delivery, secrets: readonly string[], trusted = false): Push | Ignored {
  const forge = forges.find((candidate) => candidate.recognises(delivery.headers)) ?? azureDevOps;
  if (forge.isUnsignedPing?.(delivery.headers)) return notAPush('ping');
  if (!trusted && !forge.verify(delivery, secrets)) {
    const message = `This request (${forge.name}) proves none of the secrets in webhook.secret or webhook.secret_file.`;
    throw new HttpError(401, 'unauthorized', message, { 'WWW-Authenticate': 'Basic realm="gitroots webhooks"' });
  }
  const payload = parseJsonBody(jsonOf(delivery));
  const push = forge.read(payload, delivery.headers);
  const pusher = forge.pusherFields.map((field) => textAt(payload, ...field.split('.'))).find(Boolean);
  return 'ignored' in push ? push : { ...push, pusher };
}
