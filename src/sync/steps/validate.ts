import { join } from 'node:path';
import { Failure } from '../../system/errors.js';
import { requireSignature } from '../../git/signature.js';
import { sharedPool } from '../../store/content.js';
import type { Staged } from '../../store/generations.js';
import { label, runCommand } from '../../system/command.js';
import { digest } from '../../system/digest.js';
import { makeFolder, readJson, writeAtomically } from '../../system/files.js';
import { readOnlyPrefix } from '../../system/read-only.js';
import { redact } from '../../system/secrets.js';
import { describeChange } from '../change.js';
import { repositoryOf, sourceOf } from '../orders.js';
import { withPrivateCopy } from '../private-copy.js';
import type { RunState } from '../run-state.js';
import type { Inputs } from './stage.js';

type Rejections = readonly (readonly [key: string, message: string])[];

const mostRejections = 200;

/** The checks that need no tree. */
export async function checkBeforeStaging(run: RunState, inputs: Inputs): Promise<void> {
  const { signed_by, validate } = run.target.config;
  if (validate.length > 0 && !run.manual) {
    const message = new Map(readRejections(run)).get(keyOf(run, inputs));
    if (message !== undefined)
      throw new Failure('validation_failed', `${message}\nIt is not checked again until a push, or "gitroots sync".`);
  }
  if (signed_by === undefined || inputs.pool === sharedPool) return;
  for (const layer of inputs.layers) {
    if (layer.kind !== 'source' || layer.commit === undefined) continue;
    // A tag or commit in the config is the operator's own choice, such as somebody else's formula.
    if (sourceOf(run, layer)?.config.ref !== undefined && !layer.ref?.startsWith('refs/heads/')) continue;
    const repository = repositoryOf(run, layer, inputs.layers);
    await repository.findCommit(layer.commit);
    await requireSignature(repository.gitDir, layer.commit, signed_by);
  }
}

/** Runs the target's commands on a copy of the staged tree. */
export async function validate(run: RunState, inputs: Inputs, { generation, manifest }: Staged): Promise<void> {
  const { config, store } = run.target;
  if (config.validate.length === 0) return;
  const change = describeChange(
    run,
    generation.environment,
    run.ledger().live.get(generation.environment),
    generation,
    manifest,
  );
  const prefix = await readOnlyPrefix(store.dir);
  const message = await withPrivateCopy(run, inputs, manifest, async (cwd) => {
    for (const [at, command] of config.validate.entries()) {
      const env = { ...change.env, GITROOTS_PATH: cwd };
      const { ok, ending, stdout, stderr } = await runCommand([...prefix, ...command], { ...change, cwd, env });
      run.stopping.throwIfAborted();
      if (!ok)
        return redact(
          `${generation.commit.slice(0, 12)} is not live: validate[${at}], ${label(command)}, ${ending}.\n${stdout}${stderr}`.trim(),
        );
    }
    return undefined;
  });
  remember(run, keyOf(run, inputs), message);
  if (message !== undefined) throw new Failure('validation_failed', message);
}

function keyOf(run: RunState, { fingerprint }: Inputs): string {
  return digest([fingerprint, run.target.config.validate]);
}

function rejectionsFile(run: RunState): string {
  return join(run.target.store.stateFolder, 'rejected.json');
}

function readRejections(run: RunState): Rejections {
  return readJson<Rejections>(rejectionsFile(run)) ?? [];
}

function remember(run: RunState, key: string, message: string | undefined): void {
  const rejections = new Map(readRejections(run));
  if (!rejections.delete(key) && message === undefined) return;
  if (message !== undefined) rejections.set(key, message);
  makeFolder(run.target.store.stateFolder, { mode: 0o700 });
  writeAtomically(rejectionsFile(run), JSON.stringify([...rejections].slice(-mostRejections)));
}
