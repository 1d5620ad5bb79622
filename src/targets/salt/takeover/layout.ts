import { dirname, join } from 'node:path';
import { isWithin } from '../../../plan/paths.js';
import { UsageError } from '../../../system/errors.js';
import type { Answers, Layout } from '../../takeover.js';

const top = '.';
const none = '(none)';
const isPillar = (folder: string): boolean => /pillar/i.test(folder);
const isSample = (folder: string): boolean => /(^|\/)(tests?|examples?|docs?|\.[^/]+)(\/|$)/i.test(folder);
const holds = (folder: string, path: string): boolean => folder === top || isWithin(path, folder);

/** Finds a repository's states and pillar by their top files, and asks where there is a choice. */
export async function findLayout(files: readonly string[], answers: Answers): Promise<Layout> {
  const tops = files.flatMap((file) => (/(^|\/)top\.sls$/.test(file) && !isSample(dirname(file)) ? dirname(file) : []));
  const states = given(answers.states, '--states', files) ?? (await findStates(tops, files, answers));
  const others = tops.filter((folder) => !states.includes(folder));
  const chosen = given(answers.pillar, '--pillar', files) ?? (await findPillar(others, answers));
  const pillar = [...new Set([...chosen, ...chosen.flatMap((folder) => sharedWith(folder, tops, files))])];

  const served = pillar.find((folder) => states.some((root) => holds(root, folder)));
  if (served !== undefined && answers.pillar === undefined) {
    throw new UsageError(
      'layout_unclear',
      `${served} lies inside the states, so every minion could download all pillar. Move the states to a folder of ` +
        `their own, or accept that with "--pillar ${served}".`,
    );
  }
  const summary = `states from ${states.join(', ')}, and ${pillar.length > 0 ? `pillar from ${pillar.join(', ')}` : 'NO PILLAR'}`;
  // An environment's own top cannot be a root, so such a repository goes one folder down.
  const mount = [...states, ...pillar].includes(top) ? 'states' : undefined;
  const place = (folder: string): string => join(mount ?? '', folder);
  return { target: { states: states.map(place), pillar: pillar.map(place) }, source: { mount }, summary };
}

async function findStates(tops: readonly string[], files: readonly string[], answers: Answers): Promise<string[]> {
  const candidates = tops.filter((folder) => !isPillar(folder));
  const usual = ['states', 'salt'].filter((folder) => files.some((file) => holds(folder, file)));
  const [first, ...more] = candidates.length > 0 ? candidates : usual;
  if (first === undefined)
    throw new UsageError('layout_unclear', 'The default branch has no top.sls for states. Name them with --states.');
  return [
    more.length === 0 ? first : await answers.choose('Which folder holds the states?', [first, ...more], '--states'),
  ];
}

async function findPillar(tops: readonly string[], answers: Answers): Promise<string[]> {
  const named = tops.filter(isPillar);
  const choices = named.length > 0 ? named : [...tops, none];
  const [first = none] = choices;
  const chosen =
    choices.length === 1
      ? first
      : await answers.choose("Which folder holds this master's pillar?", choices, '--pillar');
  return chosen === none ? [] : [chosen];
}

/** Beside pillar/dev and pillar/prod, a folder with no top file holds what they share. */
function sharedWith(chosen: string, tops: readonly string[], files: readonly string[]): string[] {
  const parent = dirname(chosen);
  if (!isPillar(parent) || tops.includes(parent)) return [];
  const beside = files.flatMap((file) => {
    const [name = '', ...below] = file.slice(parent.length + 1).split('/');
    return holds(parent, file) && below.length > 0 && file.endsWith('.sls') ? join(parent, name) : [];
  });
  return [...new Set(beside)].filter((folder) => !tops.some((other) => holds(folder, other)));
}

function given(typed: readonly string[] | undefined, flag: string, files: readonly string[]): string[] | undefined {
  const folders = typed?.filter((folder) => folder !== '').map((folder) => join(top, folder, top).replace(/\/$/, ''));
  const missing = folders?.find((folder) => !files.some((file) => holds(folder, file)));
  if (missing !== undefined) throw new UsageError('bad_usage', `${flag}: the default branch has no folder ${missing}.`);
  return folders;
}
