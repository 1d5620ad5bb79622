import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { decode } from '@msgpack/msgpack';
import { z } from 'zod';
import type { SaltTarget } from '../../../config/sections/salt.js';
import { Failure } from '../../../system/errors.js';
import { listFolder } from '../../../system/files.js';
import { cachedir } from '../../../targets/salt/import/housekeeping.js';
import { textOf } from '../../../targets/salt/import/options.js';
import { readCached } from '../cached-file.js';
import type { FactCache } from '../compiler.js';
import { masterSettings } from './settings.js';

const grains = z.record(z.string(), z.unknown());
const minionData = z.object({ grains }).transform((data) => data.grains);

/** Salt 3008 keeps `grains/<id>.p`, and earlier releases `minions/<id>/data.p`. */
export function saltGrains(target: SaltTarget): FactCache {
  const settings = masterSettings(target);
  const driver = textOf(settings.cache) ?? 'localfs';
  if (driver !== 'localfs')
    throw new Failure('facts_unreadable', `The master keeps grains in "${driver}", and gitroots reads only localfs.`);
  const isFlat = existsSync(join(cachedir(settings), 'grains'));
  const folder = join(cachedir(settings), isFlat ? 'grains' : 'minions');
  return {
    folder,
    names: () => listFolder(folder).map((name) => (isFlat ? name.replace(/\.p$/, '') : name)),
    async read(name) {
      const bytes = await readCached(folder, name, isFlat ? '.p' : '/data.p');
      try {
        return (
          bytes && { name, facts: (isFlat ? grains : minionData).parse(decode(bytes, { mapKeyConverter: String })) }
        );
      } catch {
        return undefined; // The minion's next run writes it anew.
      }
    },
  };
}
