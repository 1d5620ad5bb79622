import type { Module } from './module.js';
import { placeOf } from './place.js';

/** A module as `gitroots puppetfile --json` prints it. What the file does not say is left out. */
export interface Description {
  readonly name: string;
  readonly kind: string;
  readonly owner?: string;
  readonly version?: string;
  readonly remote?: string;
  readonly ref?: string;
  readonly default_branch?: string;
  readonly default_branch_override?: string;
  readonly fallback?: readonly string[];
  readonly install_path?: string;
  readonly exclude_spec?: boolean;
}

export function describe(module: Module): Description {
  return {
    name: module.name,
    kind: module.kind,
    owner: module.owner,
    ...(module.kind === 'forge' && { version: module.version }),
    ...(module.kind === 'git' && {
      remote: module.remote,
      ref: module.ref?.name,
      default_branch: module.defaultBranch,
      default_branch_override: module.defaultBranchOverride,
      fallback: module.fallbacks.length > 0 ? module.fallbacks : undefined,
    }),
    install_path: module.installPath,
    exclude_spec: module.excludeSpec,
  };
}

export const columns = ['MODULE', 'FROM', 'VERSION', 'PLACE'];

export function row(module: Module): string[] {
  const { kind, name, owner, remote, ref, version } = describe(module);
  const from = remote ?? (kind === 'forge' ? `forge ${owner}/${name}` : kind);
  return [name, from, ref ?? version ?? '-', placeOf(module) ?? 'outside the environment'];
}
