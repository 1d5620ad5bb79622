import type { Command } from 'commander';
import type { ListedModule } from '../../targets/puppet/installed/shape.js';
import { print, printError, printJson, table } from '../output.js';
import { configOf, examples } from '../program.js';

interface Options {
  readonly target?: string;
  readonly outdated?: boolean;
  readonly json?: boolean;
}

export function define(program: Command): void {
  program
    .command('modules')
    .description("list a Puppet environment's modules, and warn of unmet dependencies")
    .argument('<environment>')
    .option('--outdated', "ask the Forge and git for each module's newest version, and for deprecations")
    .option('--target <name>', 'the target, if several have that environment')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('gitroots modules production', 'gitroots modules production --outdated --json'))
    .action(async (name: string, { target, json, outdated = false }: Options, command: Command) => {
      const [config, { modulesOf }] = await Promise.all([configOf(command), import('../../engine/modules.js')]);
      // The remotes know the service's user, with its keys and known hosts.
      if (outdated) await (await import('../identity.js')).becomeStateOwner(config);
      const { modules, problems } = await modulesOf(config, name, { target, outdated });
      if (problems.some(({ code }) => code === 'lookup_failed')) process.exitCode = 1;
      if (json) return printJson({ modules, problems });
      const heading = ['MODULE', 'VERSION', ...(outdated ? ['LATEST'] : []), 'FROM'];
      const rows = modules.map((one) => [one.name, one.version ?? '-', ...(outdated ? [latest(one)] : []), from(one)]);
      print(modules.length === 0 ? `${name} has no modules.` : table([heading, ...rows]));
      for (const { message } of problems) printError(`warning: ${message}`);
    });
}

function latest({ latest: version, outdated, deprecated }: ListedModule): string {
  return [version ?? '-', outdated && '(newer)', deprecated && '(deprecated)'].filter(Boolean).join(' ');
}

function from({ kind, full_name, remote, ref, commit }: ListedModule): string {
  if (kind === 'git') return `${remote} ${ref?.replace(/^refs\/(heads|tags)\//, '') ?? commit?.slice(0, 12)}`;
  return kind === 'forge' ? `forge ${full_name ?? ''}` : kind;
}
