import type { Command } from 'commander';
import type { Config } from '../config/schema.js';

// Each file in commands/ exports `define(program)`. It imports what its action needs inside the action, so that
// `--help` and the quick commands load next to nothing.

export const defaultConfigFile = '/etc/gitroots/gitroots.yaml';

export function configFile(command: Command): string {
  return command.optsWithGlobals<{ config?: string }>().config ?? (process.env.GITROOTS_CONFIG || defaultConfigFile);
}

export async function configOf(command: Command): Promise<Config> {
  const { loadConfig } = await import('../config/load.js');
  return loadConfig(configFile(command));
}

/** The parent of commands such as `import salt`, which several files may add to. */
export function group(program: Command, name: string, description: string): Command {
  return program.commands.find((command) => command.name() === name) ?? program.command(name).description(description);
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
