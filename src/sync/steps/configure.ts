import { existsSync, realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { changeMasterState, copyAside, linkPath, readMasterState, readSnapshot } from '../../store/index.js';
import { requireRestart, type Snapshot } from '../../store/index.js';
import { digest } from '../../system/digest.js';
import { Failure } from '../../system/errors.js';
import { readText } from '../../system/files.js';
import type { Environment } from '../../targets/master.js';
import { meaningDigest, saveGoodConfig, writeConfigFile } from '../config-file.js';
import { locked, type Context } from '../context.js';
import { saveMasterState } from '../master-state.js';
import { installModules } from '../modules.js';
import type { Run } from '../run.js';
import type { Notes, Plan } from '../values.js';

export interface Configured extends Notes {
  /** The leaving environments that the file does not list. */
  readonly dropped?: readonly string[];
}

/** In the master's turn. Brings the config file in line with what is live. */
export async function configure(plan: Plan, mayBeFirst: boolean, context: Context): Promise<Configured> {
  const { target, cause } = context;
  const { store, configFile: file } = target;
  await noteMove(context);
  if (file === undefined) return {};
  const snapshot = readSnapshot(store);
  const { written, rejected, leaving: dropped } = snapshot.master;
  if (written.length === 0 && !mayBeFirst) return {};
  const text = render(plan, snapshot, [], dropped, context);
  if (text === undefined) return {};
  installModules(target);

  const current = readText(file);
  const [wanted, found] = [digest(text), digest(current ?? '')];
  if (text === current) {
    if (written.join() === wanted) return { dropped };
    await saveMasterState(context, (state) => {
      // With no record of what the master has read, a restart is the safe guess.
      if (!written.includes(wanted)) requireRestart(state, false);
      state.written = [wanted];
    });
    return { dropped };
  }
  // A rollback or a repair is no request to try it again.
  if (rejected === wanted && cause.task) return {};
  if (rejected === wanted && !cause.isManual) {
    throw new Failure(
      'config_rejected',
      `The master did not come back with the new ${file}, so the previous one stays. Mend the cause, then run "gitroots sync".`,
    );
  }
  const foreign = written.includes(found) ? {} : keepForeign(file, current, written.length === 0, context);
  const loaded = findLoaded(snapshot, current, text, context);
  await locked(context, () => {
    // Save the pending restart before writing the file, so that a run which dies in between loses nothing.
    const aboutToWrite = { written: [wanted, found], rejected: undefined };
    changeMasterState(store, (state) => requireRestart(Object.assign(state, aboutToWrite), false, loaded), {
      durable: true,
    });
    writeConfigFile(target, file, text);
    changeMasterState(store, (state) => (state.written = [wanted]));
  });
  return { ...foreign, dropped };
}

/** For a dry run: how the config file would change, with these environments added. */
export async function previewConfig(
  plan: Plan,
  added: readonly Environment[],
  context: Context,
): Promise<Notes & { readonly diffs?: Run['config_diffs'] }> {
  const { name: target, configFile: path, store } = context.target;
  const dropped = plan.removals.map(({ name }) => name);
  const text = path === undefined ? undefined : render(plan, readSnapshot(store), added, dropped, context);
  if (path === undefined || text === undefined || text === readText(path)) return {};
  const { createTwoFilesPatch } = await import('diff');
  const diff = createTwoFilesPatch(path, path, readText(path) ?? '', text).replace(/^(Index: .*\n)?=+\n/, '');
  return { diffs: [{ target, path, diff }] };
}

/** What the master runs with, if that is known. Whoever has edited the file may have restarted the master too. */
function findLoaded(
  { master }: Snapshot,
  current: string | undefined,
  text: string,
  { target }: Context,
): string | undefined {
  const isOurs = (one = ''): boolean => master.written.includes(digest(one));
  const found = meaningDigest(target, current);
  if (!isOurs(current) && !(isOurs(text) && found === meaningDigest(target, text))) return undefined;
  return master.restart ? master.restart.loaded : found;
}

async function noteMove(context: Context): Promise<void> {
  const { configFile, store } = context.target;
  const old = readMasterState(store).configFile;
  if (old === configFile) return;
  if (old !== undefined && existsSync(old)) {
    const message = `gitroots no longer writes ${old}. Remove it, or the master goes on reading it.`;
    context.warn({ code: 'config_moved', message });
  }
  await saveMasterState(context, (state) => Object.assign(state, { configFile, written: [] }));
}

function render(
  { essential }: Plan,
  { live, lost }: Snapshot,
  added: readonly Environment[],
  dropped: readonly string[],
  { target, warn }: Context,
): string | undefined {
  const { master, store, configFile } = target;
  const listed = new Map<string, Environment>();
  const list = (name: string, { branch = name, isDefault = false }: Partial<Environment> = {}): void =>
    void listed.set(name, { name, branch, isDefault, path: linkPath(store, name) });
  for (const [name, generation] of [...live, ...lost]) list(name, generation);
  for (const name of dropped) listed.delete(name);
  for (const environment of added) list(environment.name, environment);

  const missing = essential.find((name) => !listed.has(name));
  if (missing !== undefined)
    warn({ code: 'config_waiting', message: `${configFile} stays as it is until ${missing} is live.` });
  if (missing !== undefined || listed.size + dropped.length === 0) return undefined;
  const rank = ({ name, isDefault }: Environment): number =>
    name === master.naming.base ? 0 : isDefault && !master.naming.base ? 1 : 2;
  return master.render?.([...listed.values()].sort((a, b) => rank(a) - rank(b) || (a.name < b.name ? -1 : 1)));
}

/** What somebody else has put at the config file's place is never just overwritten. */
function keepForeign(file: string, current: string | undefined, isFirst: boolean, { target, cause }: Context): Notes {
  const kept =
    current === undefined
      ? undefined
      : copyAside(target.store, cause.id, `.config/${basename(file)}`, realpathSync(file));
  const what = isFirst ? 'was not written by gitroots' : kept ? 'was edited by hand' : 'was removed';
  const message = `${file} ${what}, and is written anew.${kept ? ` The old text is at ${kept}.` : ''}`;
  if (!isFirst) {
    const drift = { path: file, kind: kept ? 'modified' : 'missing', repaired: true, kept } as const;
    return { drift: [drift], warnings: [{ code: 'drift_repaired', message }] };
  }
  if (current === undefined) return {};
  saveGoodConfig(target, current);
  return { warnings: [{ code: 'config_replaced', message }] };
}
