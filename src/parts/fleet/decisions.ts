import { join } from 'node:path';
import { listFolder, makeFolder, readJson, writeAtomically } from '../../system/files.js';
import { decisionMessage, keyOf, type Decision } from './messages.js';

/**
 * The decisions that this node knows, on disk. It remembers an unpin too, which the core does not, so one made while
 * NATS was away is not undone by the older pin there.
 */
export interface SavedDecisions {
  /** The latest on each environment, by key. */
  read(): Map<string, Decision>;
  write(decision: Decision, origin: Origin): void;
}

/** A command may decide while the daemon saves an older decision: each origin has its own file, so neither is lost. */
type Origin = (typeof origins)[number];
const origins = ['decided', 'heard'] as const;

export function openDecisions(stateDir: string, fleetName: string): SavedDecisions {
  const folder = join(stateDir, 'fleet', fleetName);
  return {
    read() {
      const decisions = listFolder(folder)
        .filter((file) => origins.some((origin) => file.endsWith(`.${origin}.json`)))
        .flatMap((file) => decisionMessage.safeParse(readJson(join(folder, file))).data ?? []);
      return new Map(decisions.sort(byAge).map((one) => [keyOf(one.target, one.environment), one]));
    },
    write(decision, origin) {
      makeFolder(stateDir, { mode: 0o700 });
      makeFolder(folder);
      const file = join(folder, `${keyOf(decision.target, decision.environment)}.${origin}.json`);
      writeAtomically(file, JSON.stringify(decision), { durable: true });
    },
  };
}

/** Oldest first. Every node breaks a tie the same way. */
export function byAge(a: Decision, b: Decision): number {
  const tie = ({ node, pin }: Decision): string => `${node} ${pin?.commit}`;
  return Date.parse(a.at) - Date.parse(b.at) || Number(tie(a) > tie(b)) - Number(tie(a) < tie(b));
}

export function isLater(decision: Decision, than: Decision | undefined): boolean {
  return than === undefined || byAge(decision, than) > 0;
}
