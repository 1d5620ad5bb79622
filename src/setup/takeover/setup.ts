import { hostname } from 'node:os';
import type { Config } from '../../config/schema.js';
import { isProgram } from '../../system/access.js';
import { Failure, UsageError } from '../../system/errors.js';
import { restoreCommands } from './master-files.js';
import { planConfig, planMasters, type SetupOptions } from './plan.js';
import { removeReporters, reportSteps } from './reports.js';
import { keySteps, mainSteps } from './steps.js';
import type { Terminal } from './terminal.js';

/** From a master as it is to a running service. Each step works from what is on disk, so it can be run again. */
export async function setup(options: SetupOptions, terminal: Terminal): Promise<void> {
  if (!options.dryRun && process.getuid?.() !== 0)
    throw new UsageError('needs_root', 'Only root can set gitroots up. Run it with sudo, or add --dry-run.');
  const plan = await planConfig(options, terminal);
  const { edits, oldJobs, wayBack } = await planMasters(plan.config);
  const reports = await reportSteps(plan.config, options, terminal);
  const steps = [...keySteps(plan, options, terminal), ...(await mainSteps(plan, edits, reports, terminal))];

  terminal.say(`${plan.found}\n\nThe plan:`);
  for (const [at, { lines }] of steps.entries())
    terminal.say(`  ${at + 1}. ${lines.join('\n').replaceAll('\n', '\n     ')}`);
  list(terminal, 'To check:', [...(plan.sketch?.notes ?? []), ...polkitNote(plan.config)]);
  list(
    terminal,
    'First stop these jobs and remove their files, as r10k and g10k would delete every environment:',
    oldJobs,
  );
  if (options.dryRun) return terminal.say('\nThis was a dry run: nothing was changed.');
  if (oldJobs.length > 0)
    throw new Failure('old_jobs_active', `Nothing was changed. Remove ${oldJobs.join(', ')}, and run setup again.`);
  if (!options.yes && (await terminal.choose('\nGo ahead?', ['yes', 'no'], '--yes')) !== 'yes')
    throw new Failure('declined', 'Nothing was changed.');

  for (const [at, step] of steps.entries()) {
    terminal.say(`\n[${at + 1}/${steps.length}] ${step.lines[0]}`);
    await step.take();
    // With the key, the repository can be read, and the plan may change.
    if (plan.newKey !== undefined) return setup(options, terminal);
  }
  terminal.say(`\n${ending(plan.config)}`);
  const commands = [
    'systemctl disable --now gitroots',
    ...restoreCommands(plan.config),
    ...(await removeReporters(plan.config)),
    ...wayBack,
  ];
  list(terminal, 'To go back, run these as root, and then start the old jobs again if there were any:', commands);
}

function polkitNote({ targets }: Config): string[] {
  const needsIt = Object.values(targets).some(({ restart }) => restart?.[0] === 'systemctl');
  return needsIt && !isProgram('pkaction')
    ? ['polkit is not installed, and the service cannot restart the master without it.']
    : [];
}

function ending({ file, listen: { host = '', port }, tls, webhook }: Config): string {
  const isLocal = /^(127\.|::1$|localhost$)/.test(host);
  const name = /^(0\.0\.0\.0|::|)$/.test(host) ? hostname() : host.includes(':') ? `[${host}]` : host;
  return [
    'gitroots is set up. For a push to go live at once, add a push webhook to the repository:',
    `  URL:    ${tls ? 'https' : 'http'}://${name}:${port}/webhook`,
    `  Secret: in ${[webhook?.secret_file ?? []].flat()[0] ?? file}`,
    ...(isLocal
      ? [
          `Only this machine can reach that URL. To open it, set "listen: 0.0.0.0:${port}" in ${file}, and restart the service.`,
        ]
      : []),
  ].join('\n');
}

function list(terminal: Terminal, title: string, items: readonly string[]): void {
  if (items.length > 0) terminal.say([`\n${title}`, ...items].join('\n  '));
}
