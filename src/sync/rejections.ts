import { join } from 'node:path';
import { nodesToCheck } from '../config/sections/impact.js';
import { digest } from '../system/digest.js';
import { makeFolder, readJson, writeAtomically } from '../system/files.js';
import type { Target } from './target.js';

// A commit that the built-in checks, `check_nodes` or `validate` have refused is not built and checked again by each resync.

/** The error's code. */
export type Refuser = 'check_failed' | 'validation_failed';

type Rejections = readonly (readonly [key: string, message: string])[];

const mostRejections = 200;

/** Those that the target's config has turned on. */
export function refusersOf({ checks, config }: Target): Refuser[] {
  return [
    ...(checks?.isEnforced || nodesToCheck(config).length > 0 ? ['check_failed' as const] : []),
    ...(config.validate.length > 0 ? ['validation_failed' as const] : []),
  ];
}

export function findRejection(target: Target, refuser: Refuser, fingerprint: string): string | undefined {
  return read(target).get(keyOf(target, refuser, fingerprint));
}

/** Under the lock. With no message, it forgets the rejection. */
export function saveRejection(
  target: Target,
  refuser: Refuser,
  fingerprint: string,
  message: string | undefined,
): void {
  const [rejections, key] = [read(target), keyOf(target, refuser, fingerprint)];
  rejections.delete(key);
  if (message !== undefined) rejections.set(key, message);
  makeFolder(target.store.stateFolder, { mode: 0o700 });
  writeAtomically(fileOf(target), JSON.stringify([...rejections].slice(-mostRejections)));
}

function keyOf({ config, checks }: Target, refuser: Refuser, fingerprint: string): string {
  if (refuser === 'validation_failed') return digest([fingerprint, config.validate]);
  return digest([fingerprint, checks?.isEnforced && checks.findInterpreter(), nodesToCheck(config)]);
}

function fileOf({ store }: Target): string {
  return join(store.stateFolder, 'rejected.json');
}

function read(target: Target): Map<string, string> {
  return new Map(readJson<Rejections>(fileOf(target)));
}
