import { Failure } from '../errors.js';
import type { CommandResult } from '../system/command.js';
import { redact } from '../system/secrets.js';

/** Says why a git command that talks to a remote has failed, and what to do. */
export function diagnose(url: string, result: CommandResult): Failure {
  if (result.timedOut) return new Failure('remote_timeout', `${url}: git ${result.ending}. Raise git_timeout.`);
  return new Failure('fetch_failed', `${url}: git ${result.ending}: ${redact(result.stderr.trim())}`);
}
