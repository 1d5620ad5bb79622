import type { ApplyResult, StackResult } from '../../parts/stacks/result.js';
import { print, printError, printJson, table } from '../output.js';

export function printLine(id: string, line: string): void {
  printError(`[${id}] ${line}`);
}

export function printProgress({ name, environment, action }: StackResult): void {
  printError(`${name}/${environment}: ${action}`);
}

/** Sets the exit code too. */
export function printSummary(result: ApplyResult, json: boolean): void {
  if (!result.ok) process.exitCode = 1;
  if (json) return printJson(result);
  const rows = result.stacks.map((stack) => [
    stack.name,
    `${stack.target}/${stack.environment}`,
    stack.action,
    stack.commit?.slice(0, 7) ?? '-',
    timeTaken(stack),
  ]);
  if (rows.length > 0) print(table([['STACK', 'ENVIRONMENT', 'RESULT', 'COMMIT', 'TIME'], ...rows]));
  for (const { action, message = '' } of result.stacks) if (action === 'skipped') printError(message);
  for (const { message } of result.warnings) printError(`warning: ${message}`);
  for (const { message } of result.errors) printError(`error: ${message}`);
}

function timeTaken({ started_at, finished_at }: StackResult): string {
  if (started_at === undefined || finished_at === undefined) return '-';
  return `${((Date.parse(finished_at) - Date.parse(started_at)) / 1000).toFixed(1)} s`;
}
