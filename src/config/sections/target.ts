import { z } from 'zod';
import { command, duration, filter, oneOrMany, path, pattern, text, timeLimit } from '../fields.js';
import { source } from './source.js';

const commands = z.array(command, { error: 'must be a list of commands, each a list of arguments' });

/** The keys that every type of target has. */
export const targetKeys = {
  dir: path.describe('The folder that holds the environments.'),
  sources: z.array(source).min(1, 'must list at least one source').describe('The layers; the first wins.'),
  branches: filter.optional().describe('Which branches become environments.'),
  template: path.optional().describe('A Handlebars file in place of the built-in one.'),
  restart: command.optional().describe('Restarts the master.'),
  restart_interval: duration.default(30).describe('The least time between restarts that nobody asked for.'),
  health: command.optional().describe('Exits 0 once the master is back after a restart.'),
  health_timeout: timeLimit.default(120).describe('How long the master may take to come back.'),
  command_timeout: timeLimit.default(300).describe('The time limit of each restart, validate and after command.'),
  owner: text.optional().describe('The user who owns all that gitroots creates.'),
  group: text.optional().describe('The group of all that gitroots creates; other users are then kept out.'),
  link: z.enum(['hard', 'copy']).default('hard').describe('Whether files are hard links or copies.'),
  symlinks: z.enum(['safe', 'keep']).default('safe').describe('Whether unsafe symlinks are left out.'),
  submodules: z.boolean().default(true).describe('Whether submodules are served, or left out.'),
  protected: oneOrMany(pattern).default([]).describe('Environments with inodes of their own, never pruned unasked.'),
  signed_by: z
    .strictObject({
      ssh: path.optional().describe("A file in ssh-keygen's allowed-signers format."),
      gpg: path.optional().describe('A file of exported OpenPGP public keys.'),
    })
    .refine((keys) => keys.ssh !== undefined || keys.gpg !== undefined, 'must name an ssh or a gpg file')
    .optional()
    .describe('Protected environments take only commits signed by these keys.'),
  wait_for_ci: z
    .boolean()
    .optional()
    .describe("Whether protected environments wait until the first source's commits pass CI."),
  validate: commands.default([]).describe('Run in a copy of the staged tree; one that fails keeps it from going live.'),
  after: commands.default([]).describe('Run for each environment once it is live or removed.'),
  keep: z.int().min(0).default(3).describe('How many replaced generations are kept for rollback.'),
  grace: duration.default(300).describe('How long a replaced generation stays untouched.'),
};
