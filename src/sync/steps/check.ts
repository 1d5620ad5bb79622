import { nodesToCheck } from '../../config/sections/impact.js';
import { notLive } from '../../plan/pushed.js';
import type { Staged } from '../../store/index.js';
import { label, runCommand } from '../../system/command.js';
import { Failure } from '../../system/errors.js';
import { readOnlyPrefix } from '../../system/read-only.js';
import { redact } from '../../system/secrets.js';
import { findRefusal } from '../checks/enforce.js';
import { noteUnchecked } from '../checks/findings.js';
import { builtTree } from '../checks/trees.js';
import { describeChange, takeLane } from '../commands.js';
import { locked, type JobContext } from '../context.js';
import { requireCurrent } from '../current.js';
import { findRejection, refusersOf, saveRejection, type Refuser } from '../rejections.js';
import type { Candidate } from '../values.js';

/** Throws if the built-in checks, `check_nodes` or a `validate` command refuse the staged tree. */
export async function check(candidate: Candidate, staged: Staged, context: JobContext): Promise<void> {
  const { job, fingerprint, wasLive } = candidate;
  const { target } = context;
  if (wasLive) return;
  for (const refuser of refusersOf(target)) {
    const refusal = await refusers[refuser](candidate, staged, context);
    if (refusal !== findRejection(target, refuser, fingerprint))
      await locked(context, () => saveRejection(target, refuser, fingerprint, refusal));
    if (refusal !== undefined) throw new Failure(refuser, refusal);
  }
  if (target.checks?.findInterpreter()) noteUnchecked(target.store, staged, job.live);
}

type FindRefusal = (candidate: Candidate, staged: Staged, context: JobContext) => Promise<string | undefined>;

const refusers: Readonly<Record<Refuser, FindRefusal>> = {
  async check_failed(candidate, staged, context) {
    const { job, layers } = candidate;
    const { target, hooks } = context;
    const refusal = await findRefusal(candidate, builtTree(target.store, staged.generation, staged.manifest), context);
    if (refusal !== undefined || !job.isProtected || nodesToCheck(target.config).length === 0) return refusal;
    const doing = { step: 'check', waitingFor: 'its nodes to be compiled' };
    const fault = await context.watch(doing, () => hooks.nodeCheck?.(staged, context));
    return fault && `${notLive(job, layers)}: ${fault}`;
  },

  async validation_failed(candidate, staged, context) {
    const { job, layers } = candidate;
    const unlock = await takeLane(context, 'validate', job.name, job.isProtected);
    try {
      requireCurrent(job, layers, context);
      return await validate(candidate, staged, context);
    } finally {
      void unlock();
    }
  },
};

/** Runs the commands on a copy of the staged tree. */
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
      return redact(`${notLive(job, generation.layers)}: ${name}, ${ending}.\n${stdout}${stderr}`.trim());
    }
    return undefined;
  });
}
