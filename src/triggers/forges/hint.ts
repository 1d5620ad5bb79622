import { isRefName, isValidRef } from '../../plan/refs.js';
import type { Hint } from '../../sync/run.js';
import type { Ignored, Push } from './forge.js';
import { matchRemotes } from './match.js';

/** Past this, one fetch of everything is quicker than a list, and a queued hint stays small. */
const mostRefs = 1000;

/** Signs that a name was damaged on its way. U+FFFD stands for bytes that were no UTF-8. */
const garbled = /[\p{Cc}\p{Cs}\ufffd]/u;
const longestRef = 4096;

/** Of a payload, only well-formed ref names reach the hint. Wherever it is unclear, the hint asks for more. */
export function hintFor(push: Push, inUse: readonly string[]): Hint | Ignored {
  const remotes = matchRemotes(push.repository, inUse);
  if (push.everyProject && remotes?.length === 0) return { ignored: 'no source or module uses this project' };
  const refs = namedRefs(push.refs);
  if (refs?.length === 0) return { ignored: 'no branch or tag has changed' };
  return { trigger: 'webhook', ...(remotes?.length ? { remotes } : {}), ...(refs && { refs }) };
}

/** The branches and tags among them, or `undefined` if any may have changed. */
function namedRefs(refs: Push['refs']): string[] | undefined {
  if (refs.length === 0 || refs.length > mostRefs || !refs.every(isRef)) return undefined;
  return [...new Set(refs)].filter(isValidRef);
}

function isRef(ref: string | undefined): ref is string {
  return ref !== undefined && ref.length <= longestRef && isRefName(ref) && !garbled.test(ref);
}
