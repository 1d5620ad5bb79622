import type { IncomingHttpHeaders } from 'node:http';
import type { Forge } from './forge.js';
import { readGithubEvent } from './github.js';
import { header, jsonOf } from './payload.js';
import { isSigned } from './proof.js';

export const gitea: Forge = {
  name: 'Gitea or Forgejo',
  pusherFields: ['pusher.login', 'pusher.username', 'sender.login'],
  recognises: (headers) => either(headers, 'event') !== undefined,
  // Unlike GitHub, it signs the JSON inside a form, not the form.
  verify: (delivery, secrets) => isSigned(either(delivery.headers, 'signature'), jsonOf(delivery), secrets),
  read: (payload, headers) => readGithubEvent(either(headers, 'event'), payload),
};

function either(headers: IncomingHttpHeaders, name: string): string | undefined {
  return header(headers, `x-gitea-${name}`) ?? header(headers, `x-forgejo-${name}`);
}
