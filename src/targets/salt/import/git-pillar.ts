import type { Keys } from './gitfs.js';
import { below, textOf, type Note, type Remote } from './options.js';
import { exactly } from './patterns.js';

export interface PillarSource {
  readonly keys: Keys;
  /** Whether it counts only in the environment that a minion asks for. */
  readonly dynamic: boolean;
}

/** The source for one git_pillar remote, in a pillar folder of its own. `alone` means that there is no gitfs remote. */
export function pillarSource(name: string, remote: Remote, folder: string, alone: boolean, note: Note): PillarSource {
  const base = textOf(remote.option('base')) ?? 'master';
  const branch = remote.branch ?? textOf(remote.option('branch')) ?? 'master';
  const env = textOf(remote.option('env'));
  const fixed = textOf(remote.own.all_saltenvs);
  const shared: Keys = {
    root: below('', remote.option('root')) || undefined,
    mount: below(folder, remote.own.mountpoint),
    fallback: textOf(remote.option('fallback')),
  };

  if (branch !== '__env__' && env !== '__env__') {
    if (fixed !== undefined)
      note(`all_saltenvs of ${name} was not carried over, as git_pillar ignores it without __env__.`);
    const environment = env ?? (branch === base ? 'base' : branch);
    const where = { applies_to: { include: [exactly(environment)] } };
    // An override makes its environment, which the states may not have.
    const keys = environment === 'base' && !alone ? { ref: branch } : { overrides: { [environment]: { ref: branch } } };
    return { keys: { name, ...keys, ...shared, ...where }, dynamic: false };
  }

  const ref = branch === '__env__' ? fixed : branch;
  if (ref !== undefined)
    return {
      keys: { name, ref, ...shared, ...(alone && { overrides: { base: { ref } }, environments: true }) },
      dynamic: true,
    };
  if (env !== undefined && env !== '__env__')
    note(`env of ${name} was not carried over: with __env__, each branch now goes to the environment of its name.`);
  if (!alone)
    note(
      `${name}: a branch that only this pillar remote has is no environment. Remove its "environments: false" to make it one.`,
    );
  return { keys: { name, base, ...(!alone && { environments: false }), ...shared, tags: true }, dynamic: true };
}
