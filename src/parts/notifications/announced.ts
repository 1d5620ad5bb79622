import { join } from 'node:path';
import { readJson, writeAtomically } from '../../system/files.js';

/**
 * The failures that were announced, by `<target>/<environment>`. They are on disk so that a restart, or a
 * `gitroots sync` from cron, neither repeats one nor misses its recovery.
 */
export interface AnnouncedFailures {
  read(): Map<string, string[]>;
  /** An empty list forgets the key. */
  update(changes: Iterable<readonly [key: string, failures: readonly string[]]>): void;
}

export function openAnnounced(stateDir: string, audience: 'chat' | 'forges'): AnnouncedFailures {
  const file = join(stateDir, `told-${audience}.json`);
  // What a full disk did not take is kept here, or each run would repeat its complaint about that disk.
  let unsaved: Map<string, string[]> | undefined;
  const read = (): Map<string, string[]> =>
    new Map(unsaved ?? Object.entries(readJson<Record<string, string[]>>(file) ?? {}));
  return {
    read,
    update(changes) {
      const announced = read();
      const before = JSON.stringify(Object.fromEntries(announced));
      for (const [key, failures] of changes) {
        if (failures.length === 0) announced.delete(key);
        else announced.set(key, [...failures]);
      }
      const after = JSON.stringify(Object.fromEntries(announced));
      if (after === before) return;
      try {
        writeAtomically(file, after, { mode: 0o600 });
        unsaved = undefined;
      } catch {
        unsaved = announced;
      }
    },
  };
}
