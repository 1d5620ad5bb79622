import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { CommandResult } from '../system/command.js';
import { removeTree } from '../system/files.js';
import { newId } from '../system/ids.js';
import type { Access } from './access.js';
import { parseAddress } from '../plan/address.js';
import { runGit } from './command.js';
import type { Pointer } from './lfs-pointers.js';

interface LfsFetch {
  readonly access: Access;
  /** Whether its URL is that of the LFS server itself. Otherwise git-lfs works that out from the remote's. */
  readonly isEndpoint: boolean;
  /** The mirror that keeps the objects. */
  readonly gitDir: string;
  readonly timeout: number;
  readonly signal?: AbortSignal;
}

/**
 * git-lfs fetches by commit, and obeys the `.lfsconfig` that it finds. So it runs in a repository made for the
 * occasion, whose only commit holds the wanted pointers and nothing that a pusher wrote.
 */
export async function runLfsFetch(objects: readonly Pointer[], fetch: LfsFetch): Promise<CommandResult> {
  const { access, timeout, signal } = fetch;
  const storage = join(fetch.gitDir, 'lfs');
  // Entered, not named with --git-dir: that would carry over to a local remote, as would a -c for the storage.
  const cwd = join(storage, `request-${newId()}`);
  const url = access.url.startsWith('/') ? pathToFileURL(access.url).href : access.url;
  const settings = [
    `remote.origin.url=${url}`,
    'lfs.transfer.maxretries=2',
    ...(fetch.isEndpoint ? [`lfs.url=${url}`] : []),
  ];
  const preparations = [
    () => runGit(['init', '--quiet', '--template=', '--initial-branch=wanted', cwd], { timeout }),
    () => runGit(['config', 'lfs.storage', storage], { cwd, timeout }),
    () => runGit(['fast-import', '--quiet'], { cwd, timeout, input: commitOf(objects) }),
  ];
  try {
    for (const prepare of preparations) {
      const result = await prepare();
      if (!result.ok) return result;
    }
    // git-lfs cannot enter a local bare repository under safe.bareRepository=explicit, but it reads from an alternate.
    if (url.startsWith('file:///'))
      writeFileSync(join(cwd, '.git/objects/info/alternates'), join(fileURLToPath(url), 'objects'));
    const args = [
      ...settings.flatMap((setting) => ['-c', setting]),
      'lfs',
      'fetch',
      '--include=',
      '--exclude=',
      'origin',
      'wanted',
    ];
    return await runGit(args, { cwd, timeout, signal, access, env: overHttps(access) });
  } finally {
    await removeTree(cwd);
  }
}

function commitOf(objects: readonly Pointer[]): string {
  const files = objects.map(({ oid, size }) => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`;
    return `M 100644 inline ${oid}\ndata ${pointer.length}\n${pointer}\n`;
  });
  return `commit refs/heads/wanted\ncommitter gitroots <> 0 +0000\ndata 0\n${files.join('')}`;
}

/** An SSH remote only hands out a ticket. The files come over HTTPS, which may need that host's CA or proxy. */
function overHttps(access: Access): Access['env'] {
  const address = parseAddress(access.url);
  if (address?.scheme !== 'ssh') return {};
  return { ...access.onward(`https://${address.host}/${address.path.replace(/^\//, '')}`).env, ...access.env };
}
