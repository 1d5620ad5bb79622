import { planEnvironments, type EnvironmentPlan, type Wanted } from '../../plan/environments.js';
import type { LayerInfo } from '../../plan/layer.js';
import { directoryOf } from '../../plan/naming.js';
import { shortName } from '../../plan/refs.js';
import { touches } from '../hints.js';
import { branchOrder, pinOrder, type Order } from '../orders.js';
import type { RunState } from '../run-state.js';
import { fetchSources, withLatestRefs, type FetchedSource } from './fetch.js';
import { decideRemovals, unwantedEnvironments } from './removals.js';

export interface Plan {
  /** The pushed ones first, then the default. */
  readonly orders: readonly Order[];
  /** Until these are live, the config file stays as it is. */
  readonly essential: readonly string[];
}

interface Named {
  readonly name: string;
  readonly branch: string;
}

interface Focus {
  /** It looks at these environments, and at no others. */
  readonly only?: ReadonlySet<string>;
  /** It looks only at what the hints name, and removes nothing. */
  readonly pushedOnly?: boolean;
}

/** Decides what to build, hold and remove. */
export async function makePlan(
  run: RunState,
  fetched: FetchedSource[],
  { only, pushedOnly }: Focus = {},
): Promise<Plan> {
  const { report, hints } = run;
  const { live, pins } = run.ledger();
  const branches = new Set(hints.flatMap(({ branch }) => branch ?? []));
  const pushed = new Set(hints.flatMap(({ refs }) => refs?.map(shortName) ?? []));
  // Once all of a source's refs were listed, as for a deletion, anything may have changed.
  const listed = !pushedOnly && fetched.some((source) => source.fetched === 'all' || source.fetched === 'failed');
  const wide =
    only === undefined && listed && hints.some(({ branch, trigger }) => branch === undefined && trigger !== 'retry');
  const isNamed = ({ name, branch }: Named): boolean => only?.has(name) ?? (branches.has(branch) || branches.has(name));
  const mayGo = (environment: Named): boolean => listed && (wide || isNamed(environment));

  let sources = withLatestRefs(run, fetched);
  let plan = planOf(run, sources);
  if (
    unwantedEnvironments(run, plan).some(mayGo) &&
    sources.some(({ fetched }) => fetched === 'nothing' || fetched === 'some')
  ) {
    // Nothing is removed on the word of an earlier run.
    sources = withLatestRefs(run, await fetchSources(run, { everything: true }));
    plan = planOf(run, sources);
  }
  const reliable = plan.errors.length === 0 && sources.every(({ refs, fetched }) => refs && fetched !== 'failed');
  decideRemovals(run, unwantedEnvironments(run, plan), mayGo, reliable);

  const isPushed = (wanted: Wanted): boolean => {
    if (pushed.has(wanted.branch)) return true;
    const layers = [...layersOrNone(wanted), ...(live.get(wanted.name)?.layers ?? [])];
    return hints.some((hint) => layers.some((layer) => touches(hint, layer)));
  };
  const down = new Set(sources.flatMap(({ remote, fetched }) => (fetched === 'failed' ? remote : [])));
  const anyPush = hints.some(({ refs, remotes }) => refs ?? remotes);
  const [first, later]: [Order[], Order[]] = [[], []];
  const pinned = new Map([...pins.all].map(([name, pin]) => [directoryOf(name), { name, pin }]));
  for (const wanted of plan.wanted) {
    if (pinned.has(directoryOf(wanted.name))) continue;
    if (isNamed(wanted) || (anyPush && isPushed(wanted))) first.push(branchOrder(run, wanted, down));
    else if (wide) later.push(branchOrder(run, wanted, down));
  }
  for (const { name, pin } of pinned.values()) {
    const wanted = plan.wanted.find((other) => other.name === name);
    if (wide || isNamed({ name, branch: pin.branch }) || pushed.has(pin.branch))
      first.push(pinOrder(run, name, pin, wanted));
  }
  for (const [at, held] of plan.held.entries()) {
    if (wide || isNamed(held) || pushed.has(held.branch))
      report.set({ ...held, action: 'held', generation: null }, `\0${at}`);
  }

  if (hints.some(({ trigger }) => trigger !== 'retry')) {
    plan.warnings.forEach(report.warn);
    plan.errors.forEach(report.fail);
  }
  const known = [...plan.wanted, ...plan.held, ...unwantedEnvironments(run, plan), ...live.values()];
  for (const branch of reliable ? branches : []) {
    if (known.some((one) => one.branch === branch || ('name' in one && one.name === branch))) continue;
    report.warn({
      code: 'unknown_branch',
      message: `No environment comes from a branch "${branch}". Check the name, and the "branches" filter.`,
    });
  }
  run.sawAll = wide;
  const { base } = run.target.master.naming;
  const defaults = plan.wanted.filter(({ isDefault }) => isDefault).map(({ name }) => name);
  const essential = base === undefined ? defaults : defaults.includes(base) || !reliable ? [base] : [];
  return { orders: [...first, ...later], essential };
}

function planOf({ target, ledger }: RunState, sources: readonly FetchedSource[]): EnvironmentPlan {
  const live = [...ledger().live.values()].map(({ environment, branch, isDefault, layers }) => {
    return { name: environment, branch, isDefault, layers, remote: layers[0]?.remote };
  });
  return planEnvironments({ sources, branches: target.config.branches, naming: target.master.naming, live });
}

/** An environment whose layers cannot be worked out fails when it is looked at, not when another is. */
function layersOrNone(wanted: Wanted): LayerInfo[] {
  try {
    return wanted.layers();
  } catch {
    return [];
  }
}
