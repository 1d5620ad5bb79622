import type { Command } from 'commander';
import { selectTargets } from '../../config/select-targets.js';
import { readDeliveries, type Deliveries } from '../../engine/deliveries.js';
import { describeMove } from '../../plan/moved.js';
import { readStatus, type Status } from '../../engine/status.js';
import { becomeOwnerOf } from '../identity.js';
import { age, print, printJson, table } from '../output.js';
import { freezeLine } from '../../engine/freezes/status.js';
import { configOf, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('status')
    .description('show what is live in each environment, and what is wrong')
    .option('--target <name>', 'only this target')
    .option('--fleet', 'show every master of the fleet')
    .option('--json', 'print JSON, with every layer and the recent runs')
    .addHelpText('after', examples('gitroots status', 'gitroots status --json', 'gitroots status --fleet'))
    .action(status);
}

async function status(
  { target, fleet, json = false }: { target?: string; fleet?: boolean; json?: boolean },
  command: Command,
): Promise<void> {
  if (fleet) {
    const { printFleetStatus } = await import('../fleet-status.js');
    return printFleetStatus(await configOf(command), { json, target });
  }
  const config = await configOf(command);
  const targets = Object.fromEntries(selectTargets(config, target));
  await becomeOwnerOf(config.state_dir);
  (json ? printJson : printStatus)({ ...readStatus({ ...config, targets }), webhooks: readDeliveries(config) });
}

function printStatus({ targets, environments, freezes, webhooks }: Status & { webhooks: Deliveries }): void {
  const rows = environments.map((one) => [
    one.target,
    one.name,
    one.branch,
    one.commit?.slice(0, 12) ?? '-',
    one.state,
    age(one.live_at),
    one.subject?.slice(0, 50) ?? '',
  ]);
  if (rows.length > 0)
    print(`${table([['TARGET', 'ENVIRONMENT', 'BRANCH', 'COMMIT', 'STATE', 'AGE', 'SUBJECT'], ...rows])}\n`);
  for (const { name, last_run_at, last_success_at, restart_owed } of targets) {
    const success = last_success_at === null ? 'none has succeeded' : `last success ${age(last_success_at)} ago`;
    const runs =
      last_run_at === null ? 'no run yet. Run "gitroots sync"' : `last run ${age(last_run_at)} ago, ${success}`;
    print(`${name}: ${runs}${restart_owed ? '; a restart is pending' : ''}.`);
  }
  for (const [kind, last] of [
    ['delivered', webhooks.last_delivery],
    ['refused', webhooks.last_refusal],
  ] as const)
    if (last) print(`A webhook was last ${kind} ${age(last.time)} ago. ${last.message}`);
  for (const freeze of freezes) print(freezeLine(freeze));
  const errors = [...targets, ...environments].flatMap((one) => one.errors);
  for (const message of new Set(errors.map((error) => error.message))) print(message);
  for (const { target, name, frozen, code, message, waiting, pinned_by, not_live } of environments) {
    if (pinned_by) print(`${target}/${name} is pinned by ${pinned_by}.`);
    if (frozen && code === 'frozen') {
      if (waiting) print(`${target}/${name}: A change waits for the thaw.`);
    } else if (message) print(message);
    for (const move of not_live) print(`${target}/${name}: Not live: ${describeMove(move)}`);
  }
  for (const { message } of environments.flatMap(({ warnings }) => warnings)) print(`warning: ${message}`);
}
