import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { UsageError, errorCode, messageOf } from './errors.js';

const comment = /((^|\s)#|\{\{!).*/s;

/** Text as an editor saved it: UTF-8, or UTF-16 with its mark, and any line ends. Other bytes become U+FFFD. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replace(/\r+\n?/g, (end) => '\n'.repeat(end.endsWith('\n') ? 1 : end.length));
}

/** The reader of every file that people type. Its errors give a reason, but do not name the file. */
export function readTyped(file: string): string {
  const text = decodeText(readFileSync(file));
  // Only a comment may hold bytes that are not text.
  const isGarbled = (line: string): boolean => line.includes('\0') || line.replace(comment, '').includes('\ufffd');
  const line = text.split('\n').findIndex(isGarbled) + 1;
  if (line > 0) throw new UsageError('file_encoding', `line ${line} is not UTF-8 text: save the file as UTF-8`);
  return text;
}

/** The same, with errors that are ready to show. */
export function readTypedFile(file: string, ifMissing = 'Check the path.'): string {
  try {
    return readTyped(file);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') throw new UsageError('file_missing', `There is no file ${file}. ${ifMissing}`);
    const code = error instanceof UsageError ? error.code : 'file_unreadable';
    throw new UsageError(code, `Cannot read ${file} (${messageOf(error)}).`);
  }
}
