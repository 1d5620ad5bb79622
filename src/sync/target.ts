import { isDeepStrictEqual } from 'node:util';
import type { Config, TargetConfig } from '../config/schema.js';
import type { CommitStatusConfig } from '../config/sections/notifications.js';
import type { SourceConfig } from '../config/sections/source.js';
import { publicUrl } from '../git/access.js';
import { matchesAny } from '../plan/patterns.js';
import type { LayerInfo } from '../plan/layer.js';
import { checkFormat, homeOf, openStore, sharedPool, storePath, type Generation, type Store } from '../store/index.js';
import { resolveOwner } from '../system/accounts.js';
import type { Checks } from '../targets/checks.js';
import { createChecks, createMaster } from '../targets/index.js';
import type { Master } from '../targets/master.js';

export interface Target {
  readonly name: string;
  readonly config: TargetConfig;
  readonly configFile: string | undefined;
  readonly sources: readonly Source[];
  readonly master: Master;
  readonly checks: Checks | undefined;
  /** Those that `wait_for_ci` may ask. */
  readonly forges: readonly CommitStatusConfig[];
  readonly store: Store;
}

export interface Source {
  readonly config: SourceConfig;
  readonly name: string;
  /** Without a password or token. */
  readonly remote: string;
}

/** Reads templates and accounts, and changes nothing. The store of `earlier` goes on, with its caches, if it can. */
export function openTarget(name: string, config: TargetConfig, top: Config, earlier?: Target): Target {
  checkFormat(storePath(config.dir));
  const master = createMaster(name, config, top);
  const options = {
    ...homeOf(top.state_dir, config.dir),
    owner: resolveOwner(`targets.${name}`, config),
    copies: config.link === 'copy',
    absoluteLinks: master.absoluteLinks,
  };
  const same = earlier !== undefined && isDeepStrictEqual({ ...earlier.store, ...options }, earlier.store);
  return {
    name,
    config,
    configFile: 'config_file' in config ? config.config_file : undefined,
    sources: nameSources(config.sources),
    master,
    checks: createChecks(config),
    forges: top.report?.commit_status ?? [],
    store: same ? earlier.store : openStore(options),
  };
}

export function isProtected({ config, master }: Target, name: string, isDefault: boolean): boolean {
  return (
    isDefault ||
    name === master.naming.base ||
    master.naming.protected.includes(name) ||
    matchesAny(config.protected, name)
  );
}

const protectedByListing = new WeakMap<object, readonly Generation[]>();

/** What was live in the protected environments when `dir` was last read. It decides only what goes first. */
export function protectedGenerations({ store }: Target): readonly Generation[] {
  try {
    const occupants = store.listing.last();
    const found =
      protectedByListing.get(occupants) ??
      [...occupants.values()].flatMap((one) =>
        one.kind === 'live' && one.generation.pool !== sharedPool ? one.generation : [],
      );
    protectedByListing.set(occupants, found);
    return found;
  } catch {
    return []; // The plan says why `dir` cannot be read.
  }
}

export function sourceOf({ sources }: Target, layer: LayerInfo): Source | undefined {
  const sameRemote = sources.filter(({ remote }) => remote === layer.remote);
  return (
    sameRemote.find(({ name }) => name === layer.name) ??
    sameRemote[0] ??
    sources.find(({ name }) => name === layer.name)
  );
}

function nameSources(sources: readonly SourceConfig[]): Source[] {
  const taken = new Set(sources.map(({ name }) => name));
  return sources.map((config, at) => {
    const remote = publicUrl(config.remote);
    const short = /([^/:]+?)(\/?\.git)?\/*$/.exec(remote)?.[1] ?? remote;
    const name = config.name ?? (taken.has(short) ? `${short}-${at + 1}` : short);
    taken.add(name);
    return { config, name, remote };
  });
}
