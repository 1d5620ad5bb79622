import { resolve } from 'node:path';
import { parseConfig } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { UsageError } from '../../system/errors.js';
import { loadSetup, type TargetType } from '../../targets/index.js';
import { withChecks } from './checks.js';
import { draftTop, exists, writeDraft } from './draft.js';
import { readRemote } from './remote.js';

export interface InitOptions {
  readonly type: TargetType;
  readonly remote: string;
  readonly file: string;
  /** Where `/` is, when looking for an installed master. */
  readonly root?: string;
}

export interface Initialised {
  readonly config: Config;
  readonly written: readonly string[];
  /** Secrets that were there already. */
  readonly kept: readonly string[];
  /** What is left to do on the master. */
  readonly masterSteps: readonly string[];
}

/** Writes a first config and its secrets: all of them, or nothing. */
export async function init({ type, remote: typed, file: given, root = '/' }: InitOptions): Promise<Initialised> {
  const file = resolve(given);
  if (exists(file)) {
    throw new UsageError(
      'config_exists',
      `${file} exists, and is left as it is. Edit it, or name another file with --config.`,
    );
  }
  const remote = readRemote(typed);
  const setup = await loadSetup(type);
  if (setup === undefined) throw new UsageError('type_invalid', `init cannot write a target of type "${type}".`);
  const top = draftTop(file, remote);
  const text = withChecks(top.text + setup.firstTarget(remote.url, root), file);
  const config = parseConfig(text, file);
  const masterSteps = Object.values(config.targets).flatMap((target) => setup.nextSteps?.(target) ?? []);
  return { config, masterSteps, ...writeDraft({ ...top, text }, file) };
}
