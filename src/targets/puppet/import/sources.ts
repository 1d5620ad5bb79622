import { normalize } from 'node:path';
import { UsageError } from '../../../system/errors.js';
import { isLocal } from '../../../plan/address.js';
import { branchKeys } from './branches.js';
import type { Credentials } from './credentials.js';
import type { R10kSource } from './file.js';
import type { Notes } from './notes.js';

export interface ImportedSource {
  readonly dir: string;
  readonly puppetfile: string | undefined;
  readonly source: { name: string; remote: string; prefix: string | undefined };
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
  const { invalid_branches, ignore_branch_prefixes, filter_regex, strip_component, ...rest } = others;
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

  return {
    dir: normalize(notes.path(`${key}.basedir`, basedir)).replace(/(?<=.)\/$/, ''),
    puppetfile: puppetfile_name,
    source: {
      name,
      remote,
      prefix,
      ...branchKeys(key, { invalid_branches, ignore_branch_prefixes, filter_regex, strip_component }, notes),
    },
  };
}

/** Ruby reads `yes` and `on` as true. */
function prefixOf(name: string, prefix: R10kSource['prefix']): string | undefined {
  const typed = String(prefix ?? false);
  if (/^(true|yes|on)$/i.test(typed)) return name;
  return /^(false|no|off|)$/i.test(typed) ? undefined : typed;
}
