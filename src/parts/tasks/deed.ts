import { asFlags, type Deed } from '../../engine/audit/entry.js';

/** A run of a task for the audit trail. Its parameters stay out, as any of them can be a secret. */
export function taskDeed(
  task: string,
  machines: readonly { readonly name: string }[],
  { environment, target, noop }: { readonly environment: string; readonly target?: string; readonly noop?: boolean },
): Omit<Deed, 'actor' | 'trigger'> {
  const flags = asFlags({ noop, targets: machines.map(({ name }) => name).join() });
  return { action: 'task', target, environment, details: `${task} ${flags}` };
}
