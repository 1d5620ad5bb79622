import { LRUCache } from 'lru-cache';
import type { CommandResult } from '../system/command.js';
import type { Access } from './access.js';
import { runGit, type GitOptions } from './command.js';
import { diagnose } from './diagnose.js';
import type { SshConnections } from './ssh-connections.js';
import { runShared } from './ssh-session.js';

export interface Remote {
  readonly access: Access;
  readonly connections: SshConnections;
  /** In seconds. */
  readonly timeout: number;
  readonly signal: AbortSignal;
  readonly meanwhile: () => void;
}

/** The remotes, each with its token, that have redirected or refused a token that they had not asked for. */
const askFirst = new LRUCache<string, true>({ max: 1000 });
const unwelcome = /returned error: (3\d\d|40[0-4])|Authentication failed for|repository '.*' not found/;

/** Runs a git command that talks to a remote, and gives its output. If the quick way fails, it takes the plain one. */
export async function talk(remote: Remote, gitDir: string | undefined, args: readonly string[]): Promise<string> {
  const { access, timeout, signal } = remote;
  const options = { gitDir, access, timeout, signal, urgent: true };
  const quick = access.ssh ? runShared(args, options, access.ssh, remote.connections) : runWithToken(args, options);
  const running = quick.then((result) => result ?? runGit(args, options));
  // By then git has started.
  setImmediate(remote.meanwhile);
  const result = await running;
  signal.throwIfAborted();
  if (!result.ok) throw diagnose(access.url, result);
  return result.stdout;
}

/** Sends the token with the first request, which saves the round trip of a 401. */
async function runWithToken(
  args: readonly string[],
  options: GitOptions & { readonly access: Access },
): Promise<CommandResult | undefined> {
  const { tokenFirst } = options.access;
  if (tokenFirst === undefined || askFirst.has(tokenFirst)) return undefined;
  const result = await runGit(args, { ...options, env: { GIT_CONFIG_PARAMETERS: tokenFirst } });
  if (result.ok || !unwelcome.test(result.stderr)) return result;
  askFirst.set(tokenFirst, true);
  return undefined;
}
