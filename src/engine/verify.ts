import { editFinder, liveIn, readMasterState, readSnapshot, type Generation } from '../store/index.js';
import { lostDrift } from '../sync/jobs.js';
import type { Runner } from '../sync/runner.js';
import type { Target } from '../sync/target.js';
import { digest } from '../system/digest.js';
import { readText } from '../system/files.js';
import { reportEdits } from './drift.js';
import type { VerifyOptions } from './engine.js';

type Options = Pick<VerifyOptions, 'depth' | 'repair'>;

/** Reports hand edits. With `repair`, it keeps them aside and builds again what was live. */
export async function verify(runner: Runner, options: Options): Promise<void> {
  const { report } = runner;
  const context = runner.context();
  const { target } = context;
  const edited = await context.watch({ step: 'verify', waitingFor: 'the trees to be read' }, () =>
    findEdited(runner, options),
  );
  const snapshot = readSnapshot(target.store);
  const lost = [...snapshot.lost];
  const isKnown = ({ path }: { path: string }): boolean => report.drift.some((drift) => drift.path === path);
  report.add({ drift: lostDrift(target, snapshot).filter((drift) => !isKnown(drift)) });
  const kind = configDrift(target);
  if (options.repair && (edited.length + lost.length > 0 || kind)) {
    await runner.contexts.endBuilds();
    // What was live comes back, not the branch's tip, which may have failed its checks.
    const repair = [...edited, ...lost.flatMap(([, generation]) => generation ?? [])];
    const only = new Set(lost.flatMap(([name, generation]) => (generation ? [] : name)));
    await runner.sync({ hints: [], only, repair });
    const { store } = target;
    for (const { id, environment } of edited) if (liveIn(store, environment)?.id !== id) store.searched.add(id);
  } else if (kind && target.configFile !== undefined) {
    report.add({ drift: [{ path: target.configFile, kind, repaired: false }] });
  }
}

async function findEdited(runner: Runner, { depth, repair }: Options): Promise<Generation[]> {
  const context = runner.context();
  const { store } = context.target;
  const names = depth === 'links' ? [] : [...readSnapshot(store).live.keys()];
  if (names.length > 0) await store.lock.run(() => {}, context.signal); // Reads what other processes have built.
  const findEdits = editFinder(store, depth === 'content', repair ? context.cause.id : undefined);
  const edited: Generation[] = [];
  for (const [at, environment] of names.entries()) {
    context.signal.throwIfAborted();
    context.progress('verify', at, names.length);
    const generation = liveIn(store, environment);
    if (generation === undefined) continue;
    // A push may replace it meanwhile, and a clean-up remove it.
    const isLive = (): boolean => liveIn(store, environment)?.id === generation.id;
    const edits = await findEdits(generation).catch((error: unknown) => (isLive() ? Promise.reject(error) : []));
    if (edits.length === 0 || !isLive()) continue;
    edited.push(generation);
    reportEdits(runner.report, store, environment, edits, false);
  }
  return edited;
}

/** How the config file differs from what we last wrote, if it does. */
function configDrift({ store, configFile }: Target): 'modified' | 'missing' | undefined {
  const before = readMasterState(store);
  if (configFile === undefined || configFile !== before.configFile || before.written.length === 0) return undefined;
  const text = readText(configFile);
  // Another process may be writing it.
  if ([...before.written, ...readMasterState(store).written].includes(digest(text ?? ''))) return undefined;
  return text === undefined ? 'missing' : 'modified';
}
