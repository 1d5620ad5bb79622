import { z } from 'zod';
import { Failure } from '../../../system/errors.js';
import { parseJson } from '../../../system/files.js';
import { textOf, type Folder } from './files.js';
import { findModules, type Place } from './modulepath.js';

const word = z.string().max(200);
/** `owner/name` and `owner-name` are the same module. */
const fullName = word.transform((name) => name.replace('/', '-'));
const dependency = z.object({ name: fullName, version_requirement: word.nullish() });

const metadata = z.object({
  name: fullName.optional().catch(undefined),
  version: word.optional().catch(undefined),
  dependencies: z.array(dependency).nullish(),
});

export type Metadata = z.output<typeof metadata> & { readonly isUnreadable?: true };

/** The modules that Puppet finds in a generation, by name. */
export function readInstalled(place: Place): Map<string, Metadata> {
  return new Map([...findModules(place).modules].map(([name, folder]) => [name, readMetadata(folder)]));
}

export function readMetadata(folder: Folder): Metadata {
  try {
    return metadata.safeParse(parseJson(textOf(folder, 'metadata.json') ?? '{}')).data ?? { isUnreadable: true };
  } catch (error) {
    if (error instanceof Failure) return { isUnreadable: true };
    throw error;
  }
}
