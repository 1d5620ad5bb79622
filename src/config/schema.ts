import { z } from 'zod';
import { identifier, path, timeLimit } from './fields.js';
import { checkTokens } from './sections/api.js';
import { checkCi } from './sections/ci.js';
import { credentialsKeys } from './sections/credentials.js';
import { daemonKeys } from './sections/daemon.js';
import { fleetKeys } from './sections/fleet.js';
import { checkComments } from './sections/impact.js';
import { checkPlaces } from './sections/places.js';
import { plainTarget } from './sections/plain.js';
import { puppetTarget } from './sections/puppet.js';
import { notificationKeys } from './sections/notifications.js';
import { saltTarget } from './sections/salt.js';
import { checkStacks, stacksKeys } from './sections/stacks.js';
import { tasksKeys } from './sections/tasks.js';
import { webhookKeys } from './sections/webhook.js';

const target = z.discriminatedUnion('type', [saltTarget, puppetTarget, plainTarget]);

export const configSchema = z
  .strictObject({
    state_dir: path.default('/var/lib/gitroots').describe('Private: mirrors, downloads and the run log.'),
    git_timeout: timeLimit.default(300).describe('The time limit of each git command that talks to a remote.'),
    targets: z
      .record(identifier, target)
      .refine((targets) => Object.keys(targets).length > 0, 'must name at least one target')
      .describe('What to keep equal to git, by name.'),
    ...credentialsKeys,
    ...daemonKeys,
    ...webhookKeys,
    ...notificationKeys,
    ...fleetKeys,
    ...stacksKeys,
    ...tasksKeys,
  })
  .superRefine(checkPlaces)
  .superRefine(checkTokens)
  .superRefine(checkCi)
  .superRefine(checkComments)
  .superRefine(checkStacks);

export type TargetConfig = z.output<typeof target>;

export type Config = z.output<typeof configSchema> & {
  /** The absolute path that it was read from. */
  readonly file: string;
};
