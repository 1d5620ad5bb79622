import { resolve } from 'node:path';
import { UsageError } from '../../system/errors.js';
import { readTypedFile } from '../../system/text.js';
import { loadSetup, typesWithSetup, type TargetType } from '../../targets/index.js';

export interface Wishes {
  readonly type?: TargetType;
  readonly remote?: string;
  readonly from?: string;
}

/** The kind of master, and either the old tool's config or the remote to start from. */
export type Origin = { readonly type: TargetType } & (
  { readonly from: string; readonly remote?: undefined } | { readonly from?: undefined; readonly remote: string }
);

export interface Questions {
  /** Gives one of the choices, or any text if there are none. `flag` is how to answer ahead of time. */
  choose(question: string, choices: readonly string[], flag: string): Promise<string>;
}

/** Finds the master and what deploys to it, and asks for what it cannot find. */
export async function findOrigin({ type, remote, from }: Wishes, questions: Questions): Promise<Origin> {
  if (from !== undefined) {
    // Only r10k's and g10k's configs have sources.
    return {
      type: type ?? (/^["':]*sources["']?\s*:/m.test(readTypedFile(from)) ? 'puppet' : 'salt'),
      from: resolve(from),
    };
  }
  const found: { type: TargetType; from: string | undefined }[] = [];
  for (const each of type === undefined ? (typesWithSetup as TargetType[]) : [type]) {
    const takeover = (await loadSetup(each))?.takeover;
    const old = takeover?.findOldConfig();
    if (type !== undefined || old !== undefined || takeover?.isInstalled()) found.push({ type: each, from: old });
  }
  const deployed = found.filter((master) => master.from !== undefined && remote === undefined);
  const masters = deployed.length > 0 ? deployed : found;
  const types = masters.map((master) => master.type);
  const chosen = types.length > 1 ? await questions.choose('Which master is gitroots for?', types, '--type') : types[0];
  const master = masters.find((each) => each.type === chosen);
  if (master === undefined) {
    throw new UsageError(
      'master_not_found',
      'Found no Salt master and no puppetserver here. Install the master first, or name it with --type or --from.',
    );
  }
  if (remote === undefined && master.from !== undefined) return { type: master.type, from: master.from };
  const question = `What is the git URL of the ${master.type} code?`;
  return { type: master.type, remote: remote ?? (await questions.choose(question, [], '--remote')) };
}
