import { Mark, type Folder } from './manifest.js';
import { childPath, nodeAt, segments, walk } from './paths.js';

export type Refuse = (from: string, to: string) => string | undefined;

export const leaves = 'it leads outside the environment';
const cycles = 'it makes a cycle';
/** Linux follows no more in one path. */
const mostHops = 40;
const mostAliases = 256;

/** The symlinks that the master must not follow, each with the reason. `refuse` adds the master's own rule. */
export function unsafeLinks(manifest: Folder, refuse?: Refuse): Map<string, string> {
  const unsafe = new Map<string, string>();
  const ends = new Map<string, string>();
  const drop = (path: string, reason: string | undefined): void => {
    if (reason === undefined) return;
    unsafe.set(path, reason);
    ends.delete(path);
  };
  for (const [path, node] of walk(manifest, Mark.link)) {
    if (node.kind !== 'link') continue;
    const result = follow(manifest, path);
    if ('end' in result) ends.set(path, result.end);
    drop(path, 'end' in result ? refuse?.(path, result.end) : result.reason);
  }
  for (const path of inCycles(ends)) drop(path, cycles);
  if (refuse === undefined) return unsafe;

  // A link to a folder gives all that is in it a second name, and the master's rule holds for every name.
  const linksTo = groupBy([...ends].map(([path, end]) => [end, path]));
  for (const [path, end] of ends) {
    const [from, to] = [aliases(path, linksTo), aliases(end, linksTo)];
    // What is where the link is anyway is not exposed by it.
    const guarded = to.filter((name) => refuse(end, name) === undefined);
    const reasons = from.flatMap((name) => guarded.flatMap((other) => refuse(name, other) ?? []));
    drop(path, Math.max(from.length, to.length) > mostAliases ? 'too many other links lead to it' : reasons[0]);
  }
  return unsafe;
}

/** Resolves a path as the kernel would. What is missing is taken for a folder, as a later layer could make it one. */
export function follow(manifest: Folder, path: string): { end: string } | { reason: string } {
  const ahead = segments(path);
  const here: string[] = [];
  let hops = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === '..') {
      if (here.pop() === undefined) return { reason: leaves };
      continue;
    }
    const node = nodeAt(manifest, childPath(here.join('/'), name));
    if (node?.kind !== 'link') here.push(name);
    else if (node.target.startsWith('/')) return { reason: leaves };
    else if (++hops > mostHops) return { reason: cycles };
    else ahead.unshift(...segments(node.target));
  }
  return { end: here.join('/') };
}

/** The links that a recursive listing would meet again inside themselves. */
function inCycles(ends: Map<string, string>): string[] {
  // Those that lead to a folder above them come first, so that they take no innocent link with them.
  const upward = new Set([...ends].filter(([path, end]) => ancestors(path).includes(end)).map(([path]) => path));
  const others = [...ends.keys()].filter((path) => !upward.has(path));
  const inside = groupBy(others.flatMap((path) => ancestors(path).map((folder) => [folder, path] as const)));
  const next = (path: string): string[] => inside.get(ends.get(path) ?? '') ?? [];
  const returning = others.filter((path) => {
    const reached = new Set(next(path));
    for (const link of reached) for (const further of next(link)) reached.add(further);
    return reached.has(path);
  });
  return [...upward, ...returning];
}

/** The names by which a path can be reached, itself first. */
function aliases(path: string, linksTo: Map<string, string[]>): string[] {
  const names = new Set([path]);
  for (const name of names) {
    if (names.size > mostAliases) break;
    for (const folder of ancestors(name)) {
      for (const link of linksTo.get(folder) ?? []) names.add(link + name.slice(folder.length));
    }
  }
  return [...names];
}

function ancestors(path: string): string[] {
  return segments(path).map((_, length, names) => names.slice(0, length).join('/'));
}

function groupBy(pairs: readonly (readonly [string, string])[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const [key, value] of pairs) {
    const group = groups.get(key);
    if (group) group.push(value);
    else groups.set(key, [value]);
  }
  return groups;
}
