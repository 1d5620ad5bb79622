import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { UsageError, errorCode, messageOf } from '../system/errors.js';
import { withBaseFolder } from './fields.js';
import { parseYaml } from './parse.js';
import { configSchema, type Config } from './schema.js';

export function loadConfig(file: string): Config {
  return parseConfig(readTypedFile(file, 'Name one with --config, or write one with "gitroots init".'), file);
}

/** `file` is where the text is, or would be: messages name it, and relative paths start at its folder. */
export function parseConfig(text: string, file: string): Config {
  const path = resolve(file);
  const keys = withBaseFolder(dirname(path), () => parseYaml(configSchema, text, path));
  return { ...keys, file: path };
}

/** A text file as an editor saved it: UTF-8, or UTF-16 with its mark. */
export function readTypedFile(file: string, ifMissing = 'Check the path.'): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') throw new UsageError('file_missing', `There is no file ${file}. ${ifMissing}`);
    throw new UsageError('file_unreadable', `Cannot read ${file} (${messageOf(error)}).`);
  }
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError('file_encoding', `${file} is not UTF-8 text. Save it as UTF-8.`);
  }
}
