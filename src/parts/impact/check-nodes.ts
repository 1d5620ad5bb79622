import type { Config } from '../../config/schema.js';
import { nodesToCheck } from '../../config/sections/impact.js';
import { liveIn, type Staged } from '../../store/index.js';
import type { Context } from '../../sync/context.js';
import { Failure, messageOf } from '../../system/errors.js';
import { some } from '../../targets/finding.js';
import type { Compiled } from './compiler.js';
import { noFacts, openFacts } from './facts.js';
import { compilerOf, requireMaster } from './masters.js';
import { summarize } from './summary.js';

type Fault = Compiled & { readonly name: string };

/**
 * Says why a staged tree may not go live, if a node of `check_nodes` does not compile in it. Where a node cannot be
 * tried, this throws, so that the next run tries again.
 */
export async function checkNodes(config: Config, staged: Staged, context: Context): Promise<string | undefined> {
  const { environment, commit } = staged.generation;
  const faults = await findFaults(config, staged, context);
  const failed = faults.filter(({ status }) => status === 'failed');
  if (failed.length > 0) return describe('check_nodes that do not compile', failed);
  if (faults.length === 0) return undefined;

  const message = describe('check_nodes that cannot be tried', faults);
  if (liveIn(context.target.store, environment))
    throw new Failure('check_failed', `${commit.slice(0, 12)} is not live: ${message}`);
  // A new master has no facts until it serves something.
  context.warn({ code: 'nodes_unchecked', environment, message });
  return undefined;
}

async function findFaults(config: Config, tree: Staged, { target, signal }: Context): Promise<Fault[]> {
  const keys = requireMaster(target.name, target.config);
  const names = nodesToCheck(keys);
  try {
    const facts = await openFacts(config, target.name, keys);
    const nodes = (await Promise.all(names.map((name) => facts.read(name)))).filter((node) => node !== undefined);
    const request = { tree, as: tree.generation.environment, nodes, signal, isUrgent: true };
    const answers = nodes.length > 0 ? await compilerOf(config, keys).compileStaged(request) : [];
    return names.flatMap((name) => {
      const answer = answers[nodes.findIndex((node) => node.name === name)];
      return answer?.status === 'ok' ? [] : { name, ...(answer ?? { status: 'unchecked', reason: noFacts(facts) }) };
    });
  } catch (error) {
    signal.throwIfAborted();
    return names.map((name) => ({ name, status: 'unchecked', reason: messageOf(error) }));
  }
}

/** Only the first line leaves this machine: a reason may quote a secret. */
function describe(title: string, faults: readonly Fault[]): string {
  const lines = faults.map((fault) => {
    const { reason, notes } = summarize(fault);
    return `  ${fault.name}: ${[reason, ...notes].join(' ').replace(/\p{Cc}+/gu, ' ')}`;
  });
  return [`${title}: ${some(faults.map(({ name }) => name))}`, ...lines].join('\n');
}
