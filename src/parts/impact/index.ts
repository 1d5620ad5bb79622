import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Config } from '../../config/schema.js';
import { impactDefaults } from '../../config/sections/impact.js';
import { sameContent } from '../../plan/layer.js';
import { childOf } from '../../system/abort.js';
import { digest } from '../../system/digest.js';
import { Failure } from '../../system/errors.js';
import { compareNode } from './compare.js';
import type { CachedNode, Compiler, Tree } from './compiler.js';
import { noFacts, openFacts } from './facts.js';
import { compilerOf } from './masters.js';
import { openRemembered } from './remembered.js';
import { takeSample } from './sample.js';
import type { Impact, ImpactOptions, NodeImpact } from './shape.js';
import { findSides } from './sides.js';
import { summarize, type Summary } from './summary.js';

/** Shared by all that this process is asked at once. */
const limit = pLimit(impactDefaults.parallel);

/** Compiles nodes in two live environments, and compares them. It takes no lock, so it delays no deploy. */
export async function impact(config: Config, name: string, options: ImpactOptions): Promise<Impact> {
  const { target, keys, from, to, behind } = await findSides(config, name, options);
  const [compiler, facts] = [compilerOf(config, keys), await openFacts(config, target, keys)];
  const ending = options.signal ? childOf(options.signal) : new AbortController();
  const { signal } = ending;
  setMaxListeners(0, signal);
  limit.concurrency = (keys.impact ?? impactDefaults).parallel;
  try {
    const known = facts.names().sort();
    const names = options.node
      ? [...new Set(options.node)]
      : options.all
        ? known
        : await takeSample(facts, compiler, signal);
    if (names.length === 0)
      throw new Failure('facts_unreadable', `${facts.folder} has no node's facts yet. Let a node run once.`);

    options.onStart?.(target);
    const isSame = sameContent(from.generation.layers, to.generation.layers);
    const against = from.generation.environment;
    let done = 0;
    const onNode = (): void => options.onProgress?.(++done, names.length * (isSame ? 1 : 2));
    const remembered = openRemembered(config.state_dir, target);
    const work = { compiler, remembered, as: against, signal, onNode, withValues: options.values };

    const compareSome = async (some: readonly string[]): Promise<NodeImpact[]> => {
      const nodes = (await Promise.all(some.map((one) => facts.read(one)))).filter((node) => node !== undefined);
      const compiling = compileSide(from, nodes, work);
      const [before, after] = await Promise.all([compiling, isSame ? compiling : compileSide(to, nodes, work)]);
      return some.map((one) => {
        const [old, next] = [before.get(one), after.get(one)];
        if (old && next) return compareNode(one, old, next, against);
        return { name: one, status: 'unchecked', changes: [], reason: noFacts(facts), notes: [] };
      });
    };
    // Only the batches that are being compiled are in memory.
    const size = Math.min(compiler.batch, Math.ceil(names.length / limit.concurrency));
    const batches = names.flatMap((_, at) => (at % size === 0 ? [names.slice(at, at + size)] : []));
    const nodes = (await pLimit(limit.concurrency).map(batches, compareSome)).flat();

    const notes = facts.copiedAt ? [`The facts are those that root copied at ${facts.copiedAt.toISOString()}.`] : [];
    const left_out = options.node ? 0 : known.length - names.length;
    return { target, from: describe(from), to: describe(to), behind, nodes, left_out, notes };
  } finally {
    ending.abort();
  }
}

interface Work {
  readonly compiler: Compiler;
  readonly remembered: ReturnType<typeof openRemembered>;
  readonly as: string;
  readonly signal: AbortSignal;
  readonly onNode: () => void;
  readonly withValues: boolean | undefined;
}

async function compileSide(tree: Tree, nodes: readonly CachedNode[], work: Work): Promise<Map<string, Summary>> {
  const { compiler, remembered, as, signal, onNode, withValues } = work;
  const keyOf = (node: CachedNode): string => digest([compiler.settings, tree.manifest.id, as, node]);
  const results = new Map<string, Summary>();
  for (const node of withValues ? [] : nodes) {
    const summary = remembered.get(keyOf(node));
    if (summary === undefined) continue;
    results.set(node.name, summary);
    onNode();
  }
  const missing = nodes.filter(({ name }) => !results.has(name));
  if (missing.length === 0) return results;

  const answers = await limit(() => compiler.compile({ tree, as, nodes: missing, signal, onNode }));
  const rename = (text: string): string => text.replaceAll(tree.generation.environment, () => as);
  for (const [at, node] of missing.entries()) {
    // A large catalog must not hold up the event loop, and with it a deploy.
    await setImmediate();
    const compiled = answers[at] ?? { status: 'unchecked' };
    const summary = summarize(compiled, { rename: compiler.seesName ? rename : undefined, withValues });
    results.set(node.name, summary);
    if (compiled.status === 'ok' && !compiled.isFleeting && !withValues) remembered.set(keyOf(node), summary);
  }
  return results;
}

function describe({ generation: { environment, commit, id } }: Tree): Impact['from'] {
  return { environment, commit, generation: id };
}
