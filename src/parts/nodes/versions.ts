import { contentOf } from '../../plan/layer.js';
import { directoryOf } from '../../plan/naming.js';
import { isSafeName } from '../../plan/paths.js';
import { readHistory, readOccupant, type Generation, type HistoryEntry } from '../../store/index.js';

/** Something that was live in an environment. */
export interface Version extends Pick<HistoryEntry, 'generation' | 'commit'> {
  readonly content: string;
  /** When it went live, in milliseconds. */
  readonly since: number;
}

/** The name comes from a node, and may be anything. */
export function findLive(dir: string, environment: string): Generation | undefined {
  const name = directoryOf(environment);
  const occupant = isSafeName(name) && Buffer.byteLength(name) <= 255 ? readOccupant(dir, name) : undefined;
  return occupant?.kind === 'live' ? occupant.generation : undefined;
}

/** By the live generation. With many modules, a history takes milliseconds to read. */
const remembered = new Map<string, readonly Version[]>();

/** Newest first. */
export function versionsOf(dir: string, live: Generation): readonly Version[] {
  const versions =
    remembered.get(live.id) ??
    readHistory(dir, live.environment, live)
      .filter(({ action }) => action !== 'removed')
      .map(({ generation, commit, layers, at }) => {
        return { generation, commit, content: contentOf(layers), since: Date.parse(at) };
      });
  if (remembered.size >= 100) remembered.clear();
  remembered.set(live.id, versions);
  return versions;
}

/** The version whose generation or commit `text` names. Where that leaves a choice, the one that was live at `time`. */
export function findVersion(versions: readonly Version[], text: string, time: number) {
  const words = text.match(/[0-9a-f]{7,}/g) ?? [];
  const named = [
    versions.filter(({ generation }) => text.includes(generation)),
    versions.filter(({ commit }) => words.some((word) => commit.startsWith(word))),
  ].find((some) => some.length > 0);
  const version = (named ?? versions).find(({ since }) => since <= time) ?? named?.at(-1);
  return { commit: version?.commit, content: version?.content, inferred: version !== undefined && !named };
}
