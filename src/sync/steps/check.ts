import type { Staged } from '../../store/index.js';
import { label, runCommand } from '../../system/command.js';
import { Failure } from '../../system/errors.js';
import { readOnlyPrefix } from '../../system/read-only.js';
import { redact } from '../../system/secrets.js';
import { describeChange, takeLane } from '../commands.js';
import { locked, type JobContext } from '../context.js';
import { requireCurrent } from '../current.js';
import { findRejection, saveRejection } from '../rejections.js';
import type { Candidate } from '../values.js';

/** Runs the target's `validate` commands on a copy of the staged tree, and throws if one refuses it. */
export async function check(candidate: Candidate, staged: Staged, context: JobContext): Promise<void> {
  const { job, layers, fingerprint, wasLive } = candidate;
  const { target } = context;
  if (wasLive || target.config.validate.length === 0) return;
  const unlock = await takeLane(context, 'validate', job.name, job.isProtected);
  let refusal: string | undefined;
  try {
    requireCurrent(job, layers, context);
    refusal = await validate(candidate, staged, context);
  } finally {
    void unlock();
  }
  if (refusal !== findRejection(target, fingerprint))
    await locked(context, () => saveRejection(target, fingerprint, refusal));
  if (refusal !== undefined) throw new Failure('validation_failed', refusal);
}

async function validate({ job, pool }: Candidate, { generation, manifest }: Staged, context: JobContext) {
  const { config, store } = context.target;
  const change = describeChange(context, job.name, job.live, generation, manifest);
  const prefix = await readOnlyPrefix(store.dir);
  return context.builds.withCopy(job.name, pool, manifest, async (cwd) => {
    for (const [at, command] of config.validate.entries()) {
      const name = `validate[${at}], ${label(command)}`;
      const options = { ...change, cwd, env: { ...change.env, GITROOTS_PATH: cwd } };
      const { ok, ending, stdout, stderr } = await context.watch({ step: 'validate', waitingFor: name }, () =>
        runCommand([...prefix, ...command], options),
      );
      context.signal.throwIfAborted();
      if (ok) continue;
      return redact(`${generation.commit.slice(0, 12)} is not live: ${name}, ${ending}.\n${stdout}${stderr}`.trim());
    }
    return undefined;
  });
}
