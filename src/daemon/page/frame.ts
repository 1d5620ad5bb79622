import { hostname } from 'node:os';
import type { Work } from '../../engine/activity.js';
import type { Deliveries } from '../../engine/deliveries.js';
import { freezeLine } from '../../engine/freezes/status.js';
import type { Status } from '../../engine/status.js';
import type { Caller } from '../../http/route.js';
import type { Problem } from '../../system/errors.js';
import type { DaemonState } from '../state.js';
import { version } from '../version.js';
import { idOf, messageView } from './text.js';

/** The daemon as one caller may see it. */
export interface Seen {
  readonly caller: Caller;
  readonly status: Status;
  readonly state: DaemonState;
  readonly work: readonly Work[];
  readonly webhooks: Deliveries | undefined;
}

const shownWork = 10;

/** What every page starts with: the verdict, what concerns everybody, and what is under way. */
export function frame(seen: Seen): object {
  const work = workView(seen.work);
  return {
    host: hostname(),
    version,
    caller: seen.caller,
    verdict: verdictOf(seen),
    notices: noticesOf(seen),
    work: work.slice(0, shownWork),
    moreWork: Math.max(0, work.length - shownWork),
  };
}

function verdictOf({ status, state, work }: Seen): { tone: string; text: string } {
  const { ok, targets, environments, freezes } = status;
  const needsLook =
    state.configWarning !== undefined ||
    targets.some((target) => target.restart_owed) ||
    environments.some(
      (one) => (one.state === 'held' && !(one.frozen && one.code === 'frozen')) || one.warnings.length > 0,
    );
  if (!state.synced) return { tone: 'note', text: 'Starting' };
  if (!ok || state.configError) return { tone: 'bad', text: 'Failing' };
  if (needsLook) return { tone: 'warn', text: 'Needs a look' };
  if (work.length > 0) return { tone: 'note', text: 'Syncing' };
  if (freezes.length > 0) return { tone: 'note', text: 'Frozen' };
  if (environments.some(({ pinned }) => pinned)) return { tone: 'note', text: 'Pinned' };
  return { tone: 'good', text: 'In sync' };
}

function noticesOf({ status, state, webhooks }: Seen): object[] {
  const notice = (tone: string, title: string, problem: Partial<Problem> | undefined, time?: string) =>
    problem ? [{ id: idOf(title, problem.message), tone, title, time, message: messageView('', problem, title) }] : [];
  const inRows = new Set(status.environments.flatMap(({ errors }) => errors.map(({ message }) => message)));
  const refusal = webhooks?.last_refusal;
  const isRefusalLast = refusal && refusal.time > (webhooks.last_delivery?.time ?? '');
  return [
    ...notice('bad', 'The config was not reloaded. The last good one stays.', state.configError),
    ...status.targets.flatMap(({ name, errors }) =>
      errors.flatMap((error) => (inRows.has(error.message) ? [] : notice('bad', name, error))),
    ),
    ...notice('warn', 'Part of the config is not in force.', state.configWarning),
    ...(isRefusalLast ? notice('warn', 'The last webhook was refused', refusal, refusal.time) : []),
    ...status.freezes.flatMap((one) => notice('note', 'Freeze', { message: freezeLine(one) }, one.since)),
  ];
}

/** A thousand environments may wait for one remote, which is worth one line. The longest wait comes first. */
function workView(work: readonly Work[]): object[] {
  const lines = new Map<string, Work & { id: string; others: number }>();
  for (const one of work.toSorted((a, b) => Date.parse(a.since) - Date.parse(b.since))) {
    const id = idOf(one.target, one.run, one.state, one.waiting_for);
    const line = lines.get(id);
    if (line === undefined) lines.set(id, { ...one, id, others: 0 });
    else if (one.environment !== line.environment) line.others++;
  }
  return [...lines.values()];
}
