import type { Problem } from '../../system/errors.js';
import { some } from '../../targets/finding.js';
import type { Fault } from './judge.js';

const mostDescribed = 200;

/** The first line has only files and lines. Each further line has the parser's words for one file. */
export function describeFaults(faults: readonly Fault[]): string {
  const count = faults.length === 1 ? '1 file does' : `${faults.length} files do`;
  const details = faults.slice(0, mostDescribed).map((fault) => `  ${placeOf(fault)}: ${plain(fault.message)}`);
  return [`${count} not parse: ${some(faults.map(placeOf))}`, ...details].join('\n');
}

/** What may leave this machine of a message. Parsers quote the file, which may hold secrets. */
export function withoutQuotes({ code, message = '' }: Partial<Problem>): string {
  return code === 'check_failed' ? message.replace(/\n.*/s, '') : message;
}

function placeOf({ path, line }: Fault): string {
  return line === undefined ? plain(path) : `${plain(path)}:${line}`;
}

/** A branch's text must not break a line, or steer a terminal. */
function plain(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
}
