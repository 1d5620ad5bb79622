import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import type { Node } from '../../../plan/manifest.js';
import { takePlace } from '../../../system/abort.js';
import { runCommand } from '../../../system/command.js';
import { Failure } from '../../../system/errors.js';
import { parseJson } from '../../../system/files.js';
import { runSandboxed } from '../../../system/sandbox.js';
import { decodeText } from '../../../system/text.js';
import type { Environment } from '../../master.js';
import { withCheckout } from './checkout.js';
import type { Value } from './expressions.js';
import { atLine, interpret, mostBytes, type Puppetfile } from './index.js';

export interface RubyPuppetfile {
  readonly bytes: Buffer;
  /** Its path in `tree`, which holds the other files that it may read. */
  readonly name: string;
  readonly tree: Node | undefined;
  readonly environment: Pick<Environment, 'name' | 'branch' | 'isProtected'>;
}

const script = fileURLToPath(new URL('../../../../templates/puppetfile.rb', import.meta.url));
const packagedRuby = '/opt/puppetlabs/puppet/bin/ruby';
const mostSeconds = 10;
const unprotected = pLimit(2);

const value: z.ZodType<Value> = z.lazy(() =>
  z.union([
    z.string(),
    z.boolean(),
    z.null(),
    z.object({ symbol: z.string() }),
    z.object({ pairs: z.array(z.tuple([z.string(), value])) }).transform(({ pairs }) => new Map(pairs)),
  ]),
);
const statement = z.object({ name: z.enum(['mod', 'forge', 'moduledir']), args: z.array(value), line: z.int() });
const answer = z.union([
  z.object({ statements: z.array(statement) }),
  z.object({ error: z.object({ message: z.string(), line: z.int() }) }),
]);

/** Lets Ruby run a Puppetfile in a sandbox. What it declares is held to the same rules as any other Puppetfile. */
export async function runPuppetfile(
  { bytes, name, tree, environment }: RubyPuppetfile,
  config: PuppetTarget,
  signal?: AbortSignal,
): Promise<Puppetfile> {
  const cwd = `/environments/${environment.name}`;
  const request = { text: decodeText(bytes), path: `${cwd}/${name}`, variables: config.puppetfile_env ?? {} };
  const input = JSON.stringify({ ...request, branch: environment.branch });
  const timeout = Math.min(mostSeconds, config.command_timeout);
  const [ruby, libraries] = await findRuby();
  const free = environment.isProtected ? undefined : await takePlace(unprotected, signal);
  const { ok, ending, stdout, stderr } = await withCheckout(tree, (folder) => {
    const mounts = { [libraries]: libraries, [dirname(ruby)]: dirname(ruby), '/puppetfile.rb': script, [cwd]: folder };
    return runSandboxed([ruby, '/puppetfile.rb'], { mounts, cwd, input, timeout, keep: mostBytes, signal });
  }).finally(free);
  signal?.throwIfAborted();

  const { data } = answer.safeParse(ok ? parseJson(stdout) : undefined);
  if (data && 'statements' in data) return interpret(data.statements, config.puppetfile);
  const message = data
    ? `${atLine(config.puppetfile, data.error.line)}: ${data.error.message}`
    : `${config.puppetfile}: Ruby ${ok ? 'gave no list of modules, or one of over 1 MB' : ending}. ${stderr.slice(-500)}`;
  const rules = "Ruby has no network, cannot write, and sees only the branch's files and puppetfile_env.";
  throw new Failure('puppetfile_invalid', `${message.trim()}\n${rules}`);
}

let installation: [program: string, libraries: string] | undefined;

/** Asks Ruby itself, as the command may be a link or a wrapper. */
async function findRuby(): Promise<[program: string, libraries: string]> {
  if (installation) return installation;
  const command = existsSync(packagedRuby) ? packagedRuby : 'ruby';
  const question = 'puts RbConfig.ruby, RbConfig::CONFIG["libdir"]';
  const { ok, ending, stdout } = await runCommand([command, '-rrbconfig', '-e', question], { timeout: 60, cwd: '/' });
  const [program, libraries] = stdout.split('\n');
  if (ok && program && libraries) return (installation = [program, libraries]);
  throw new Failure('ruby_missing', `puppetfile_ruby needs Ruby, but "${command}" ${ending}. Install Puppet or Ruby.`);
}
