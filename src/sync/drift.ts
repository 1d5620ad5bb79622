import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Folder } from '../plan/manifest.js';
import { directoryOf } from '../plan/naming.js';
import { nodeAt } from '../plan/paths.js';
import { copyAside } from '../store/aside.js';
import { entryName, poolPath } from '../store/content.js';
import type { Finding } from '../store/disk/inspect.js';
import type { Generation } from '../store/generation.js';
import { linkPath } from '../store/generations.js';
import { generationPath } from '../store/layout.js';
import { inspectTree } from '../store/tree.js';
import { digest } from '../system/digest.js';
import { readText } from '../system/files.js';
import { encodeName } from '../system/names.js';
import type { VerifyOptions } from '../engine/engine.js';
import { findLost } from './lost.js';
import { progress, type RunState } from './run-state.js';

/** Environments that are not as we made them, each with the generation that it should be, if that is known. */
export type Damage = Map<string, Generation | undefined>;

type Options = Pick<VerifyOptions, 'depth' | 'repair'>;

/** Reports hand edits. With `repair`, it keeps them aside, and sees to it that no new tree gets the edited inodes. */
export async function findDrift(run: RunState, options: Options): Promise<Damage> {
  const { target } = run;
  const { live } = run.ledger();
  const damage = findLost(run);
  const names = options.depth === 'links' ? [] : [...live.keys()];
  const copies = new Map<string, string>();
  for (const [at, name] of names.entries()) {
    run.stopping.throwIfAborted();
    progress(run, 'verify', at, names.length);
    const generation = live.get(name);
    if (generation && (await checkTree(run, generation, options, copies))) damage.set(name, live.get(name));
  }
  if (damage.size > 0 && options.repair) {
    target.store.spares.clear();
    run.supply.forget();
  }
  return damage;
}

/** How the config file differs from what we last wrote, if it does. */
export function configDrift({ target, ledger }: RunState): 'modified' | 'missing' | undefined {
  const { written, configFile } = ledger().told;
  if (target.configFile === undefined || target.configFile !== configFile || written.length === 0) return undefined;
  const text = readText(target.configFile);
  if (written.includes(digest(text ?? ''))) return undefined;
  return text === undefined ? 'missing' : 'modified';
}

/** A spare's files were checked when they were linked, and may have been edited since through another environment. */
export async function looksEdited(run: RunState): Promise<boolean> {
  const { store } = run.target;
  for (const { generation, manifest, fromSpare } of run.switched) {
    if (fromSpare && (await inspectTree(store, generationPath(store.dir, generation.id), manifest, false)).length > 0)
      return true;
  }
  return run.suspicious;
}

async function checkTree(
  run: RunState,
  generation: Generation,
  { depth, repair }: Options,
  copies: Map<string, string>,
): Promise<boolean> {
  const { store, name: target } = run.target;
  const { environment } = generation;
  const root = generationPath(store.dir, generation.id);
  const manifest = store.catalog.manifest(generation.manifest);
  const findings: Finding[] = manifest
    ? await inspectTree(store, root, manifest, depth === 'content')
    : [{ path: '', kind: 'modified', worthKeeping: false }];
  for (const { path, kind, worthKeeping } of findings) {
    const kept = repair && manifest && worthKeeping ? keep(run, generation, manifest, path, copies) : undefined;
    run.report.drift.push({
      target,
      environment,
      path: join(linkPath(store, environment), path),
      kind,
      repaired: false,
      kept,
    });
  }
  return findings.length > 0;
}

/** One copy serves all environments that share the inode. */
function keep(
  run: RunState,
  generation: Generation,
  manifest: Folder,
  path: string,
  copies: Map<string, string>,
): string {
  const { store } = run.target;
  const edited = join(generationPath(store.dir, generation.id), path);
  const { ino } = lstatSync(encodeName(edited), { bigint: true });
  const kept =
    copies.get(String(ino)) ??
    copyAside(store, run.request.id, join(directoryOf(generation.environment), path), edited);
  copies.set(String(ino), kept);
  // An edit that has kept size and mtime would pass the check of the entry.
  const node = nodeAt(manifest, path);
  const entry = node?.kind === 'file' && join(poolPath(store, generation.pool), entryName(node));
  if (entry && lstatSync(entry, { bigint: true, throwIfNoEntry: false })?.ino === ino) rmSync(entry);
  return kept;
}

/** Says of each drift whether it is gone. What remains fails the run. */
export function reportDrift({ report, switched }: RunState, from: number): void {
  const rebuilt = new Set(switched.slice(from).map(({ generation }) => generation.environment));
  for (const { name, action } of report.results.values()) if (action === 'removed') rebuilt.add(name);
  for (const environment of new Set(report.drift.map((drift) => drift.environment))) {
    const isOurs = (drift: (typeof report.drift)[number]): boolean => drift.environment === environment;
    for (const [at, drift] of report.drift.entries()) {
      if (environment !== undefined && isOurs(drift) && rebuilt.has(environment))
        report.drift[at] = { ...drift, repaired: true };
    }
    const [first, ...more] = report.drift.filter(isOurs);
    if (first === undefined || (environment === undefined && first.repaired)) continue;
    const what = `${first.path} ${first.kind === 'missing' ? 'is missing' : `was ${first.kind} by hand`}${more.length > 0 ? `, and ${more.length} more` : ''}`;
    // Where a repair has failed, its own message has the way out.
    const advice = report.results.get(environment ?? '')?.action === 'failed' ? '' : ' Run "gitroots verify --repair".';
    if (!first.repaired) report.fail({ code: 'drift', message: `${what}.${advice}`, environment });
    else
      report.warn({
        code: 'drift_repaired',
        message: `${what}. It is repaired${first.kept ? `; the edited version is at ${first.kept}` : ''}.`,
        environment,
      });
  }
}
