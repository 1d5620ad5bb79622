import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { LineCounter, parseDocument, visit } from 'yaml';
import { syntaxAdvice } from '../../../config/parse.js';
import { UsageError, errorCode, messageOf } from '../../../system/errors.js';
import { readTypedFile } from '../../../system/text.js';

export type Settings = Readonly<Record<string, unknown>>;

export interface MasterFile {
  readonly path: string;
  /** Empty if it has an `error`: Salt logs such a file and goes on without it. */
  readonly settings: Settings;
  /** Names the file, and quotes nothing from it. */
  readonly error?: string;
}

export interface MasterConfig {
  /** In the order that Salt reads them, the main file first. */
  readonly files: readonly MasterFile[];
  /** What the master ends up with, before its defaults. */
  readonly settings: Settings;
}

/** Reads a Salt master's config as Salt does. Throws a `UsageError` if the main file or a folder cannot be read. */
export function readMasterConfig(file: string): MasterConfig {
  const path = resolve(file);
  const main = parse(path, readTypedFile(path, "Name the master's main config file, such as /etc/salt/master."));
  const files = [main];

  // Within one include, files merge and their lists add up. A later include replaces whole settings.
  const include = (patterns: unknown, from: readonly string[]): Settings => {
    let merged: Settings = {};
    for (const pattern of [patterns ?? []].flat().filter((item) => typeof item === 'string')) {
      if (pattern === '') continue;
      for (const match of expand(resolve(dirname(from[0] ?? path), pattern.replace(/^~(?=\/)/, homedir())))) {
        if (from.includes(match)) continue;
        const included = read(match);
        files.push(included);
        merged = merge(merged, { ...included.settings, ...include(included.settings.include, [match, ...from]) });
      }
    }
    return merged;
  };
  const settings = {
    ...main.settings,
    ...include(main.settings.default_include ?? 'master.d/*.conf', [path]),
    ...include(main.settings.include, [path]),
  };
  return { files, settings };
}

export function isSettings(value: unknown): value is Settings {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function read(path: string): MasterFile {
  try {
    return parse(path, readTypedFile(path));
  } catch (error) {
    return { path, settings: {}, error: messageOf(error) };
  }
}

function parse(path: string, text: string): MasterFile {
  const lines = new LineCounter();
  const document = parseDocument(text, { version: '1.1', lineCounter: lines, prettyErrors: false, logLevel: 'error' });
  const broken = (where: string, reason: string): MasterFile => ({ path, settings: {}, error: `${where}: ${reason}.` });
  const [mistake] = document.errors;
  if (mistake) {
    const [at] = mistake.pos;
    return broken(
      `${path}:${lines.linePos(at).line}`,
      syntaxAdvice(mistake.message, text.slice(at)).replace(/\.$/, ''),
    );
  }
  visit(document, {
    Scalar(_, node) {
      // A branch such as 1.10, 2024-01-01 or y stays as it was typed.
      const { value, source = '' } = node;
      const altered = typeof value === 'number' ? String(value) !== source : value instanceof Date;
      if (altered || /^[yn]$/i.test(source)) node.value = source;
    },
  });
  let settings: unknown;
  try {
    settings = document.toJS() ?? {};
  } catch {
    return broken(path, 'not valid YAML (an alias without its anchor: quote a value that starts with *)');
  }
  return isSettings(settings) ? { path, settings } : broken(path, 'not a map of settings');
}

function merge(first: Settings, second: Settings): Settings {
  const added = Object.entries(second).map(([key, value]): [string, unknown] => {
    const before = Object.hasOwn(first, key) ? first[key] : undefined;
    if (isSettings(before) && isSettings(value)) return [key, merge(before, value)];
    if (!Array.isArray(before) || !Array.isArray(value)) return [key, value];
    const known = new Set(before.map((item) => JSON.stringify(item)));
    return [key, [before, value.filter((item) => !known.has(JSON.stringify(item)))].flat()];
  });
  return { ...first, ...Object.fromEntries(added) };
}

/** Python's `glob`: no `**`, no braces, and no hidden files. */
function expand(pattern: string): string[] {
  let paths = ['/'];
  for (const part of pattern.split('/')) {
    const matches = /[*?[]/.test(part) && picomatch(part, { nobrace: true, noext: true, posix: true });
    paths = paths.flatMap((parent) =>
      (matches ? names(parent).filter((name) => matches(name)) : [part]).map((name) => join(parent, name)),
    );
  }
  return paths.filter((path) => existsSync(path)).sort();
}

function names(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return [];
    throw new UsageError('file_unreadable', `Cannot list ${folder} (${messageOf(error)}).`);
  }
}
