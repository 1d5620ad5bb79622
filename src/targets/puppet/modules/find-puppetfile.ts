import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import type { LayerInfo } from '../../../plan/layer.js';
import { childPath, isWithin, segments } from '../../../plan/paths.js';
import type { Environment, RunContext } from '../../master.js';
import { followLinks } from '../follow-links.js';
import { mostBytes, parsePuppetfile, type Puppetfile } from '../puppetfile/index.js';

export interface FoundPuppetfile extends Puppetfile {
  /** The remote that holds it. */
  readonly remote: string;
}

export type PuppetfileFinder = (
  environment: Environment,
  sources: readonly LayerInfo[],
  context: RunContext,
) => Promise<FoundPuppetfile | undefined>;

/** Each resync asks for every environment's Puppetfile, so an unchanged commit costs neither git nor a parse. */
export function createPuppetfileFinder(config: PuppetTarget): PuppetfileFinder {
  const file = config.puppetfile;
  // Branches mostly have the same Puppetfile, so a commit leads to its content's hash, and that to one reading.
  const hashes = new LRUCache<string, string>({ max: 10_000 });
  const readings = new LRUCache<string, Puppetfile>({
    maxSize: 20_000,
    sizeCalculation: (it) => it.modules.length + 1,
  });
  const none = '';

  async function read(environment: Environment, { remote, commit, root, mount }: LayerInfo, context: RunContext) {
    if (remote === undefined || commit === undefined || !isWithin(file, mount)) return undefined;
    const name = segments(file.slice(mount.length)).join('/');
    const path = childPath(root, name);
    const known = hashes.get(`${commit}:${path}`);
    if (known === none) return undefined;
    // What Ruby makes of a file also depends on the files beside it, and on the environment.
    const rubyKey = `${commit}:${path}:${environment.name}:${environment.branch}`;
    const remembered = readings.get(known ?? none) ?? readings.get(rubyKey);
    if (remembered) return remembered;

    const repository = context.repositories.open(remote);
    const bytes = await repository.file(commit, path);
    const hash = bytes === undefined ? none : createHash('sha256').update(bytes).digest('hex');
    hashes.set(`${commit}:${path}`, hash);
    if (bytes === undefined) return undefined;
    try {
      return remember(hash, readings.get(hash) ?? parsePuppetfile(bytes, file));
    } catch (error) {
      if (!config.puppetfile_ruby || bytes.length > mostBytes) throw error;
    }
    const { runPuppetfile } = await import('../puppetfile/ruby.js');
    const tree = followLinks(await repository.tree(commit), root);
    return remember(rubyKey, await runPuppetfile({ bytes, name, tree, environment }, config, context.signal));
  }

  function remember(key: string, reading: Puppetfile): Puppetfile {
    readings.set(key, reading);
    return reading;
  }

  return async (environment, sources, context) => {
    for (const source of sources) {
      const reading = await read(environment, source, context);
      if (reading && source.remote !== undefined) return { ...reading, remote: source.remote };
    }
    return undefined;
  };
}
