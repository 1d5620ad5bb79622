import { z } from 'zod';
import { describeFreeze, freezeHold, freezeOn, type Freeze } from '../../plan/freezes.js';

export const freezeShape = z
  .object({
    target: z.string(),
    environment: z.string().nullable().describe('Null for all, new ones included.'),
    reason: z.string(),
    owner: z.string().describe('Who froze it.'),
    since: z.iso.datetime(),
    until: z.iso.datetime().nullable().describe('Null if only a thaw ends it.'),
    except: z.array(z.string()).describe('The environments that were thawed by name since a freeze of all began.'),
  })
  .meta({ id: 'Freeze' });

export interface TargetFreeze extends Freeze {
  readonly target: string;
}

interface Row {
  readonly target: string;
  readonly name: string;
  readonly state: 'live' | 'pinned' | 'held' | 'failed';
  readonly code?: string;
}

/** An environment's status, as the freezes of this moment make it. A pin or a problem says more, and stays. */
export function withFreeze<T extends Row>(row: T, freezes: readonly Freeze[]): T & { readonly frozen: boolean } {
  const { target, name, state, code } = row;
  const frozen = freezeOn(freezes, name) !== undefined;
  if (state === 'pinned' || (code === undefined ? !frozen : code !== 'frozen')) return { ...row, frozen };
  const message = freezeHold(freezes, name)?.message ?? 'Its freeze has ended. The next sync deploys what has waited.';
  return { ...row, frozen, state: 'held', code: 'frozen', message: `${target}/${name}: ${message}` };
}

export function freezeLine(freeze: TargetFreeze): string {
  return `${subjectOf(freeze)} is ${describeFreeze(freeze)}`;
}

export function subjectOf({ target, environment, except }: TargetFreeze): string {
  if (environment !== null) return `${target}/${environment}`;
  return `All of ${target}${except.length > 0 ? ` except ${except.join(', ')}` : ''}`;
}
