import type { z } from 'zod';
import { findProject, type ForgeSite } from '../../plan/forges.js';
import type { SourceConfig } from './source.js';

interface Gated {
  readonly wait_for_ci?: boolean | undefined;
  readonly sources: readonly SourceConfig[];
}

/** A source's own setting goes before the target's, which is for the first source. */
export function waitsForCi(target: Gated, source: SourceConfig): boolean {
  return source.wait_for_ci ?? (source === target.sources[0] && target.wait_for_ci === true);
}

export function checkCi(
  config: { targets: Record<string, Gated>; report?: { commit_status: readonly ForgeSite[] } | undefined },
  context: z.RefinementCtx,
): void {
  for (const [name, target] of Object.entries(config.targets)) {
    for (const [at, source] of target.sources.entries()) {
      if (!waitsForCi(target, source)) continue;
      if (findProject(config.report?.commit_status, source.remote)) continue;
      context.addIssue({
        code: 'custom',
        path: ['targets', name, ...(source.wait_for_ci ? ['sources', at] : []), 'wait_for_ci'],
        message:
          `needs a forge to ask, and report.commit_status has none for the remote of sources[${at}]. ` +
          'Add one, with "post: false" if it is only to be read. If the remote names another host, set remote_host',
      });
    }
  }
}
