import { join } from 'node:path';
import { z } from 'zod';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { listFolder, parseJson } from '../../../system/files.js';
import { readCached } from '../cached-file.js';
import type { FactCache } from '../compiler.js';
import { serverSettings } from './places.js';

const stored = z.object({ values: z.record(z.string(), z.unknown()) });

/** puppetserver's JSON cache of facts, and the certificates that its CA has signed. */
export function puppetFacts(target: PuppetTarget): FactCache {
  const setting = serverSettings(target);
  const folder = join(setting('server_datadir') ?? '', 'facts');
  return {
    folder,
    names: () => listFolder(folder).flatMap((file) => /^(.*)\.json$/s.exec(file)?.[1] ?? []),
    async read(name) {
      const facts = stored.safeParse(parseJson(String(await readCached(folder, name, '.json')))).data?.values;
      return (
        facts && { name, facts, certificate: (await readCached(setting('signeddir') ?? '', name, '.pem'))?.toString() }
      );
    },
  };
}
