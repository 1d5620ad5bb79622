import type { Config } from '../../config/schema.js';
import { messageOf } from '../../system/errors.js';
import { createMaster, loadSetup } from '../../targets/index.js';
import { fail, ok, run, type Finding } from '../../targets/finding.js';
import { checkParser } from './checks.js';
import { checkStateDir, checkTargetPermissions } from './permissions.js';
import { checkCommands, checkPrograms } from './programs.js';
import { askRemotes, checkEnvironments } from './remotes.js';
import { checkSecrets } from './secrets.js';

export interface Section {
  readonly title: string;
  readonly findings: readonly Finding[];
}

export interface DoctorOptions {
  /** Where `/` is, when looking for a master's files and for cron jobs. */
  readonly root?: string;
  /** Turns into the user that a sync would run as. */
  readonly dropRoot?: () => Promise<void>;
  /** What optional parts have to say of a target. */
  readonly checkParts?: (target: string) => Promise<Finding[]>;
}

/** Runs every check and changes nothing. A broken template is bad config, and throws. */
export async function* examine(
  config: Config,
  { root = '/', dropRoot, checkParts }: DoctorOptions = {},
): AsyncIterable<Section> {
  // These read files that are often closed to all but root, so they come first. They start no program of the config's.
  const masterSide = new Map<string, Finding[]>();
  for (const [name, target] of Object.entries(config.targets)) {
    const setup = await loadSetup(target.type);
    if (setup) masterSide.set(name, await setup.checkMaster(target, config, root));
  }
  const wrongUser = await Promise.resolve(dropRoot?.()).then(
    () => [],
    (error: unknown) => [fail(messageOf(error))],
  );

  const targets = Object.entries(config.targets).map(([name, target]) => ({
    name,
    target,
    master: createMaster(name, target, config),
  }));
  yield {
    title: 'gitroots',
    findings: [
      ok(`${config.file} and its templates are valid.`),
      ...wrongUser,
      ...(await run(() => checkSecrets(config), 'Secrets and keys are readable and private.')),
      ...(await run(checkPrograms)),
      ...(await run(() => checkStateDir(config.state_dir), `${config.state_dir} is writable.`)),
    ],
  };
  const remotes = await askRemotes(config);
  yield { title: 'remotes', findings: [...remotes.values()].map(({ finding }) => finding) };

  for (const { name, target, master } of targets) {
    const setup = await loadSetup(target.type);
    const findings = [
      ...(await run(() => checkTargetPermissions(name, target), `${target.dir} is writable.`)),
      ...(await run(() => checkEnvironments(target, master.naming, remotes, setup))),
      ...(await run(() => checkCommands(target))),
      ...(await run(() => checkParser(target))),
      ...((await setup?.checkTarget(target, master)) ?? []),
      ...((await checkParts?.(name)) ?? []),
      ...(masterSide.get(name) ?? []),
    ];
    yield { title: `target ${name}`, findings };
  }
}
