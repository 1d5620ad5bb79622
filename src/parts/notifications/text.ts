import { redact } from '../../system/secrets.js';

/** Text that may leave this machine: no secret, no control character but line feeds, at most `limit` code units. */
export function shorten(text: string, limit: number): string {
  // Redacted first: a secret that was cut in two would not be recognised.
  const clean = redact(text)
    .replace(/\p{Cc}\[[\d;]*m/gu, '')
    .replace(/[^\P{Cc}\n]/gu, ' ')
    .trim();
  if (clean.length <= limit) return clean;
  // A command's name is at the start of a message, and its complaint mostly at the end.
  const head = Math.floor(limit / 3);
  return `${clean.slice(0, head)}…${clean.slice(head + 1 - limit)}`.replace(/\p{Cs}/gu, '');
}

export function oneLine(text: string, limit: number): string {
  return shorten(redact(text).replace(/\s+/g, ' '), limit);
}
