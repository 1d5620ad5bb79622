import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { LayerInfo } from '../../../plan/layer.js';
import { childPath, isWithin, segments } from '../../../plan/paths.js';
import type { RunContext } from '../../master.js';
import { parsePuppetfile, type Puppetfile } from '../puppetfile/index.js';

export interface FoundPuppetfile extends Puppetfile {
  /** The remote that holds it. */
  readonly remote: string;
}

export type PuppetfileFinder = (
  sources: readonly LayerInfo[],
  context: RunContext,
) => Promise<FoundPuppetfile | undefined>;

/** Each resync asks for every environment's Puppetfile, so an unchanged commit costs neither git nor a parse. */
export function createPuppetfileFinder(file: string): PuppetfileFinder {
  // Branches mostly have the same Puppetfile, so a commit leads to its content's hash, and that to one reading.
  const hashes = new LRUCache<string, string>({ max: 10_000 });
  const readings = new LRUCache<string, Puppetfile>({
    maxSize: 20_000,
    sizeCalculation: (it) => it.modules.length + 1,
  });
  const none = '';

  async function read(remote: string, commit: string, path: string, context: RunContext) {
    const known = hashes.get(`${commit}:${path}`);
    if (known === none) return undefined;
    if (known !== undefined && readings.has(known)) return readings.get(known);
    const bytes = await context.repositories.open(remote).file(commit, path);
    const hash = bytes === undefined ? none : createHash('sha256').update(bytes).digest('hex');
    hashes.set(`${commit}:${path}`, hash);
    if (bytes === undefined) return undefined;
    const reading = readings.get(hash) ?? parsePuppetfile(bytes, file);
    readings.set(hash, reading);
    return reading;
  }

  return async (sources, context) => {
    for (const { remote, commit, root, mount } of sources) {
      if (remote === undefined || commit === undefined || !isWithin(file, mount)) continue;
      const path = childPath(root, segments(file.slice(mount.length)).join('/'));
      const reading = await read(remote, commit, path, context);
      if (reading) return { ...reading, remote };
    }
    return undefined;
  };
}
