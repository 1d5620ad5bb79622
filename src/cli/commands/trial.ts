import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Option, type Command } from 'commander';
import type { Config } from '../../config/schema.js';
import type { Wishes } from '../../setup/takeover/find.js';
import type { TriedEnvironment } from '../../setup/trial/trial.js';
import { UsageError } from '../../system/errors.js';
import { typesWithSetup } from '../../targets/index.js';
import { print, printError, printJson } from '../output.js';
import { configFile, configOf, examples } from '../program.js';

interface Options extends Wishes {
  readonly target?: string;
  readonly keep?: string;
  readonly json?: boolean;
}

const words = {
  same: 'the same',
  different: 'differs',
  new: 'new: dir has no folder to compare it with',
  untouched: 'no branch has this name, so the folder would stay as it is',
  failed: 'failed',
  held: 'held',
};

export function define(program: Command): void {
  program
    .command('trial')
    .description('build every environment aside, run no hook, and show how each differs from what is deployed')
    .addOption(
      new Option('--type <type>', 'with no config: the kind of master, if there are two').choices(typesWithSetup),
    )
    .option('--from <file>', "try r10k's, g10k's or the Salt master's config in place of gitroots' own")
    .option('--target <name>', 'only this target')
    .option('--keep <folder>', 'build in this new folder, and leave it there')
    .option('--json', 'print the differences as JSON')
    .addHelpText(
      'after',
      `${examples('gitroots trial', 'gitroots trial --from /etc/g10k.yaml --keep /srv/trial')}

With no config, it imports the one that setup would. Exit codes: 0 all were built, even if they differ; 1 one failed.`,
    )
    .action(async (options: Options, command: Command) => {
      if (options.keep === undefined) {
        const { withTemporaryFolder } = await import('../../system/temporary.js');
        return withTemporaryFolder((folder) => tryIn(folder, options, command));
      }
      const { listFolder, makeFolder } = await import('../../system/files.js');
      const folder = resolve(options.keep);
      if (listFolder(folder).length > 0)
        throw new UsageError('bad_usage', `${folder} is not empty. Name a new folder.`);
      makeFolder(folder, { mode: 0o700 });
      await tryIn(folder, options, command);
      printError(`The trees are in ${folder}/targets.`);
    });
}

async function tryIn(folder: string, options: Options, command: Command): Promise<void> {
  const { trial } = await import('../../setup/trial/trial.js');
  const { run, environments } = await trial(await configToTry(folder, options, command), folder, options.target);
  if (options.json) printJson({ environments, warnings: run.warnings, errors: run.errors });
  else for (const environment of environments) print(describe(environment));
  for (const { action, message } of run.environments) if (action === 'held') printError(`held: ${message}`);
  for (const { message } of run.warnings) printError(`warning: ${message}`);
  for (const { message } of run.errors) printError(`error: ${message}`);
  if (!run.ok) process.exitCode = 1;
}

async function configToTry(folder: string, options: Options, command: Command): Promise<Config> {
  const file = resolve(configFile(command));
  const isNamed = command.optsWithGlobals<{ config?: string }>().config !== undefined;
  if (options.from === undefined && (isNamed || existsSync(file))) return configOf(command);
  const { findOrigin } = await import('../../setup/takeover/find.js');
  const { sketchConfig } = await import('../../setup/takeover/sketch.js');
  const { terminal } = await import('../terminal.js');
  const origin = await findOrigin(options, {
    choose(question, choices, flag) {
      if (flag !== '--remote') return terminal({}).choose(question, choices, flag);
      throw new UsageError('nothing_to_try', 'Found no gitfs, r10k or g10k here. Name its config with --from.');
    },
  });
  const sketch = await sketchConfig(origin, file);
  for (const note of sketch.notes) printError(`warning: ${note}`);
  return sketch.tryIn(folder);
}

function describe({ target, name, status, files }: TriedEnvironment): string {
  return [
    `${target}/${name}: ${words[status]}`,
    ...files.map(({ change, path }) => `  ${change.padEnd(8)}  ${path}`),
  ].join('\n');
}
