import { join } from 'node:path';
import type { SaltTarget } from '../../config/sections/salt.js';
import type { Environment } from '../master.js';
import { generatedFolder } from './pillar-tops.js';

/** One of the template's `environments`. */
export interface Roots {
  readonly name: string;
  /** Like `path`, empty for an environment that has only local roots. */
  readonly branch: string;
  readonly path: string;
  readonly states: readonly string[];
  readonly pillar: readonly string[];
}

type Local = Readonly<Record<string, readonly string[]>>;

/** The environments from git and those that have only local roots: base first, then by name. */
export function rootsOf(environments: readonly Environment[], config: SaltTarget, guard?: string): Roots[] {
  const { before = {}, after = {} } = config.local_roots ?? {};
  const localPillar = config.git_pillar?.local_roots ?? {};
  const pillar = config.git_pillar ? [generatedFolder, ...config.pillar] : config.pillar;
  const fromGit = new Map(environments.map((environment) => [environment.name, environment]));
  const names = new Set([...fromGit.keys(), ...[before, after, localPillar].flatMap((local) => Object.keys(local))]);

  const describe = (name: string): Roots => {
    const wildcard = config.wildcard ? { branch: name, path: join(config.dir, name) } : undefined;
    const { branch = '', path = '' } = fromGit.get(name) ?? wildcard ?? {};
    const below = (folders: readonly string[]): string[] => (path ? folders.map((folder) => join(path, folder)) : []);
    const states = [...localOf(before, name), ...below(config.states), ...localOf(after, name)];
    // The generated top file compiles local pillar too, and is the same in every environment.
    const borrowed = Object.hasOwn(localPillar, name) ? environments.slice(0, 1) : [];
    const tops = borrowed.map((environment) => join(environment.path, generatedFolder));
    const own = path ? below(pillar) : tops;
    return { name, branch, path, states, pillar: guard !== undefined && own.length > 0 ? [guard, ...own] : own };
  };
  return [...names].sort((a, b) => Number(b === 'base') - Number(a === 'base') || (a < b ? -1 : 1)).map(describe);
}

/** Salt uses `__env__` only for environments that are not listed, and ours are. */
function localOf(local: Local, name: string): readonly string[] {
  if (Object.hasOwn(local, name)) return local[name] ?? [];
  return (local.__env__ ?? []).map((root) => root.replaceAll('__env__', () => name));
}
