import { realpathSync } from 'node:fs';
import type { Node } from '../../../plan/manifest.js';
import { changes, type Change } from '../../../plan/paths.js';
import type { Problem } from '../../../system/errors.js';
import type { Deployed } from '../../master.js';

/** The unmet dependencies of `after` that `before` did not have. A push that changes no module reads no file. */
export async function newDependencyProblems(
  before: Deployed | undefined,
  after: Deployed,
  basemodulepath: readonly string[],
): Promise<Problem[]> {
  const changed: Change[] = before
    ? [...changes(before.manifest, after.manifest)]
    : [{ path: '', after: after.manifest }];
  if (!changed.some((change) => [change.before, change.after].some((node) => concernsModules(change.path, node))))
    return [];
  const [{ readInstalled }, { unmetDependencies }] = await Promise.all([
    import('./metadata.js'),
    import('./dependencies.js'),
  ]);
  const problemsOf = ({ path, link }: Deployed) =>
    unmetDependencies(readInstalled({ root: realpathSync(path), link, basemodulepath }));
  const problems = problemsOf(after);
  const keyOf = ({ code, module, dependency }: (typeof problems)[number]): string => `${code} ${module} ${dependency}`;
  const known = new Set(before && problems.length > 0 ? problemsOf(before).map(keyOf) : []);
  return problems.filter((problem) => !known.has(keyOf(problem))).map(({ code, message }) => ({ code, message }));
}

function concernsModules(path: string, node: Node | undefined): boolean {
  if (node?.kind === 'folder') return [...node.entries].some(([name, child]) => concernsModules(name, child));
  return node !== undefined && (node.kind === 'link' || /(^|\/)(metadata\.json|environment\.conf)$/.test(path));
}
