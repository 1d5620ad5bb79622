import { Failure } from '../system/errors.js';
import type { CommandResult } from '../system/command.js';
import { redact } from '../system/secrets.js';
import { parseAddress } from '../plan/address.js';
import { causes } from './causes.js';
import { shellQuote } from '../system/shell-quote.js';

/** Says why a git command that talks to a remote has failed, and what to do. What is not recognised is `fetch_failed`. */
export function diagnose(url: string, result: CommandResult): Failure {
  const failure = (code: string, message: string): Failure => new Failure(code, redact(`${url}: ${message}`));
  if (result.timedOut) {
    const advice = 'Check that the server answers; for a large repository or a slow link, raise git_timeout.';
    return failure('remote_timeout', `git ${result.ending}, and was stopped. ${advice}`);
  }
  if (result.ending === 'was not found') return failure('git_missing', 'git was not found. Install git 2.30 or later.');

  const lines = result.stderr.split(/[\r\n]+/).map((line) => line.trim());
  for (const { code, sign, explain } of causes) {
    const line = lines.find((each) => sign.test(each));
    if (line === undefined) continue;
    const { host = '', port = '' } = parseAddress(url) ?? {};
    const keyscan = `ssh-keyscan ${port && `-p ${port} `}${host.replace(/[[\]]/g, '')}`;
    const path = shellQuote(/dubious ownership in repository at '(.*)'/.exec(result.stderr)?.[1] ?? url);
    return failure(code, `${explain({ keyscan, path })} (${line.replace(/^(fatal|error): /, '').slice(0, 400)})`);
  }
  return failure('fetch_failed', `git ${result.ending}: ${result.stderr.trim().slice(-2000)}`);
}
