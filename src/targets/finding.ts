import { toProblem } from '../system/errors.js';

/** `fail` keeps gitroots or the master from doing its job; `warn` is a risk, a cost, or something that could not be checked. */
export interface Finding {
  readonly level: 'ok' | 'warn' | 'fail';
  readonly message: string;
  /** Whether `sync --adopt` is the cure. */
  readonly isAdoptable?: boolean;
}

export const ok = (message: string): Finding => ({ level: 'ok', message });
export const warn = (message: string): Finding => ({ level: 'warn', message });
export const fail = (message: string): Finding => ({ level: 'fail', message });

type Check = () => Iterable<Finding> | AsyncIterable<Finding>;

/** What a check finds, or `allClear` if that is nothing. A check that throws has failed, and the others go on. */
export async function run(check: Check, allClear?: string): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    for await (const finding of check()) findings.push(finding);
  } catch (error) {
    findings.push(fail(toProblem(error).message.replace(/ Run "gitroots doctor".*/, '')));
  }
  return findings.length === 0 && allClear !== undefined ? [ok(allClear)] : findings;
}

/** Names a few, and counts the rest. */
export function some(names: readonly string[]): string {
  return names.length <= 5 ? names.join(', ') : `${names.slice(0, 5).join(', ')} and ${names.length - 5} more`;
}
