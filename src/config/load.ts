import { dirname, resolve } from 'node:path';
import { readTypedFile } from '../system/text.js';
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
