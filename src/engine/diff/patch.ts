import { isUtf8 } from 'node:buffer';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { Content } from '../../plan/manifest.js';

/** One side of a changed path. */
export interface Leaf {
  readonly type: 'file' | 'executable' | 'symlink';
  read(): Content | Promise<Content>;
}

const mostBytes = 1024 * 1024;
/** The time that a diff takes grows with the square of this. */
const mostEdits = 5000;

/** A unified diff, or a line that says why there is none. */
export async function patchOf(path: string, before: Leaf | undefined, after: Leaf | undefined): Promise<string> {
  const type = before && after && before.type !== after.type ? `${path}: ${before.type} → ${after.type}\n` : '';
  const [old, now] = [await textOf(before), await textOf(after)];
  if (old === undefined || now === undefined)
    return `${type}${path} is binary or over 1 MB, so its text is not shown.\n`;
  if (old === now && type !== '') return type;
  const names = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null'] as const;
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY, maxEditLength: mostEdits };
  const patch = createTwoFilesPatch(...names, old, now, undefined, undefined, options);
  return type + (patch ?? `${path} differs in over ${mostEdits} lines, so its text is not shown.\n`);
}

async function textOf(leaf: Leaf | undefined): Promise<string | undefined> {
  const content = (await leaf?.read()) ?? new Uint8Array();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of content instanceof Uint8Array ? [content] : content) {
    if ((size += chunk.length) > mostBytes) return undefined;
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}
