import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../system/errors.js';
import { digest } from '../system/digest.js';
import { ifExists, makeFolder, parseJson, readText, writeAtomically, type Owner } from '../system/files.js';
import { storePath } from './layout.js';

/** Where one target keeps things: its `dir`, and its folder in `state_dir`. */
export interface Home {
  readonly dir: string;
  readonly stateFolder: string;
  readonly owner?: Owner | undefined;
}

/** It goes by `dir`, so renaming a target loses nothing, and a target that moves takes no pins along. */
export function homeOf(stateDir: string, dir: string): Home {
  return { dir, stateFolder: join(stateDir, 'targets', digest(dir, 16)) };
}

/** A JSON value with a copy in `.gitroots` and one in `state_dir`: either restores the other. */
export interface Twin<T> {
  readonly value: T | undefined;
  /** Whether a copy is missing, torn or behind. */
  readonly needsMending: boolean;
  save(value: T, options?: { readonly durable?: boolean }): void;
}

/** With `precious`, files that exist but cannot be read are an error, and not an absent value. */
export function readTwin<T>(
  home: Home,
  name: string,
  { precious = false, texts = twinTexts(home, name) } = {},
): Twin<T> {
  const [inStore, inState] = pathsOf(home, name);
  const copies = [...new Set(texts)].map((text) => parseJson<{ revision: number; value: T }>(text ?? ''));
  const newest = copies.reduce((a, b) => ((b?.revision ?? 0) > (a?.revision ?? 0) ? b : a));
  if (precious && newest === undefined && [inStore, inState].some((path) => existsSync(path))) {
    throw new Failure(
      'state_unreadable',
      `${inStore} and its copy ${inState} are damaged. Restore one, or remove both.`,
    );
  }
  let revision = newest?.revision ?? 0;
  return {
    value: newest?.value,
    needsMending: newest !== undefined && copies.length > 1,
    save(value, { durable } = {}) {
      // The clock lets a copy that was started afresh beat an old one that turns up again.
      revision = Math.max(revision + 1, Date.now());
      const text = `${JSON.stringify({ revision, value })}\n`;
      const writes = [
        () => writeAtomically(inStore, text, { owner: home.owner, durable }),
        () => {
          makeFolder(home.stateFolder, { mode: 0o700 });
          writeAtomically(inState, text, { durable });
        },
      ];
      // One copy is enough, so that a rollback works with either disk full. A later run mends the other.
      const errors: unknown[] = [];
      for (const write of writes) {
        try {
          write();
        } catch (error) {
          if (errors.push(error) === writes.length) throw errors[0];
        }
      }
    },
  };
}

export function twinTexts(home: Home, name: string): (string | undefined)[] {
  // Most targets have no pins and no freezes, and a failed read costs far more than a look.
  return pathsOf(home, name).map((path) => ifExists(() => statSync(path, { throwIfNoEntry: false })) && readText(path));
}

function pathsOf({ dir, stateFolder }: Home, name: string): [inStore: string, inState: string] {
  return [storePath(dir, name), join(stateFolder, name)];
}
