import type { TargetConfig } from '../../config/schema.js';
import { runGit } from '../../git/command.js';
import { isProgram } from '../../system/access.js';
import { fail, ok, type Finding } from '../../targets/finding.js';

export async function* checkPrograms(): AsyncIterable<Finding> {
  const { stdout } = await runGit(['version'], { timeout: 60 });
  const [version, major, minor] = /(\d+)\.(\d+)\S*/.exec(stdout) ?? [];
  if (version === undefined) yield fail('git was not found. Install git 2.30 or later.');
  else if (Number(major) * 1000 + Number(minor) < 2030) yield fail(`git ${version} is too old. Install 2.30 or later.`);
  else yield ok(`git ${version}`);
  if (!isProgram('flock')) yield fail('flock was not found. Install util-linux.');
}

/** Looks for the programs of a target's commands, and runs none. */
export function* checkCommands({ restart, health, validate, after }: TargetConfig): Iterable<Finding> {
  const commands = { restart: restart ? [restart] : [], health: health ? [health] : [], validate, after };
  for (const [key, list] of Object.entries(commands)) {
    for (const [program = ''] of list) {
      if (!isProgram(program)) yield fail(`${key}: ${program} was not found, or is not executable.`);
    }
  }
}
