import { normalize } from 'node:path';
import { UsageError } from '../../../system/errors.js';
import { isLocal } from '../../../plan/address.js';
import { pattern } from '../../../config/fields.js';
import type { Credentials } from './credentials.js';
import type { R10kSource } from './file.js';
import type { Notes } from './notes.js';

export interface ImportedSource {
  readonly dir: string;
  readonly puppetfile: string | undefined;
  readonly source: { name: string; remote: string; prefix: string | undefined; branches: object | undefined };
}

/** Gives nothing for a source that is not git. */
export function importSource(
  name: string,
  settings: R10kSource,
  notes: Notes,
  credentials: Credentials,
): ImportedSource | undefined {
  const key = `sources.${name}`;
  const {
    type = 'git',
    remote: typed,
    basedir,
    prefix: typedPrefix,
    puppetfile_name,
    private_key,
    ...others
  } = settings;
  const { invalid_branches, ignore_branch_prefixes, filter_regex, ...rest } = others;
  if (!/^:?git$/.test(type)) return notes.dropped(key, 'only git sources can be deployed');
  if (typed === undefined || basedir === undefined) {
    throw new UsageError('import_invalid', `${key} has no ${typed === undefined ? 'remote' : 'basedir'}. Add one.`);
  }
  const remote = credentials.remote(`${key}.remote`, typed);
  if (isLocal(remote) && !remote.startsWith('file:')) notes.path(`${key}.remote`, remote);
  credentials.sourceKey(`${key}.private_key`, remote, private_key);
  notes.leftOver(`${key}.`, rest);

  const prefix = prefixOf(name, typedPrefix);
  if (/\W/.test(prefix ?? '')) notes.add(`${key}.prefix`, 'each character but letters and digits becomes _ in names');

  const exclude = (ignore_branch_prefixes ?? []).map(startsWith);
  if (invalid_branches === 'error') exclude.push(String.raw`/\W/`);
  else if (!/^correct(_and_warn)?$/.test(invalid_branches ?? 'correct')) {
    notes.dropped(`${key}.invalid_branches`, 'it is none of error, correct and correct_and_warn');
  }
  const include = filter_regex === undefined ? [] : regex(`${key}.filter_regex`, filter_regex, notes);
  const filters = Object.entries({ include, exclude }).filter(([, patterns]) => patterns.length > 0);
  return {
    dir: normalize(notes.path(`${key}.basedir`, basedir)).replace(/(?<=.)\/$/, ''),
    puppetfile: puppetfile_name,
    source: {
      name,
      remote,
      prefix,
      branches: filters.length === 0 ? undefined : Object.fromEntries(filters),
    },
  };
}

/** Ruby reads `yes` and `on` as true. */
function prefixOf(name: string, prefix: R10kSource['prefix']): string | undefined {
  const typed = String(prefix ?? false);
  if (/^(true|yes|on)$/i.test(typed)) return name;
  return /^(false|no|off|)$/i.test(typed) ? undefined : typed;
}

function startsWith(prefix: string): string {
  return /^\w[\w-]*$/.test(prefix) ? `${prefix}*` : `/^${prefix.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}/`;
}

function regex(key: string, source: string, notes: Notes): string[] {
  // JavaScript accepts some of Go's syntax, such as \A, \pL and [[:alpha:]], but gives it another meaning.
  if (!/\\[AzpPQ]|\[:\^?\w+:\]/.test(source) && pattern.safeParse(`/${source}/`).success) return [`/${source}/`];
  notes.dropped(key, "EVERY BRANCH WILL BE DEPLOYED unless you write it in JavaScript's syntax as branches.include");
  return [];
}
