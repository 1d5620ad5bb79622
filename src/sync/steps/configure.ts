import { existsSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Failure } from '../../system/errors.js';
import { copyAside } from '../../store/aside.js';
import { linkPath } from '../../store/generations.js';
import { lastLive } from '../../store/last-live.js';
import { digest } from '../../system/digest.js';
import { ifExists, makeFolder, readText, writeAtomically } from '../../system/files.js';
import type { Environment } from '../../targets/master.js';
import type { RunState } from '../run-state.js';
import type { Target } from '../target.js';
import { lostEnvironments, oweRestart } from '../told.js';
import type { Plan } from './plan.js';

/** Brings the config file in line with what is live. Gives false if the old one has to stay. */
export function configure(run: RunState, plan: Plan): boolean {
  const { target, report } = run;
  const file = target.configFile;
  const ledger = run.ledger();
  const { told } = ledger;
  if (told.configFile !== file) {
    if (told.configFile !== undefined && existsSync(told.configFile)) {
      report.warn({
        code: 'config_moved',
        message: `gitroots no longer writes ${told.configFile}. Remove it, or the master goes on reading it.`,
      });
    }
    told.configFile = file;
    told.written = [];
  }
  if (file === undefined) return true;
  // The first one waits for a sync, so that it does not list a lone pinned environment.
  if (run.request.task && told.written.length === 0) return false;
  const text = render(run, plan);
  if (text === undefined) return false;
  const current = readText(file);
  const [wanted, found] = [digest(text), digest(current ?? '')];
  if (text === current) {
    // With no record of what the master has read, a restart is the safe guess.
    if (!told.written.includes(wanted)) oweRestart(told, false);
    told.written = [wanted];
    return true;
  }
  // A rollback or a repair is no request to try it again.
  if (told.rejected === wanted && run.request.task) return false;
  if (told.rejected === wanted && !run.manual) {
    throw new Failure(
      'config_rejected',
      `The master did not come back with the new ${file}, so the previous one stays. Mend the cause, then run "gitroots sync".`,
    );
  }
  if (!told.written.includes(found)) keepForeign(run, file, current);

  // Owed before it is written: a run that dies in between must not leave a changed file and no debt.
  oweRestart(told, false);
  told.written = [wanted, found];
  told.rejected = undefined;
  ledger.save({ durable: true });
  writeConfigFile(target, file, text);
  told.written = [wanted];
  for (const [at, drift] of report.drift.entries())
    if (drift.path === file) report.drift[at] = { ...drift, repaired: true };
  return true;
}

export async function previewConfig(run: RunState, plan: Plan): Promise<void> {
  const path = run.target.configFile;
  const text = path === undefined ? undefined : render(run, plan);
  run.report.configDiffs = [];
  if (path === undefined || text === undefined || text === readText(path)) return;
  const { createTwoFilesPatch } = await import('diff');
  const diff = createTwoFilesPatch(path, path, readText(path) ?? '', text).replace(/^(Index: .*\n)?=+\n/, '');
  run.report.configDiffs = [{ target: run.target.name, path, diff }];
}

/** The last config file that the master is known to have started with. */
export function goodConfigFile({ store }: Target): string {
  return join(store.stateFolder, 'good-config');
}

export function keepAsGood(target: Target, text: string): void {
  makeFolder(target.store.stateFolder, { mode: 0o700 });
  writeAtomically(goodConfigFile(target), text);
}

export function writeConfigFile({ store }: Target, file: string, text: string): void {
  // Through a symlink: an unprivileged daemon may own the file, but not master.d.
  const path = ifExists(() => realpathSync(file)) ?? file;
  makeFolder(dirname(path));
  for (const name of readdirSync(dirname(path))) {
    if (name.startsWith(`.${basename(path)}.`) && /\.\d+\.tmp$/.test(name))
      rmSync(join(dirname(path), name), { force: true });
  }
  writeAtomically(path, text, { owner: store.owner, durable: true });
}

function render(run: RunState, { essential, orders }: Plan): string | undefined {
  const { master, store } = run.target;
  const { live, told } = run.ledger();
  const listed = new Map<string, Environment>();
  for (const { environment: name, branch, isDefault } of live.values())
    listed.set(name, { name, branch, isDefault, path: linkPath(store, name) });
  for (const [name, id] of lostEnvironments(told, live)) {
    const { branch = name, isDefault = false } = lastLive(store, name, id) ?? {};
    listed.set(name, { name, branch, isDefault, path: linkPath(store, name) });
  }
  for (const name of told.leaving) listed.delete(name);
  for (const { name, branch, isDefault, path } of run.dryRun ? orders : []) {
    if (run.report.results.get(name)?.action !== 'failed') listed.set(name, { name, branch, isDefault, path });
  }
  const missing = essential.find((name) => !listed.has(name));
  if (missing !== undefined) {
    run.report.warn({
      code: 'config_waiting',
      message: `${run.target.configFile} stays as it is until ${missing} is live.`,
    });
  }
  if (missing !== undefined || (listed.size === 0 && told.leaving.length === 0)) return undefined;
  const rank = ({ name, isDefault }: Environment): number =>
    name === master.naming.base ? 0 : isDefault && !master.naming.base ? 1 : 2;
  return master.render?.([...listed.values()].sort((a, b) => rank(a) - rank(b) || (a.name < b.name ? -1 : 1)));
}

/** What somebody else has put at the config file's place is never just overwritten. */
function keepForeign(run: RunState, file: string, current: string | undefined): void {
  const { target, report } = run;
  const first = run.ledger().told.written.length === 0;
  const kept =
    current === undefined
      ? undefined
      : copyAside(target.store, run.request.id, `.config/${basename(file)}`, realpathSync(file));
  if (first && current !== undefined) keepAsGood(target, current);
  if (!first)
    report.drift.push({ target: target.name, path: file, kind: kept ? 'modified' : 'missing', repaired: false, kept });
  if (kept === undefined && first) return;
  const what = first ? 'was not written by gitroots' : kept ? 'was edited by hand' : 'was removed';
  report.warn({
    code: first ? 'config_replaced' : 'drift_repaired',
    message: `${file} ${what}, and is written anew.${kept ? ` The old text is at ${kept}.` : ''}`,
  });
}
