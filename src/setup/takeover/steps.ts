import { dirname, join } from 'node:path';
import { isProgram } from '../../system/access.js';
import { serviceUser } from '../../system/accounts.js';
import { Failure } from '../../system/errors.js';
import { makeFolder } from '../../system/files.js';
import type { Edit } from '../../targets/takeover.js';
import { exists, writeDraft } from '../init/draft.js';
import { mustRun } from '../must-run.js';
import { handOver } from '../service/hand-over.js';
import { addUser, hasSystemd, installUnit, unitFiles } from '../service/unit.js';
import { cutOver, rehearse } from './cut-over.js';
import { backupsOf } from './master-files.js';
import type { ConfigPlan, SetupOptions } from './plan.js';
import { makeDeployKey } from './ssh.js';
import type { Terminal } from './terminal.js';

/** What the plan says of it, and the step itself. */
export interface Step {
  readonly lines: readonly string[];
  take(): Promise<unknown> | void;
}

export function keySteps({ newKey }: ConfigPlan, { yes }: SetupOptions, terminal: Terminal): Step[] {
  if (newKey === undefined) return [];
  const take = async (): Promise<void> => {
    makeFolder(dirname(newKey));
    terminal.say(`Add this to the repository as a read-only deploy key:\n\n${await makeDeployKey(newKey)}\n`);
    if (yes || (await terminal.choose('Have you added it?', ['yes', 'no'], '--yes')) !== 'yes')
      throw new Failure('deploy_key_needed', `Add the key in ${newKey}.pub to the git server, and run setup again.`);
  };
  return [{ lines: [`Make the deploy key ${newKey}, for you to add to the git server.`], take }];
}

export async function mainSteps(
  { config, sketch, details }: ConfigPlan,
  edits: readonly Edit[],
  optional: readonly Step[],
  terminal: Terminal,
): Promise<Step[]> {
  const secrets = [...(sketch?.secrets.keys() ?? [])].filter((name) => !exists(join(dirname(config.file), name)));
  const write = `Write ${config.file}${secrets.length > 0 ? `, and beside it ${secrets.join(', ')}` : ''}.`;
  const files = await unitFiles(config);
  const dirs = Object.values(config.targets).map(({ dir }) => dir);
  const restarts = Object.values(config.targets).some((target) => 'config_file' in target && target.config_file);
  return [
    ...(sketch ? [{ lines: [write, ...details], take: () => void writeDraft(sketch, config.file) }] : []),
    {
      lines: [
        `Give the user ${serviceUser} its folders, groups and secrets.`,
        ...[...files.keys()].map((path) => `Write ${path}.`),
      ],
      async take() {
        await addUser(config);
        await handOver(config, serviceUser, { caches: true });
        await installUnit(files);
      },
    },
    {
      lines: ['Fetch every environment in a dry run, and stop if that fails.'],
      take: () => rehearse(config, terminal),
    },
    {
      lines: [
        `Run doctor, and sync ${dirs.join(', ')}.`,
        ...edits.map(({ path, summary, reload }) => `In ${path}, ${summary}${reload ? `, and reload ${reload}` : ''}.`),
        ...(edits.length > 0 ? [`Keep the old files in ${backupsOf(config)}.`] : []),
        'Move folders that are in the way to .gitroots/adopted.',
        ...(restarts ? ['RESTART THE MASTER if its config changes.'] : []),
      ],
      take: () => cutOver(config, edits, terminal),
    },
    ...optional,
    {
      lines: ['Start the service, now and at boot.'],
      async take() {
        if (!hasSystemd())
          terminal.say('systemd is not running here. Start "gitroots serve" as your system starts services.');
        if (isProgram('systemctl')) await mustRun('systemctl', 'enable', 'gitroots');
        if (hasSystemd()) await mustRun('systemctl', 'restart', 'gitroots');
      },
    },
  ];
}
