import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Config, TargetConfig } from '../../config/schema.js';
import type { Run } from '../../sync/run.js';
import { runCommand } from '../../system/command.js';
import { Failure, messageOf } from '../../system/errors.js';
import { parseJson } from '../../system/files.js';
import { loadSetup } from '../../targets/index.js';
import type { Edit } from '../../targets/takeover.js';
import { mustRun } from '../must-run.js';
import { hasSystemd, self } from '../service/unit.js';
import { editFile } from './master-files.js';
import type { Terminal } from './terminal.js';

/** Builds every environment without deploying any, so that a bad key or branch shows while the master is untouched. */
export async function rehearse(config: Config, terminal: Terminal): Promise<void> {
  const run = await sync(config, '--dry-run');
  if (await isGoodEnough(run, config)) return;
  terminal.showRun({ ...run, config_diffs: [] });
  const advice = `Correct that in git or in ${config.file}, and run setup again.`;
  throw new Failure('setup_failed', `The dry run failed, so the master was not touched. ${advice}`);
}

/** Changes the master's files, runs doctor, and syncs. If that fails, a master that has a `config_file` is put back. */
export async function cutOver(config: Config, edits: readonly Edit[], terminal: Terminal): Promise<void> {
  const firstTime = Object.values(config.targets).flatMap((target) =>
    'config_file' in target && target.config_file !== undefined && !existsSync(target.config_file)
      ? { file: target.config_file, restart: target.restart }
      : [],
  );
  const undo: (() => void)[] = [];
  // Ctrl-C ends the command that is running, and this process goes on to undo.
  const stay = (): void => {};
  process.on('SIGINT', stay);
  try {
    for (const edit of edits) {
      const restore = editFile(edit, config);
      if (edit.reload === undefined) undo.push(restore);
      else if (hasSystemd()) await mustRun('systemctl', 'try-reload-or-restart', edit.reload);
    }
    if (!(await gitroots(config, ['doctor', '--adopt'], 'inherit')).ok) throw new Error('doctor found a fault.');
    const run = await sync(config);
    terminal.showRun(run);
    if (!(await isGoodEnough(run, config))) throw new Error('The sync failed.');
  } catch (error) {
    for (const restore of undo) restore();
    const written = firstTime.filter(({ file }) => existsSync(file));
    for (const { file, restart } of written) {
      rmSync(file);
      const result = restart && (await runCommand(restart, { timeout: 600 }));
      if (result?.ok === false) terminal.say(`Restart the master yourself: "${restart?.join(' ')}" ${result.ending}.`);
    }
    const state = undo.length + written.length > 0 ? " The master's config is as it was before." : '';
    throw new Failure('setup_failed', `${messageOf(error)}${state} Correct the fault, and run setup again.`);
  } finally {
    process.off('SIGINT', stay);
  }
}

/** A side branch may fail, as long as the master goes on serving what it served. */
async function isGoodEnough({ errors }: Run, { targets }: Config): Promise<boolean> {
  for (const { target = '', environment } of errors) {
    const keys: TargetConfig | undefined = targets[target];
    if (!keys || environment === undefined || (await loadSetup(keys.type))?.takeover.isVital(environment)) return false;
  }
  return true;
}

async function sync(config: Config, ...flags: string[]): Promise<Run> {
  const { output, errors } = await gitroots(config, ['sync', '--adopt', '--json', ...flags], 'pipe');
  const run = parseJson<Run>(output);
  if (run === undefined) throw new Failure('setup_failed', errors.trim() || 'The sync was stopped.');
  return run;
}

/** A command drops root for good, so each gets a process of its own. */
async function gitroots({ file }: Config, args: readonly string[], stdio: 'inherit' | 'pipe') {
  const child = spawn(self[0], [self[1], '--config', file, ...args], { stdio: ['ignore', stdio, stdio] });
  const streams = [child.stdout, child.stderr].map(async (stream) => (stream ? text(stream) : ''));
  const [[output = '', errors = '']] = await Promise.all([Promise.all(streams), once(child, 'close')]);
  return { ok: child.exitCode === 0, output, errors };
}
