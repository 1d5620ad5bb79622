import { notAPush, type Forge } from './forge.js';
import { listAt, textAt, valueAt } from './payload.js';
import { hasPassword } from './proof.js';

export const azureDevOps: Forge = {
  name: 'Azure DevOps, or an unknown sender',
  pusherFields: ['resource.pushedBy.uniqueName', 'resource.pushedBy.displayName'],

  // It sends no header of its own.
  recognises: () => true,

  verify: ({ headers }, secrets) => hasPassword(headers, secrets),

  read(payload) {
    const event = textAt(payload, 'eventType');
    if (event !== 'git.push') return notAPush(event);
    const repository = valueAt(payload, 'resource', 'repository');
    const [project, name] = [textAt(repository, 'project', 'name'), textAt(repository, 'name')];
    return {
      refs: listAt(payload, 'resource', 'refUpdates').map((update) => textAt(update, 'name')),
      repository: {
        urls: [textAt(repository, 'remoteUrl'), textAt(repository, 'sshUrl')],
        project: project && name && `${project}/${name}`,
      },
    };
  },
};
