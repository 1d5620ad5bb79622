import type { Actor } from '../config/actor.js';
import type { Part } from '../engine/part.js';
import type { Daemon } from './state.js';

// What a token that is limited to targets gets to see of the things that span them all.

/** Without the parts' summaries, such as the fleet and stacks, and without the text of a config error. */
export function seenBy(daemon: Daemon, { targets }: Actor): Pick<Daemon, 'parts' | 'state'> {
  if (targets === undefined) return daemon;
  const { configError } = daemon.state;
  const message = 'The config has a mistake. A token for all targets can see it.';
  return {
    parts: daemon.parts.map((part): Part => ({ environmentTables: part.environmentTables?.bind(part) })),
    state: { ...daemon.state, configError: configError && { code: configError.code, message } },
  };
}

/** Only the series that are labelled with one of its targets. */
export function metricsSeenBy(text: string, actor: Actor | undefined): string {
  const targets = actor?.targets;
  if (targets === undefined) return text;
  return text.replace(/^\w.*\n?/gm, (line) =>
    targets.includes(/[{,]target="(.*?)"/.exec(line)?.[1] ?? '') ? line : '',
  );
}
