import { readFileSync } from 'node:fs';
import { childOf } from '../system/abort.js';
import type { CommandResult } from '../system/command.js';
import { runGit, type GitOptions } from './command.js';
import { withOptions, type SshLogin } from './ssh-access.js';
import type { SshConnections } from './ssh-connections.js';

/** A live server opens a session in one round trip. */
const silenceMs = 1500;
/** What a command may download before its connection is left to it. All sessions wait in one TCP stream. */
const bulkBytes = 1_000_000;
const bulkCheckMs = 500;

// Only its debug output tells how far an ssh has come.
const debugLines = /^(debug\d: |OpenSSH_).*\r?\n/gm;
const hasSession = /mux_client_request_session: master session id/;
const isNotWaiting = /mux_client_request_session|Connecting to |Executing proxy/;
const wasCutOff = /Control master terminated unexpectedly|exec request failed/;

/**
 * Runs git on a shared connection. It gives nothing if there is none, or if the connection may be why git has failed. If
 * the server allows no further session, ssh connects by itself.
 */
export async function runShared(
  args: readonly string[],
  options: GitOptions & { readonly signal: AbortSignal },
  login: SshLogin,
  connections: SshConnections,
): Promise<CommandResult | undefined> {
  const connection = await connections.get(login, options.timeout, options.signal);
  if (connection === undefined) return undefined;

  const attempt = childOf(options.signal);
  let isAnswered = false;
  let silence: NodeJS.Timeout | undefined;
  const giveUp = (): void => {
    if (isAnswered) return;
    connections.replace(connection);
    attempt.abort();
  };
  const onOutput = (chunk: Buffer, stream: string): void => {
    if (isAnswered || stream !== 'stderr') return;
    isAnswered = isNotWaiting.test(chunk.toString());
    // The immediate lets a busy event loop read an answer that is already in the pipe.
    if (chunk.includes('debug1: ')) silence ??= setTimeout(() => setImmediate(giveUp), silenceMs);
  };
  const before = bytesRead(connection.pid);
  const bulk = setInterval(() => {
    if (bytesRead(connection.pid) - before > bulkBytes) connections.replace(connection);
  }, bulkCheckMs);

  const command = withOptions(login.command, `${connection.option} -o ControlMaster=no -o LogLevel=DEBUG2`);
  const env = { ...options.env, GIT_SSH_COMMAND: command };
  const result = await connection.use(() => runGit(args, { ...options, env, onOutput, signal: attempt.signal }));
  isAnswered = true;
  clearTimeout(silence);
  clearInterval(bulk);
  const wasSilent = attempt.signal.aborted;
  attempt.abort();

  if (result.timedOut) connection.retire();
  else if (!result.ok && (wasSilent || !hasSession.test(result.stderr) || wasCutOff.test(result.stderr)))
    return undefined;
  return { ...result, stderr: result.stderr.replace(debugLines, '') };
}

function bytesRead(pid: number | undefined): number {
  try {
    return Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${pid}/io`, 'latin1'))?.[1]);
  } catch {
    return NaN; // It has ended.
  }
}
