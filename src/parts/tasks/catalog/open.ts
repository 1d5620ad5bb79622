import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Config } from '../../../config/schema.js';
import { UsageError } from '../../../system/errors.js';
import { generationPath, readLive } from '../../../store/index.js';
import { NotFound } from '../errors.js';
import { readCatalog, type Catalog } from './catalog.js';

// A generation never changes and its path is never used again, so nothing here has to be invalidated.
const catalogs = new LRUCache<string, Catalog>({ max: 32 });

/** The catalog of the generation that is live now. It goes on reading that one, whatever is switched later. */
export function openCatalog(config: Config, environment: string, target?: string): Catalog {
  const targets = Object.entries(config.targets).filter(
    ([name, { type }]) => type === 'puppet' && (target ?? name) === name,
  );
  if (target !== undefined && targets.length === 0) {
    throw new UsageError('unknown_target', `The config has no Puppet target named "${target}".`);
  }
  const [live, ...others] = targets.flatMap(([name, { dir }]) => {
    const generation = readLive(dir).get(environment);
    return generation ? [{ name, dir, id: generation.id }] : [];
  });
  if (live === undefined) {
    const hint = targets.length > 0 ? 'Run "gitroots status" to see which do.' : 'The config has no Puppet target.';
    throw new NotFound('environment', environment, hint);
  }
  if (others.length > 0) {
    const names = [live, ...others].map(({ name }) => name).join(' and ');
    throw new UsageError('ambiguous_environment', `${environment} is in ${names}. Name one with --target or target=.`);
  }
  const root = realpathSync(generationPath(live.dir, live.id));
  const place = { root, link: join(live.dir, environment), basemodulepath: config.tasks.basemodulepath };
  // Folders outside the generation can change at any time.
  if (place.basemodulepath.length > 0) return readCatalog(environment, place);
  const catalog = catalogs.get(root) ?? readCatalog(environment, place);
  catalogs.set(root, catalog);
  return catalog;
}
