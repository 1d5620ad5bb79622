import { isUtf8 } from 'node:buffer';
import type { BoltError } from '../errors.js';
import { fromJson, isObject, type JsonObject } from '../json.js';
import type { Machine } from './machine.js';
import { outputLimit, type Session } from './session.js';

/** Bolt's `value` for one machine. It has an `_error` if, and only if, the task failed there. */
export function valueOf(machine: Machine, session: Session, timeout: number): JsonObject {
  const { stdout, cutShort, sshExitCode } = session;
  const stderr = session.stderr.bytes().toString();
  if (stdout.exitCode !== undefined) {
    const details = { exit_code: stdout.exitCode };
    if (stdout.overflowed) return taskError(`The task printed more than ${outputLimit / 2 ** 20} MB`, details);
    if (!isUtf8(stdout.bytes())) return taskError('The task result contained invalid UTF-8 on stdout', details);
    return taskValue(stdout.bytes().toString(), stderr, stdout.exitCode);
  }
  const reason = stderr.trim() || `ssh exited with ${sshExitCode ?? 'a signal'}`;
  if (cutShort === 'stopped') return stopped(stdout.started);
  if (!stdout.started) {
    return connectError(`Failed to connect to ${machine.name}: ${cutShort ? `no answer within ${timeout} s` : reason}`);
  }
  if (cutShort) {
    const msg = `The task did not finish within ${timeout} s, and was stopped`;
    return failure({ kind: 'puppetlabs.tasks/task-error', issue_code: 'TIMEOUT', msg, details: {} });
  }
  if (sshExitCode !== 1) return connectError(`Lost ${machine.name} before the task had ended: ${reason}`);
  const msg = `Could not copy the task to ${machine.name}: ${reason}`;
  return failure({ kind: 'puppetlabs.tasks/task_file_error', issue_code: 'WRITE_ERROR', msg, details: {} });
}

export function connectError(msg: string): JsonObject {
  return failure({ kind: 'puppetlabs.tasks/connect-error', issue_code: 'CONNECT_ERROR', msg, details: {} });
}

export function stopped(started: boolean): JsonObject {
  const msg = `The run was stopped ${started ? 'while the task was under way' : 'before the task began'}`;
  return failure({ kind: 'puppetlabs.tasks/task-error', issue_code: 'STOPPED', msg, details: {} });
}

function taskValue(stdout: string, stderr: string, exitCode: number): JsonObject {
  const parsed = fromJson(stdout);
  const { _error: error = null, ...value }: Record<string, unknown> = isObject(parsed) ? parsed : { _output: stdout };
  if ('_sensitive' in value) value._sensitive = 'Sensitive [value redacted]';
  if (isObject(error) && 'msg' in error) return { ...value, _error: { kind: 'bolt/error', details: {}, ...error } };
  if (error !== null) {
    const msg = 'The task returned an _error that is not an object with a msg key';
    return { ...value, ...failure({ kind: 'bolt/invalid-task-error', msg, details: { original_error: error } }) };
  }
  if (exitCode === 0) return value;
  const silence = stderr === '' ? ' and no output' : ` and no stdout, but stderr contained:\n${stderr}`;
  const msg = `The task failed with exit code ${exitCode}${stdout === '' ? silence : ''}`;
  return { ...value, ...taskError(msg, { exit_code: exitCode, ...(stdout !== '' && stderr !== '' && { stderr }) }) };
}

function taskError(msg: string, details: object): JsonObject {
  return failure({ kind: 'puppetlabs.tasks/task-error', issue_code: 'TASK_ERROR', msg, details });
}

function failure(error: BoltError): JsonObject {
  return { _error: error };
}
