import type { z } from 'zod';
import { passes } from '../../../plan/patterns.js';
import type { source } from '../../../config/sections/source.js';
import type { Settings } from './master-config.js';
import { below, listOf, repack, textOf, type Note, type Remote } from './options.js';
import { exactly, patternsOf } from './patterns.js';

/** A source as it is written, but for its remote. */
export type Keys = Omit<z.input<typeof source>, 'remote'>;

interface Mapping {
  readonly ref?: string;
  readonly root?: string;
  readonly mount?: string;
}

/** The sources that serve what one of `gitfs_remotes` does: nearly always one. */
export function gitfsSources(
  name: string,
  remote: Remote,
  all: readonly Remote[],
  settings: Settings,
  note: Note,
): Keys[] {
  const mappings = mappingsOf(remote, settings);
  const base = baseOf(remote);
  const fixed = textOf(remote.own.all_saltenvs);
  const types = listOf(remote.option('ref_types') ?? 'branch,tag').map((type) => type.toLowerCase());
  const unmapped = Boolean(remote.option('disable_saltenv_mapping'));
  if (types.includes('tag') && types.indexOf('tag') < types.indexOf('branch'))
    note(`ref_types of ${name}: its order was not carried over. A branch beats a tag of the same name.`);
  if (fixed !== undefined)
    note(
      `all_saltenvs of ${name}: as in gitfs, its branches and tags still add environments. Remove "environments: true" to stop that.`,
    );

  const listed = {
    include: patternsOf('saltenv_whitelist', remote.option('saltenv_whitelist'), note),
    exclude: patternsOf('saltenv_blacklist', remote.option('saltenv_blacklist'), note),
  };
  const mapped = ['base', ...[...mappings].filter(([, { ref }]) => ref).map(([environment]) => environment)];
  // gitfs makes no environment of a ref that is mapped to another.
  const hidden = hiddenRefs(remote, settings).filter((ref) => !mapped.includes(ref) && ref !== base);
  const only = [...new Set(mapped)].filter((environment) => passes(listed, environment)).map(exactly);
  const appliesTo =
    unmapped && fixed === undefined
      ? { include: only, exclude: only.length === 0 ? ['*'] : [] }
      : { include: listed.include, exclude: [...listed.exclude, ...(fixed ? [] : hidden.map(exactly))] };

  const shared: Keys = {
    root: below('', remote.option('root')) || undefined,
    mount: below('states', remote.option('mountpoint')),
    fallback: textOf(remote.option('fallback')),
  };
  const overrides = [...mappings].flatMap(([environment, { ref, root, mount }]) => {
    const override = { ref: environment === 'base' || ref === undefined ? undefined : (fixed ?? ref), root, mount };
    return Object.values(override).some((value) => value !== undefined) ? [[environment, override] as const] : [];
  });
  const hiddenHere = fixed !== undefined && hidden.length > 0 ? hidden.map(exactly) : undefined;
  const main: Keys = {
    name,
    base,
    ...(fixed !== undefined && { ref: fixed, environments: true }),
    ...shared,
    ...(hiddenHere && { branches: { exclude: hiddenHere } }),
    ...(unmapped && fixed !== undefined && { branches: { include: [exactly(base)] } }),
    ...(!types.includes('branch') && { branches: { exclude: ['*'] } }),
    tags: (types.includes('tag') && !unmapped && (hiddenHere ? { exclude: hiddenHere } : true)) || undefined,
    applies_to: filterOf(appliesTo),
    overrides: overrides.length > 0 ? Object.fromEntries(overrides) : undefined,
  };

  // Such a ref is still served where another remote makes an environment of that name.
  const served = hidden.filter(
    (ref) => passes(listed, ref) && all.some((other) => !hiddenRefs(other, settings).includes(ref)),
  );
  if (served.length === 0 || unmapped || fixed !== undefined) return [main];
  const moved = overrides.filter(([environment]) => served.includes(environment));
  const follower: Keys = {
    name: `${name}-mapped`,
    environments: false,
    ...shared,
    tags: main.tags,
    applies_to: { include: served.map(exactly) },
    overrides: moved.length > 0 ? Object.fromEntries(moved) : undefined,
  };
  return [main, follower];
}

/** gitfs takes base's ref from a remote's own `saltenv`, but not from `gitfs_saltenv`. */
function baseOf(remote: Remote): string {
  return textOf(repack(repack(remote.own.saltenv).base).ref) ?? textOf(remote.option('base')) ?? 'master';
}

function mappingsOf(remote: Remote, settings: Settings): Map<string, Mapping> {
  const [global, own] = [repack(settings.gitfs_saltenv), repack(remote.own.saltenv)];
  return new Map(
    Object.keys({ ...global, ...own }).map((environment) => {
      const { ref, root, mountpoint } = { ...repack(global[environment]), ...repack(own[environment]) };
      const mount = mountpoint === undefined ? undefined : below('states', mountpoint);
      return [environment, { ref: textOf(ref), root: root === undefined ? undefined : below('', root), mount }];
    }),
  );
}

function hiddenRefs(remote: Remote, settings: Settings): string[] {
  return [...new Set([...mappingsOf(remote, settings).values()].flatMap(({ ref }) => ref ?? []))];
}

/** Names what `gitfs_saltenv` or a remote's `saltenv` holds that is not carried over. */
export function noteMappings(label: string, value: unknown, note: Note): void {
  for (const [environment, options] of Object.entries(repack(value))) {
    for (const key of Object.keys(repack(options))) {
      const ignored = label === 'gitfs_saltenv' && environment === 'base' && key === 'ref';
      if (ignored || !['ref', 'root', 'mountpoint'].includes(key))
        note(`${label}: ${key} of ${environment} was not carried over, as gitfs ignores it.`);
    }
  }
}

function filterOf({ include, exclude }: { include: string[]; exclude: string[] }): Keys['applies_to'] {
  if (include.length + exclude.length === 0) return undefined;
  return { ...(include.length > 0 && { include }), ...(exclude.length > 0 && { exclude }) };
}
