import type { Config, TargetConfig } from '../../config/schema.js';
import { messageOf } from '../../system/errors.js';
import { createMaster } from '../../targets/index.js';
import { fail, ok, run, type Finding } from '../../targets/finding.js';
import { checkFlush } from '../../targets/puppet/doctor/flush.js';
import { checkStateDir, checkTargetPermissions } from './permissions.js';
import { checkCommands, checkPrograms } from './programs.js';
import { checkEnvironmentConfs, checkPuppetConf } from '../../targets/puppet/doctor/confs.js';
import { askRemotes, checkEnvironments } from './remotes.js';
import { checkRivalJobs } from '../../targets/puppet/doctor/rival-jobs.js';
import { checkSaltMaster } from '../../targets/salt/doctor/master.js';
import { checkSaltTarget } from '../../targets/salt/doctor/target.js';
import { checkSecrets } from './secrets.js';
import { checkTopFiles } from '../../targets/salt/doctor/top-files.js';

export interface Section {
  readonly title: string;
  readonly findings: readonly Finding[];
}

export interface DoctorOptions {
  /** Where `/` is, when looking for a master's files and for cron jobs. */
  readonly root?: string;
  /** Turns into the user that a sync would run as. */
  readonly dropRoot?: () => Promise<void>;
}

/** Runs every check and changes nothing. A broken template is bad config, and throws. */
export async function* examine(config: Config, { root = '/', dropRoot }: DoctorOptions = {}): AsyncIterable<Section> {
  // These read files that are often closed to all but root, so they come first. They start no program of the config's.
  const masterSide = new Map<string, Finding[]>();
  for (const [name, target] of Object.entries(config.targets))
    masterSide.set(name, await checkMasterSide(target, config, root));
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
    const findings = [
      ...(await run(() => checkTargetPermissions(name, target), `${target.dir} is writable.`)),
      ...(await run(() => checkEnvironments(target, master.naming, remotes))),
      ...(await run(() => checkCommands(target))),
    ];
    if (target.type === 'salt')
      findings.push(...(await run(() => checkSaltTarget(target))), ...(await run(() => checkTopFiles(target))));
    if (target.type === 'puppet') findings.push(...(await run(() => checkEnvironmentConfs(target.dir))));
    if (target.type === 'puppet' && target.flush !== undefined) findings.push(...(await run(() => checkFlush(master))));
    yield { title: `target ${name}`, findings: [...findings, ...(masterSide.get(name) ?? [])] };
  }
}

async function checkMasterSide(target: TargetConfig, config: Config, root: string): Promise<Finding[]> {
  if (target.type === 'puppet') {
    return [
      ...(await run(() => checkPuppetConf(target, root))),
      ...(await run(() => checkRivalJobs(target.dir, root))),
    ];
  }
  if (target.type !== 'salt') return [];
  const ours = Object.values(config.targets).flatMap((each) => (each.type === 'salt' && each.config_file) || []);
  return run(() => checkSaltMaster(target, ours, root), "Nothing in the master's config is in the way.");
}
