import { z } from 'zod';
import { command, httpUrl, innerPath, path, programName, text, timeLimit } from '../fields.js';
import { checks } from './checks.js';
import { impactKeys } from './impact.js';
import { autoRollback } from './nodes.js';
import { targetKeys } from './target.js';

const flush = z
  .strictObject({
    url: httpUrl.optional().describe("puppetserver's address. With srv_domain, used only when DNS has no record."),
    srv_domain: text.optional().describe('Flush every server of _x-puppet._tcp.<srv_domain>.'),
    cert: path.optional().describe("The client certificate that puppetserver's auth.conf allows."),
    key: path.optional().describe("That certificate's private key."),
    ca: path.optional().describe("The certificate of Puppet's CA."),
    timeout: timeLimit.default(30).describe('The time limit of each request.'),
  })
  .refine((keys) => keys.url !== undefined || keys.srv_domain !== undefined, 'must have a url or a srv_domain')
  .refine((keys) => (keys.cert === undefined) === (keys.key === undefined), 'must have both cert and key, or neither');

const forge = z
  .strictObject({
    url: httpUrl.default('https://forgeapi.puppet.com').describe('The Forge, or a mirror of its v3 API.'),
    token: text.optional().describe('Sent to that host only, as a Bearer token unless it names its own scheme.'),
    token_file: path.optional().describe('A file that holds the token.'),
    proxy: httpUrl.optional().describe('An HTTP proxy, in place of the one that https_proxy or http_proxy names.'),
    ca: path.optional().describe("The CA certificates to trust for it, in place of Node's own."),
    allow_puppetfile_override: z.boolean().default(false).describe('Whether a Puppetfile\'s "forge" line counts.'),
    max_size_mb: z.number().positive().default(256).describe('The most that one module may hold, packed or unpacked.'),
    timeout: timeLimit.default(120).describe('The time limit of each request.'),
  })
  .refine((keys) => keys.token === undefined || keys.token_file === undefined, 'takes token or token_file, not both');

export const puppetTarget = z.strictObject({
  type: z.literal('puppet'),
  ...targetKeys,
  flush: flush.optional().describe("Flush puppetserver's environment cache in place of a restart."),
  forge: forge.prefault({}).describe('Where Forge modules come from.'),
  puppetfile: innerPath.default('Puppetfile').describe("The Puppetfile's path in an environment."),
  puppetfile_ruby: z.boolean().default(false).describe('Run a Puppetfile that needs Ruby, in a sandbox.'),
  puppetfile_env: z
    .record(z.string().regex(/^\w+$/, 'must be the name of a variable'), z.string())
    .optional()
    .describe('What such a Puppetfile finds in ENV. Whoever can push can read it.'),
  default_ref: text.optional().describe('The ref of git modules that name none, or that lack the :control_branch.'),
  exclude_spec: z.boolean().default(false).describe("Leave out each module's spec folder, unless it says otherwise."),
  generate_types: z.boolean().default(false).describe('Run "puppet generate types" when a resource type changes.'),
  checks,
  auto_rollback: autoRollback,
  ...impactKeys,
  ruby: programName
    .optional()
    .describe(
      "The interpreter that has Puppet, for checks. By default that of the puppet command, or of Puppet's packages.",
    ),
  puppet_command: command
    .optional()
    .describe('Runs Puppet, for generate_types. By default /opt/puppetlabs/bin/puppet, or else puppet on the PATH.'),
});

export type PuppetTarget = z.output<typeof puppetTarget>;
export type FlushConfig = z.output<typeof flush>;
export type ForgeConfig = z.output<typeof forge>;
