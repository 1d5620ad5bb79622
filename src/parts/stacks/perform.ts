import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../../config/schema.js';
import { Failure } from '../../system/errors.js';
import type { Generation } from '../../store/index.js';
import { ifExists } from '../../system/files.js';
import { execute, type Execution } from './execute.js';
import type { Instance } from './graph.js';
import type { BuildImage, ImageRecord } from './image/job.js';
import { checkOutputs } from './outputs.js';
import { placeOf } from './state.js';

export interface Work extends Execution {
  readonly config: Config;
  readonly instance: Instance;
  readonly generation: Generation;
  readonly buildImage: BuildImage;
}

const mostOutputs = 16 * 1024 * 1024;

/** Does a stack's own work in its copy of the environment, and gives its outputs. */
export async function perform(work: Work): Promise<string> {
  const { config, instance, generation } = work;
  const { name, target, environment, master, stack } = instance;
  const { branch, commit } = generation;
  const cwd = join(placeOf(config, instance, 'work'), stack.path);
  if (!ifExists(() => statSync(cwd))?.isDirectory()) {
    throw new Failure(
      'path_missing',
      `${target}/${environment} has no folder "${stack.path}". Add it, or correct stacks.${name}.path.`,
    );
  }
  const inputs = placeOf(config, instance, 'inputs.json');
  const variables = {
    GITROOTS_STACK: name,
    GITROOTS_TARGET: target,
    GITROOTS_ENVIRONMENT: environment,
    GITROOTS_BRANCH: branch,
    GITROOTS_COMMIT: commit,
  };
  const state = placeOf(config, instance, 'state');
  const env = { ...process.env, ...variables, PWD: cwd, GITROOTS_STATE: state, GITROOTS_INPUTS: inputs };
  const run = async (code: string, argv: readonly string[], onStdout?: (chunk: Buffer) => void): Promise<void> => {
    const ending = await execute(argv, { ...work, cwd, env, onStdout });
    // Only the program is named: its arguments may hold a secret.
    if (ending.code !== 0) throw new Failure(code, `"${argv[0]}" ${ending.text}.`);
  };

  for (const argv of stack.run ?? []) await run('run_failed', argv);
  let image: ImageRecord | undefined;
  if (stack.image) {
    const { hostname } = stack.image;
    image = { stack: name, hostname, target, environment, branch, commit, generation: generation.id };
    const salt = master.type === 'salt' ? { states: master.states, pillar: master.pillar } : undefined;
    await work.buildImage({ image: stack.image, record: image, code: cwd, inputs, variables, salt }, work);
  }
  if (stack.outputs === undefined) {
    // The time makes each build a change, so that images cloned from this one follow it.
    return JSON.stringify(image ? { ...image, root: stack.image?.root, built_at: new Date().toISOString() } : {});
  }

  const chunks: Buffer[] = [];
  let size = 0;
  await run('outputs_failed', stack.outputs, (chunk) => {
    size += chunk.length;
    if (size <= mostOutputs) chunks.push(chunk);
  });
  if (size > mostOutputs) throw new Failure('outputs_invalid', 'its outputs are larger than 16 MiB. Print fewer.');
  return checkOutputs(Buffer.concat(chunks));
}
