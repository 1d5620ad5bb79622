import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SaltTarget } from '../../../config/sections/salt.js';
import { ifExists, listFolder } from '../../../system/files.js';
import { decodeText } from '../../../system/text.js';
import { ok, some, warn, type Finding } from '../../finding.js';

/** The traps in the top files that are live. */
export function* checkTopFiles(target: SaltTarget): Iterable<Finding> {
  const base = join(target.dir, 'base');
  if (!existsSync(base)) {
    yield ok('Top files are checked once base is live.');
    return;
  }
  const others = listFolder(target.dir).filter((name) => name !== 'base' && !name.startsWith('.'));

  for (const [kind, folders] of [
    ['states', target.states],
    ['pillar', target.pillar],
  ] as const) {
    // With git_pillar, the top file that Salt reads is gitroots' own.
    if (folders.length === 0 || (kind === 'pillar' && target.git_pillar !== undefined)) continue;
    const topsOf = (name: string): string[] =>
      folders.map((folder) => join(target.dir, name, folder, 'top.sls')).filter(existsSync);
    const [top] = topsOf('base');
    if (top === undefined) {
      if (kind === 'states' && target.local_roots !== undefined) continue; // It may lie outside git.
      const effect =
        kind === 'states' ? 'a highstate finds nothing' : 'minions get no pillar from it, and Salt does not say so';
      yield warn(`base has no ${folders.map((folder) => join(folder, 'top.sls')).join(' or ')}, so ${effect}.`);
      continue;
    }
    const sections = sectionsOf(top);
    const foreign = sections.filter((name) => name !== 'base' && !name.includes('{{'));
    if (target.isolate && kind === 'pillar' && foreign.length > 0) {
      yield warn(
        `${top} has sections for ${some(foreign)}, which minions do not get with "isolate". If they need them, set "isolate: false".`,
      );
    }
    const literal = others.filter((name) =>
      topsOf(name)
        .slice(0, 1)
        .some((file) => isOnlyForBase(sectionsOf(file))),
    );
    if (target.isolate && literal.length > 0) {
      yield warn(
        `The ${kind} top file of ${some(literal)} has only a "base:" section, so that branch finds nothing in it. Write "'{{ saltenv }}':".`,
      );
    }
    const leaking = others.filter((name) => topsOf(name).length > 0);
    if (!target.isolate && leaking.length > 0) {
      yield warn(
        `With "isolate: false", the ${kind} top file of ${some(leaking)} applies to every minion, production's too.`,
      );
    }
  }
}

/** A top file is a Jinja template, so it cannot be parsed here; its sections are the keys at the margin. */
function sectionsOf(file: string): string[] {
  const text = ifExists(() => decodeText(readFileSync(file))) ?? '';
  const keys = text.matchAll(/^["']?((?:\{\{.*?}}|\w)[^:\n"']*)["']?\s*:/gm);
  return [...keys].map(([, name = '']) => name.trim()).filter((name) => name !== 'include');
}

function isOnlyForBase(sections: readonly string[]): boolean {
  return sections.length > 0 && sections.every((name) => name === 'base');
}
