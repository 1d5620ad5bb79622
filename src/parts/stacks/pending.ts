import type { Config } from '../../config/schema.js';
import { nodeAt } from '../../plan/paths.js';
import { readManifest } from '../../store/index.js';
import { upstreamOf, type Instance } from './graph.js';
import { inputsDigest } from './outputs.js';
import { readAttempt } from './state.js';

// A pending apply is derived from what is live and what was last tried, so it survives a kill or a lost hint.

/** A failed apply is not retried until something changes: repeating half an apply unasked can do harm. */
export function isPending(config: Config, instance: Instance): boolean {
  if (!instance.stack.on_push || instance.generation === undefined) return false;
  const attempt = readAttempt(config, instance);
  if (attempt === undefined || attempt.result.action === 'started') return true;
  if (attempt.inputs !== inputsDigest(config, instance)) return true;
  return attempt.result.generation !== instance.generation.id && attempt.files !== filesDigest(instance);
}

export function inputsChanged(config: Config, instance: Instance): boolean {
  const attempt = readAttempt(config, instance);
  return attempt !== undefined && attempt.inputs !== inputsDigest(config, instance);
}

/** A stack upstream whose last apply failed or has not finished. Nothing is applied unasked on top of that. */
export function blockerOf(config: Config, instance: Instance): Instance | undefined {
  return upstreamOf(instance).find((other) => (readAttempt(config, other)?.result.action ?? 'applied') !== 'applied');
}

/** Changes when a file under its path does. */
export function filesDigest({ generation, master, stack }: Instance): string {
  if (generation === undefined) return '';
  if (stack.path === '') return generation.manifest;
  const node = nodeAt(readManifest(master.dir, generation), stack.path);
  // A path that is missing, or leads through a symlink, follows the whole environment.
  return node?.kind === 'folder' ? node.id : generation.manifest;
}
