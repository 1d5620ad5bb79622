import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../system/errors.js';
import { listFolder, removeTree } from '../system/files.js';
import { runGit } from './command.js';
import { tidyLfs } from './lfs-tidy.js';
import { inMirror, mirrorOptions } from './local.js';
import { Mirror, mirrorFolder, mirrorsFolder } from './mirror.js';
import { SshConnections } from './ssh-connections.js';

const unusedMs = 7 * 86_400_000;
const mostLooseObjects = 1000;
const mostPacks = 20;

/** All mirrors of one `state_dir`. Targets that share a remote share its mirror. */
export class Mirrors {
  /** To their remotes. */
  readonly connections = new SshConnections();
  private readonly open = new Map<string, Mirror>();

  constructor(readonly stateDir: string) {}

  of(url: string): Mirror {
    return this.at(mirrorFolder(this.stateDir, url));
  }

  /** Packs mirrors, drops their old LFS objects, and removes those long unused. `retained` has the commits to keep, by remote. */
  async tidy(retained: ReadonlyMap<string, ReadonlySet<string>>, signal: AbortSignal): Promise<void> {
    const inUse = new Map([...retained].map(([url, commits]) => [mirrorFolder(this.stateDir, url), commits]));
    for (const name of listFolder(mirrorsFolder(this.stateDir))) {
      signal.throwIfAborted();
      const mirror = this.at(join(mirrorsFolder(this.stateDir), name));
      const commits = inUse.get(mirror.folder);
      if (commits === undefined && Date.now() - statSync(mirror.folder).mtimeMs > unusedMs) {
        await mirror.locked(() => removeTree(mirror.folder), signal);
        mirror.objects.close();
      } else if (mirror.exists()) {
        await pack(mirror, commits ?? [], signal);
        await tidyLfs(mirror, commits ?? [], signal);
      }
    }
  }

  close(): void {
    this.connections.close();
    for (const mirror of this.open.values()) mirror.close();
  }

  private at(folder: string): Mirror {
    let mirror = this.open.get(folder);
    if (mirror === undefined) this.open.set(folder, (mirror = new Mirror(folder)));
    return mirror;
  }
}

/** Git lets a fetch run beside this, so it takes no lock and delays no push. */
async function pack({ gitDir, objects }: Mirror, commits: Iterable<string>, signal: AbortSignal): Promise<void> {
  const counts = await inMirror(gitDir, ['count-objects', '-v']);
  const count = (name: string): number => Number(new RegExp(`^${name}: (\\d+)`, 'm').exec(counts)?.[1]);
  if (count('count') <= mostLooseObjects && count('packs') <= mostPacks && count('garbage') === 0) return;

  const git = async (args: string[], input = ''): Promise<string> => {
    const result = await runGit([...mirrorOptions, ...args], { gitDir, input, signal, timeout: 3600 });
    if (!result.ok) throw new Failure('pack_failed', `Packing ${gitDir}: git ${result.ending}: ${result.stderr}`);
    return result.stdout;
  };
  // Commits that were force-pushed away get refs while git collects. They go again, as each ref slows every fetch.
  let creations = '';
  for (const commit of commits)
    if (await objects.read(commit)) creations += `update refs/retained/${commit} ${commit}\n`;
  await git(['update-ref', '--stdin'], creations);
  await git(['gc', '--quiet', '--prune=1.day.ago']);
  await git(['update-ref', '--stdin'], await git(['for-each-ref', '--format=delete %(refname)', 'refs/retained']));
}
