import { isDeepStrictEqual } from 'node:util';
import { isMap, isNode, isScalar, parse, parseDocument, stringify } from 'yaml';
import { Failure } from '../../../system/errors.js';
import { readTypedFile } from '../../../system/text.js';
import type { Edit } from '../../takeover.js';
import { gitPillarEntries, type Replaced } from '../import/advice.js';
import { backendsOf } from '../import/local-roots.js';
import { isSettings, type MasterFile } from '../import/master-config.js';

const yaml11 = { version: '1.1', logLevel: 'silent', uniqueKeys: false } as const;

/** Takes gitfs and git_pillar out of one file of the master's. Their lines become comments, and all others stay. */
export function leaveGit({ path, settings }: MasterFile, replaced: Replaced): Edit[] {
  const changes = new Map<string, unknown>();
  for (const key of Object.keys(settings)) {
    if (replaced.gitfs && /^(gitfs_|file_roots$)/.test(key)) changes.set(key, undefined);
    if (replaced.gitPillar && /^(git_pillar_|pillar_roots$)/.test(key)) changes.set(key, undefined);
  }
  if (replaced.gitfs && backendsOf(settings).includes('gitfs'))
    changes.set('fileserver_backend', [
      ...new Set(backendsOf(settings).map((name) => (name === 'gitfs' ? 'roots' : name))),
    ]);
  if (replaced.gitPillar && gitPillarEntries(settings).length > 0) {
    const others = [settings.ext_pillar].flat().filter((entry) => !(isSettings(entry) && 'git' in entry));
    changes.set('ext_pillar', others.length > 0 ? others : undefined);
  }
  if (changes.size === 0) return [];
  const keys = [...changes.keys()].join(', ');
  const old = readTypedFile(path);
  const text = change(old, changes);
  if (!meansOnly(old, text, changes)) {
    const advice = 'Write each setting on lines of its own and without anchors, then run setup again.';
    throw new Failure('master_config_unclear', `Cannot safely change ${keys} in ${path}. ${advice}`);
  }
  return [{ path, text, summary: `take git out: change or comment out ${keys}` }];
}

function change(old: string, changes: ReadonlyMap<string, unknown>): string {
  const { contents } = parseDocument(old, yaml11);
  let text = old;
  for (const { key, value } of isMap(contents) ? contents.items.toReversed() : []) {
    if (!isScalar(key) || !changes.has(String(key.value))) continue;
    const start = old.lastIndexOf('\n', key.range[0]) + 1;
    const lineEnd = old.indexOf('\n', (isNode(value) ? value : key).range[1] - 1);
    const end = lineEnd < 0 ? old.length : lineEnd + 1;
    const lines = old.slice(start, end).trimEnd().split('\n');
    const next = changes.get(String(key.value));
    const added = next === undefined ? '' : stringify({ [String(key.value)]: next }, yaml11);
    text = `${text.slice(0, start)}${lines.map((line) => `#gitroots# ${line}\n`).join('')}${added}${text.slice(end)}`;
  }
  return text;
}

function meansOnly(old: string, text: string, changes: ReadonlyMap<string, unknown>): boolean {
  const wanted = Object.entries({ ...(parse(old, yaml11) as object), ...Object.fromEntries(changes) });
  try {
    const document = parseDocument(text, yaml11);
    const expected = Object.fromEntries(wanted.filter(([, value]) => value !== undefined));
    return document.errors.length === 0 && isDeepStrictEqual(document.toJS() ?? {}, expected);
  } catch {
    return false; // An alias has lost its anchor.
  }
}
