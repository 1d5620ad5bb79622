import { z } from 'zod';
import { innerPath, oneOrMany, path, programName, text } from '../fields.js';
import { checks } from './checks.js';
import { impactKeys } from './impact.js';
import { autoRollback } from './nodes.js';
import { targetKeys } from './target.js';

const roots = z.record(text, oneOrMany(path));

const gitPillar = z.strictObject({
  dynamic: oneOrMany(innerPath).default([]).describe('Pillar folders that count only in the environment asked for.'),
  includes: z.boolean().default(true).describe('Whether a pillar folder can include from the others.'),
  top: text
    .regex(/^[^/]+\.sls$/, 'must be a file name that ends in .sls')
    .default('top.sls')
    .describe("The master's state_top."),
  local_roots: roots.default({}).describe('pillar_roots outside git, by environment. Pillar from git wins.'),
});

const keys = z.strictObject({
  type: z.literal('salt'),
  ...targetKeys,
  config_file: path.optional().describe("The file in the master's master.d that gitroots writes."),
  states: oneOrMany(innerPath).default(['states']).describe('The folders that become file_roots.'),
  pillar: oneOrMany(innerPath).default(['pillar']).describe('The folders that become pillar_roots.'),
  backend: z
    .boolean()
    .default(false)
    .describe("Serve through gitroots' own Salt modules, so no branch restarts the master."),
  isolate: z.boolean().default(true).describe('Whether the template keeps other branches out of base.'),
  pillar_targeting: z
    .boolean()
    .default(false)
    .describe("Isolate listed roots without the master's pillarenv, which breaks salt -I on early 3008 releases."),
  wildcard: z.boolean().default(false).describe("Use Salt's __env__ in place of a list, and never restart."),
  slashes: z.boolean().default(false).describe("Keep slashes in environments' names, as gitfs does."),
  cachedir: path.default('/var/cache/salt/master').describe("The master's cache."),
  checks,
  auto_rollback: autoRollback,
  ...impactKeys,
  python: programName
    .optional()
    .describe("The interpreter that has Salt. By default that of salt-master on the PATH, or of Salt's packages."),
  local_roots: z
    .strictObject({ before: roots.optional(), after: roots.optional() })
    .optional()
    .describe('file_roots outside git, by environment, searched before or after those from git.'),
  git_pillar: gitPillar.optional().describe('Compile the pillar folders as git_pillar compiles its remotes.'),
});

export const saltTarget = keys.superRefine((target, context) => {
  const refuse = (path: string[], message: string): void => context.addIssue({ code: 'custom', path, message });
  if (target.wildcard && target.slashes)
    refuse(['slashes'], 'cannot be used with wildcard: Salt would look for a directory with the slash in its name');
  if (target.backend && target.wildcard)
    refuse(['wildcard'], 'cannot be used with backend, which replaces it: remove it');
  if (target.backend && target.template !== undefined)
    refuse(['template'], 'cannot be used with backend: put your own settings in another file in master.d');
  if (target.states.length + target.pillar.length === 0) refuse(['states'], 'and pillar cannot both be empty');
  for (const folder of target.git_pillar?.dynamic ?? []) {
    if (!target.pillar.includes(folder)) refuse(['git_pillar', 'dynamic'], `names "${folder}", which is not in pillar`);
  }
});

export type SaltTarget = z.output<typeof saltTarget>;
