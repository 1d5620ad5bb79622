import { rmSync } from 'node:fs';
import type { Config } from '../../config/schema.js';
import { Failure, toProblem } from '../../system/errors.js';
import { copyTree, generationPath, readRecord } from '../../store/index.js';
import { makeFolder } from '../../system/files.js';
import { withLock } from '../../system/lock.js';
import { redact } from '../../system/secrets.js';
import { readGraph, type Instance } from './graph.js';
import type { BuildImage } from './image/job.js';
import { gatherInputs, inputsDigest } from './outputs.js';
import { filesDigest } from './pending.js';
import { perform } from './perform.js';
import type { StackResult } from './result.js';
import { lockOf, placeOf, writePrivate, type Attempt } from './state.js';
import { startTranscript } from './transcript.js';
import { removeUnmounted } from './trees.js';

export interface ApplyContext {
  readonly config: Config;
  readonly signal: AbortSignal;
  readonly buildImage: BuildImage;
  /** When it starts, and when it has ended. */
  readonly onResult: (result: StackResult) => void;
  /** What its commands print. For a terminal only: tools print their outputs. */
  readonly onLine?: (id: string, line: string) => void;
}

const stopped = { code: 'stopped', message: 'gitroots was stopped before it had finished.' };

/**
 * Waits for the stack's lock, and applies what is live by then. `isWanted` is asked at that point, since another
 * process may have done the work. It never rejects.
 */
export async function applyInstance(
  context: ApplyContext,
  planned: Instance,
  isWanted: (instance: Instance) => boolean = () => true,
): Promise<StackResult | undefined> {
  const { config, signal } = context;
  let result: StackResult | undefined;
  try {
    makeFolder(config.state_dir, { mode: 0o700 });
    makeFolder(placeOf(config, planned), { mode: 0o700 });
    const locked = async (): Promise<StackResult | undefined> => {
      const instance = refresh(config, planned);
      return isWanted(instance) ? attempt(context, instance) : undefined;
    };
    result = await withLock(lockOf(config, planned), locked, signal);
  } catch (error) {
    result = { ...resultOf(planned, 'failed'), ...problemOf(planned, error, signal) };
  }
  if (result) context.onResult(result);
  return result;
}

export function resultOf({ name, target, environment, generation }: Instance, action: StackResult['action']) {
  return { name, target, environment, action, commit: generation?.commit ?? null, generation: generation?.id ?? null };
}

async function attempt(context: ApplyContext, instance: Instance): Promise<StackResult> {
  const { config, signal } = context;
  const { generation, target, environment } = instance;
  if (generation === undefined) {
    throw new Failure('not_live', `${target}/${environment} is not live. Run "gitroots sync", and check its name.`);
  }
  const tried = { files: filesDigest(instance), inputs: inputsDigest(config, instance) };
  const record = (result: StackResult): StackResult => {
    writePrivate(config, instance, 'attempt.json', JSON.stringify({ ...tried, result } satisfies Attempt));
    return result;
  };
  const started = record({ ...resultOf(instance, 'started'), started_at: new Date().toISOString() });
  const copy = placeOf(config, instance, 'work');
  const transcript = startTranscript(config, instance, (line) => context.onLine?.(instance.id, line));
  let problem: ReturnType<typeof problemOf> | undefined;
  try {
    writePrivate(config, instance, 'inputs.json', gatherInputs(config, instance));
    context.onResult(started);
    makeFolder(placeOf(config, instance, 'state'), { mode: 0o700 });
    await removeUnmounted(copy);
    const source = generationPath(instance.master.dir, generation.id);
    await copyTree(source, copy);
    // From half a copy, a tool would destroy what the other half describes. A generation's record goes first.
    if (!readRecord(instance.master.dir, generation.id))
      throw new Failure('copy_failed', 'its generation was removed meanwhile. Apply it again.');
    const work = { ...context, instance, generation, timeout: instance.stack.timeout, onLine: transcript.add };
    writePrivate(config, instance, 'outputs.json', await perform(work));
  } catch (error) {
    problem = problemOf(instance, error, signal);
  }
  const log = transcript.save();
  if (problem && log) problem.message += ` What it printed is in ${log}.`;
  rmSync(placeOf(config, instance, 'inputs.json'), { force: true });
  // A failed tool may leave what is needed to recover, such as errored.tfstate. If this fails, the next apply says why.
  if (!problem) await removeUnmounted(copy).catch(() => {});
  const action = problem ? 'failed' : 'applied';
  const result = { ...started, action, finished_at: new Date().toISOString(), ...problem } as const;
  // An apply that was stopped stays `started`, so it is tried again.
  return problem && signal.aborted ? result : record(result);
}

function refresh(config: Config, planned: Instance): Instance {
  return readGraph(config).find(({ id }) => id === planned.id) ?? { ...planned, generation: undefined };
}

function problemOf(instance: Instance, error: unknown, signal: AbortSignal): { code: string; message: string } {
  const { code, message } = signal.aborted ? stopped : toProblem(error);
  return { code, message: `${instance.id}: ${redact(message)}` };
}
