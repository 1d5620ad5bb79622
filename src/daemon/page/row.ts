import type { EnvironmentStatus, Status } from '../../engine/status.js';
import { directoryOf } from '../../plan/naming.js';
import { shellWord } from '../../system/shell-quote.js';
import { idOf, linkTo, messageView, short } from './text.js';

export const tones = { failed: 'bad', held: 'warn', pinned: 'note', live: 'good' } as const;

/** Whether this is a branch whose name another branch's environment has. */
export function isTwin(row: EnvironmentStatus, { environments }: Status): boolean {
  const hasName = (other: EnvironmentStatus): boolean =>
    other.generation !== null && other.target === row.target && directoryOf(other.name) === directoryOf(row.name);
  return row.generation === null && environments.some(hasName);
}

/** An environment, for its row in the list and for the top of its own page. */
export function rowView(row: EnvironmentStatus, status: Status): object {
  const { target, name, branch, state, pinned, layers } = row;
  const subject = `${target}/${name}`;
  const showTarget = status.targets.length > 1;
  const held = row.generation === null ? { branch } : undefined;
  return {
    ...row,
    id: idOf(target, name, held),
    href: linkTo(target, name, held),
    tone: tones[state],
    short: short(row.commit),
    alsoPinned: pinned && state !== 'pinned',
    unpinCommand: pinned && `gitroots unpin ${shellWord(name)}${showTarget ? ` --target ${shellWord(target)}` : ''}`,
    showTarget,
    notLive: notLiveOf(row).map((move) => ({ ...move, short: short(move.commit), showName: layers.length !== 1 })),
    notLiveLabel: state === 'failed' ? 'Not live' : 'Waiting',
    link: /^https?:\/\//.test(row.url ?? '') && row.url,
    messages: [
      ...(row.message === undefined ? [] : [messageView(tones[state], row, subject)]),
      ...row.errors.map((error) => messageView('bad', error, subject)),
      ...row.warnings.map((warning) => messageView('warn', warning, subject)),
    ],
  };
}

/** Of an environment that is held before it was ever live, only the commit's id is known. */
export function notLiveOf({ not_live, waiting, commit }: EnvironmentStatus) {
  const known = not_live.length > 0 || waiting === undefined || waiting === commit;
  return known ? not_live : [{ name: '', commit: waiting, subject: '', author: '' }];
}
