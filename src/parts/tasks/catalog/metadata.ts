import { z } from 'zod';
import { messageOf } from '../../../system/errors.js';
import { Broken } from '../errors.js';
import { textOf, type Folder } from '../../../targets/puppet/installed/files.js';

// Only what listing or running a task depends on is checked, so that what Puppet accepts is accepted here.

const names = z.array(z.string()).nullish();
const inputMethod = z.string().nullish();

const parameter = z.object({
  type: z.string().nullish(),
  description: z.string().optional().catch(undefined),
  default: z.unknown().optional(),
  sensitive: z.coerce.boolean().default(false),
});

const schema = z.object({
  description: z.string().optional().catch(undefined),
  parameters: z.record(z.string(), parameter).nullish(),
  implementations: z
    .array(
      z.object({
        name: z.string(),
        requirements: names,
        files: names,
        input_method: inputMethod,
        remote: z.boolean().nullish(),
      }),
    )
    .optional(),
  files: names,
  input_method: inputMethod,
  private: z.coerce.boolean().default(false),
  remote: z.coerce.boolean().default(false),
  supports_noop: z.boolean().catch(false),
});

export type Metadata = z.output<typeof schema>;

/** `written` is the file's JSON untouched, which is what front ends get. A task needs no such file. */
export function readMetadata(folder: Folder, file: string): { metadata: Metadata; written: unknown } {
  let written: unknown;
  try {
    written = JSON.parse(textOf(folder, file) || '{}');
  } catch (error) {
    throw new Broken('puppet.tasks/unparseable-metadata', `${file} cannot be read as JSON: ${messageOf(error)}`);
  }
  const { data, error } = schema.safeParse(written);
  if (data) return { metadata: data, written };
  const faults = error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
  throw new Broken('puppet.tasks/invalid-metadata', `${file} is not valid metadata (${faults.join('; ')}).`);
}
