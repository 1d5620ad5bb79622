import type { Problem } from '../system/errors.js';
import { describeSource, type Source } from './base-branch.js';
import { claimsOf, overrideClaimsOf, type Claim } from './claims.js';
import type { LayerInfo } from './layer.js';
import { directoryOf, type Naming } from './naming.js';
import { lackedRefs } from './optional.js';
import { sourceLayers } from './source-layers.js';
import { baseName, type LiveEnvironment, type PlanInput } from './sources.js';

export type { LiveEnvironment, SourceState } from './sources.js';

export interface Wanted {
  readonly name: string;
  /** The short name of a branch or tag. */
  readonly branch: string;
  readonly isDefault: boolean;
  /** The first wins. Throws a `Failure` if a source that could contribute was never fetched, or lacks its ref. */
  layers(): LayerInfo[];
}

export interface Held {
  readonly name: string;
  readonly branch: string;
  readonly commit: string;
  readonly code: string;
  readonly message: string;
}

export interface EnvironmentPlan {
  /** The default first, then by name. */
  readonly wanted: Wanted[];
  readonly held: Held[];
  readonly warnings: Problem[];
  readonly errors: Problem[];
}

/** Which environments the sources' refs ask for. This runs on every push, so layers wait until they are asked for. */
export function planEnvironments(input: PlanInput): EnvironmentPlan {
  const { naming } = input;
  const sources = input.sources.map((source) => describeSource(source, input));
  const held: Held[] = [];
  const hold = ({ name, branch, commit }: Claim, code: string, reason: string): void => {
    if (naming.merges && held.some((other) => other.name === name && other.branch === branch)) return;
    held.push({ name, branch, commit, code, message: `"${branch}" is not deployed: ${reason}` });
  };

  const rivals = new Map<string, Claim[]>();
  const enter = (claim: Claim, reserved?: string): void => {
    const directory = directoryOf(claim.name);
    const refusal = unusable(directory) ?? naming.refuse(claim.name);
    if (refusal !== undefined) return hold(claim, 'name_unusable', `${refusal.replace(/\.$/, '')}. Rename it.`);
    if (claim.name === reserved && !claim.isDefault)
      return hold(claim, 'name_clash', `the name ${reserved} is kept for the base branch. Rename it.`);
    const others = rivals.get(directory);
    if (others) others.push(claim);
    else rivals.set(directory, [claim]);
  };
  for (const source of sources) {
    const reserved = baseName(source.prefix, naming);
    for (const claim of claimsOf(source, input)) enter(claim, reserved);
  }
  for (const claim of sources.flatMap((source) => overrideClaimsOf(source, input))) {
    if (!rivals.get(directoryOf(claim.name))?.some(({ name }) => name === claim.name)) enter(claim);
  }

  const live = liveByDirectory(input.live);
  const unfetched = naming.merges ? [] : sources.filter((source) => source.adds && source.refs === undefined);
  const wanted: Wanted[] = [];
  rivals.forEach((claims, directory) => {
    const [first] = claims;
    if (first === undefined) return;
    const contested = claims.some((claim) => !agree(claim, first, naming));
    const winner = contested ? choose(claims, live(directory), naming) : first;
    const absent = unfetched.find((source) => isFrom(live(directory), source));
    for (const claim of claims) {
      if (absent) hold(claim, 'name_clash', `${claim.name} is live from ${absent.name}, which could not be fetched.`);
      else if (contested && !agree(claim, winner, naming)) hold(claim, 'name_clash', clash(claim, winner));
    }
    if (absent) return;
    const { name, branch, isDefault } = winner;
    wanted.push({ name, branch, isDefault, layers: () => sourceLayers(winner, sources, naming) });
  });
  const rank = (environment: Wanted): number =>
    environment.isDefault ? (environment.name === naming.base ? 0 : 1) : 2;
  wanted.sort((a, b) => rank(a) - rank(b) || (a.name < b.name ? -1 : 1));

  const warnings = [
    ...sources.flatMap(({ base }) => base.warning ?? []),
    ...sources.flatMap(lackedRefs),
    ...gaps(sources, wanted, naming),
  ];
  const errors = sources.flatMap(({ base }) => base.error ?? []);
  for (const missing of sources.flatMap(({ base }) => base.missing ?? [])) {
    (wanted.some(({ name }) => name === missing.environment) ? warnings : errors).push(missing);
  }
  return { wanted, held, warnings, errors };
}

function unusable(directory: string): string | undefined {
  if (directory === '') return 'strip_component leaves nothing of its name';
  if (directory.startsWith('.')) return "an environment's name cannot start with a dot";
  if (directory.includes('\ufffd')) return 'its name is not UTF-8';
  if (directory.length > 85 && Buffer.byteLength(directory) > 255)
    return "an environment's name can have 255 bytes at most";
  return undefined;
}

/** Whether two claims are layers of one environment. */
function agree(a: Claim, b: Claim, naming: Naming): boolean {
  return a === b || (naming.merges && a.follows === b.follows && a.source.prefix === b.source.prefix);
}

/** The live one, then the default branch, then the one whose name needed no change, then the first. */
function choose(claims: readonly Claim[], live: LiveEnvironment | undefined, naming: Naming): Claim {
  const score = ({ name, branch, source, isDefault }: Claim): number =>
    (live?.branch === branch ? (isFrom(live, source) || naming.merges ? 8 : 4) : 0) +
    (isDefault ? 2 : 0) +
    (directoryOf(name) === source.prefix + branch ? 1 : 0);
  return claims.reduce((best, claim) => (score(claim) > score(best) ? claim : best));
}

function isFrom(live: LiveEnvironment | undefined, { remote }: Source): boolean {
  return live?.remote === remote || !!live?.layers?.some((layer) => layer.kind === 'source' && layer.remote === remote);
}

function clash(loser: Claim, winner: Claim): string {
  const name = directoryOf(winner.name);
  if (loser.source === winner.source) return `the name ${name} belongs to "${winner.branch}". Rename one of them.`;
  return (
    `the name ${name}, which ${loser.source.name} wants, belongs to "${winner.branch}" of ${winner.source.name}. ` +
    'Rename one of them, or give a source a "prefix".'
  );
}

/** Most plans have no clash, and never need the index. */
function liveByDirectory(live: readonly LiveEnvironment[]): (directory: string) => LiveEnvironment | undefined {
  let index: Map<string, LiveEnvironment> | undefined;
  return (directory) => (index ??= new Map(live.map((one) => [directoryOf(one.name), one]))).get(directory);
}

/** Configs that are valid, but can hardly be meant. */
function gaps(sources: readonly Source[], wanted: readonly Wanted[], naming: Naming): Problem[] {
  if (!sources.some((source) => source.adds)) {
    const message = 'No source adds environments: each has a "ref" or "environments: false".';
    return [{ code: 'no_environments', message }];
  }
  const filtered = sources.find((source) => source.adds && source.base.filtered);
  if (filtered === undefined || wanted[0]?.isDefault) return [];
  const message = `There is no ${naming.base}: "branches" or "applies_to" leaves out the base branch of ${filtered.name}.`;
  return [{ code: 'base_filtered', message }];
}
