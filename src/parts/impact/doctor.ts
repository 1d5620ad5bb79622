import type { Config } from '../../config/schema.js';
import { hasComments, usesImpact } from '../../config/sections/impact.js';
import { messageOf } from '../../system/errors.js';
import { runSandboxed } from '../../system/sandbox.js';
import { fail, ok, run, warn, type Finding } from '../../targets/finding.js';
import type { CompiledTarget } from './compiler.js';
import { noFacts, openFacts } from './facts.js';
import { askServer } from './puppet/server.js';

/** What compiling nodes needs. It compiles nothing. */
export async function checkImpact(config: Config, name: string): Promise<Finding[]> {
  const target = config.targets[name];
  if (target?.type !== 'salt' && target?.type !== 'puppet') return [];
  return [
    ...(await run(() => checkRule(target))),
    ...(usesImpact(target) ? await run(() => checkNeeds(config, name, target)) : []),
  ];
}

/** An empty request gets as far as auth.conf, and is then refused as a bad one. */
async function* checkRule(target: CompiledTarget): AsyncIterable<Finding> {
  if (target.type !== 'puppet' || target.flush === undefined) return;
  try {
    await askServer(target, {});
    yield ok('puppetserver lets "gitroots impact" compile.');
  } catch (error) {
    if (hasComments(target)) yield fail(messageOf(error));
    else if (messageOf(error).includes(' 403. ')) yield ok(`Only if you want "gitroots impact": ${messageOf(error)}`);
  }
}

async function* checkNeeds(config: Config, name: string, target: CompiledTarget): AsyncIterable<Finding> {
  if (target.impact?.sandbox === false)
    yield warn('With "impact.sandbox: false", whoever can push runs code as gitroots\' user.');
  else if (target.type === 'salt' || target.check_nodes)
    await runSandboxed(['true'], { timeout: 60, hasScratch: true });
  const facts = await openFacts(config, name, target);
  for (const node of target.check_nodes ?? [])
    if (!(await facts.read(node))) yield fail(`check_nodes names ${node}, but ${noFacts(facts)}`);
  const when = facts.copiedAt ? `, as copied at ${facts.copiedAt.toISOString()}` : '';
  yield ok(`Compiling has the facts of ${facts.names().length} nodes${when}.`);
}
