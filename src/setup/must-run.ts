import { runCommand } from '../system/command.js';
import { Failure } from '../system/errors.js';

/** Runs one of the system's tools, and throws if it fails. The time limit is long enough for puppetserver to reload. */
export async function mustRun(...argv: string[]): Promise<void> {
  const { ok, ending, stderr } = await runCommand(argv, { timeout: 600 });
  if (!ok) throw new Failure('command_failed', `"${argv.join(' ')}" ${ending}. ${stderr.trim()}`.trim());
}
