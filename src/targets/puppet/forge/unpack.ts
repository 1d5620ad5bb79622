import { createHash } from 'node:crypto';
import { closeSync, createReadStream, openSync, writeFileSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { Failure, errorCode, messageOf } from '../../../system/errors.js';
import { segments } from '../../../plan/paths.js';
import type { Listing, PackedFile } from './pack.js';
import { limited, tooLarge } from './size-limit.js';

const mostEntries = 100_000;
const deepest = 64;

/**
 * Writes the contents of an archive's files one after another into `pack`, and lists them. No path from the archive
 * is ever opened, so it can write nowhere.
 */
export async function unpack(archive: string, pack: string, megabytes: number): Promise<Listing> {
  const files = new Map<string, PackedFile>();
  const [folders, skipped]: [string[], string[]] = [[], []];
  const fd = openSync(pack, 'wx');
  let [size, entries, total] = [0, 0, 0];
  let ended = false;

  function add(entry: ReadEntry): void {
    const path = safePath(entry.path);
    const linked = entry.type === 'Link' ? files.get(safePath(entry.linkpath ?? '')) : undefined;
    if (++entries > mostEntries) throw bad(`it has more than ${mostEntries} entries`);
    if ((total += linked?.size ?? entry.size) > megabytes * 2 ** 20) throw tooLarge(megabytes);
    if (/(^|\/)\.git(\/|$)/i.test(path)) skipped.push(path.replace(/(?<=(^|\/)\.git)\/.*/is, ''));
    else if (entry.type === 'Directory') folders.push(path);
    else if (linked) files.set(path, { ...linked, path });
    else if (/^(Old|Contiguous)?File$/.test(entry.type)) addFile(entry, path);
    else skipped.push(path);
    entry.resume();
  }

  function addFile(entry: ReadEntry, path: string): void {
    const [hash, offset] = [createHash('sha256'), size];
    const executable = ((entry.mode ?? 0) & 0o100) !== 0;
    entry.on('data', (chunk) => {
      hash.update(chunk);
      writeFileSync(fd, chunk);
      size += chunk.length;
    });
    entry.on('end', () => files.set(path, { path, id: hash.digest('hex'), executable, offset, size: entry.size }));
  }

  // With flowing entries the parser works synchronously, so whatever goes wrong in it is thrown by `write` or `end`.
  // The ratio keeps it from unzipping a second layer, which our size limit would not see.
  const parser = new Parser({ strict: true, maxDecompressionRatio: 1, onReadEntry: add }).on(
    'end',
    () => (ended = true),
  );
  try {
    // A fault in either stream ends the loop, so the callback has nothing to add.
    const tar = pipeline(createReadStream(archive), createGunzip(), () => {});
    for await (const chunk of limited(tar, megabytes * 2 ** 20, () => tooLarge(megabytes))) parser.write(chunk);
    parser.end();
    if (!ended) throw bad('it is cut off');
  } catch (error) {
    throw /^(Z|TAR)_/.test(errorCode(error) ?? '') ? bad(messageOf(error)) : error;
  } finally {
    closeSync(fd);
  }
  return belowRoot({ size, files: [...files.values()], folders, skipped: [...new Set(skipped)] });
}

function safePath(path: string): string {
  const names = segments(path);
  if (path.startsWith('/') || names.includes('..')) throw bad(`its path "${path}" leads out of the module`);
  if (names.length > deepest) throw bad(`a path in it is more than ${deepest} folders deep`);
  return names.join('/');
}

/** As for r10k, the module is the folder of the shortest path to a metadata.json. */
function belowRoot({ size, files, folders, skipped }: Listing): Listing {
  const [metadata] = files
    .filter(({ path }) => /(^|\/)metadata\.json$/.test(path))
    .sort((a, b) => a.path.length - b.path.length);
  if (metadata === undefined) throw bad('it has no metadata.json');
  const root = metadata.path.slice(0, -'metadata.json'.length);
  const below = (path: string): string[] => (path.startsWith(root) && path !== root ? [path.slice(root.length)] : []);
  return {
    size,
    files: files.flatMap((file) => below(file.path).map((path) => ({ ...file, path }))),
    folders: folders.flatMap(below),
    skipped: skipped.flatMap(below),
  };
}

function bad(reason: string): Failure {
  return new Failure('forge_archive', `Its archive cannot be used: ${reason}. Choose another version.`);
}
