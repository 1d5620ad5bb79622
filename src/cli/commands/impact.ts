import { Option, type Command } from 'commander';
import type { ImpactOptions } from '../../parts/impact/shape.js';
import { printError, printJson } from '../output.js';
import { configOf, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('impact')
    .description('compile nodes in an environment and in the default one, and list what would change on them')
    .argument('<environment>')
    .option('--against <environment>', "what to compare it with (default: the default branch's)")
    .option('--node <name...>', 'these nodes (default: a sample of 20)')
    .addOption(new Option('--all', 'every node that the master knows').conflicts('node'))
    .option('--values', 'show the values too, secrets included, but none that is marked Sensitive')
    .option('--target <name>', 'the target, if several have that environment')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      `${examples('gitroots impact feature_x', 'gitroots impact feature_x --node web1 db1 --values')}\n\n` +
        'Exit codes: 0 done, 1 a node does not compile or something else failed, 2 bad usage or config.',
    )
    .action(run);
}

async function run(environment: string, options: ImpactOptions & { json?: boolean }, command: Command): Promise<void> {
  const [config, { impact }, { findEnvironment }, { becomeOwnerWithFacts }, { printImpact }, { recordAsOwner }] =
    await Promise.all([
      configOf(command),
      import('../../parts/impact/index.js'),
      import('../../engine/find-environment.js'),
      import('../copy-facts.js'),
      import('../print-impact.js'),
      import('../record.js'),
    ]);
  await becomeOwnerWithFacts(config, [findEnvironment(config, environment, options.target).target]);
  const stopping = new AbortController();
  const stop = (): void => stopping.abort(new Error('It was stopped.'));
  process.once('SIGINT', stop).once('SIGTERM', stop);
  const result = await impact(config, environment, {
    ...options,
    signal: stopping.signal,
    onStart: (target) =>
      recordAsOwner(config, {
        action: 'impact',
        target,
        environment,
        details: options.values ? '--values' : undefined,
      }),
    onProgress(done, total) {
      if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${done < total ? `compiling ${done}/${total}` : ''}`);
      else if (done > 0 && done % 10 === 0) printError(`compiling ${done}/${total}`);
    },
  });
  (options.json ? printJson : printImpact)(result);
  if (result.nodes.some(({ status }) => status === 'failed')) process.exitCode = 1;
}
