import { runOrFail } from '../system/command.js';

/** Runs one of the system's tools, and throws if it fails. The time limit is long enough for puppetserver to reload. */
export async function mustRun(...argv: string[]): Promise<void> {
  await runOrFail('command_failed', argv, { timeout: 600 });
}
