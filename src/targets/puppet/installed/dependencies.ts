import semver from 'semver';
import type { Problem } from '../../../system/errors.js';
import type { Metadata } from './metadata.js';

export interface ModuleProblem extends Problem {
  /** For a dependency, the module that asks for it. */
  readonly module: string;
  /** As `owner-name`. */
  readonly dependency?: string;
}

/** The dependencies that `puppet module list` warns of. */
export function unmetDependencies(installed: ReadonlyMap<string, Metadata>): ModuleProblem[] {
  return [...installed].flatMap(([module, { version, dependencies }]) =>
    (dependencies ?? []).flatMap(({ name: dependency, version_requirement: range }) => {
      const fault = faultOf(dependency, range ?? '>= 0.0.0', installed.get(dependency.replace(/^[^-]*-/, '')));
      if (fault === undefined) return [];
      const [code, reason] = fault;
      const message = `${[module, version, 'needs', dependency, range].filter(Boolean).join(' ')}, ${reason}`;
      return { code, module, dependency, message };
    }),
  );
}

function faultOf(name: string, range: string, found: Metadata | undefined): [code: string, reason: string] | undefined {
  if (found === undefined) return ['dependency_missing', 'which is not installed. Add it to the Puppetfile.'];
  if (found.name !== name) {
    const other = found.name === undefined ? 'has no metadata.json that names it' : `is ${found.name}`;
    return ['dependency_missing', `but the module in its place ${other}. Check that it will do.`];
  }
  const version = semver.valid(found.version);
  // Puppet's ranges are npm's, with one more spelling of the tilde.
  const allowed = semver.validRange(range.replaceAll('~=', '~'));
  if (allowed === null) return ['dependency_conflict', 'which is no range of versions. Correct its metadata.json.'];
  if (version === null)
    return ['dependency_conflict', `but its version "${found.version ?? ''}" is not of the form 1.2.3.`];
  if (semver.satisfies(version, allowed, { includePrerelease: range.trim() === '*' })) return undefined;
  return ['dependency_conflict', `but ${found.version} is installed. Change the version of one of them.`];
}
