import { z } from 'zod';
import { duration } from '../../config/fields.js';
import { UsageError } from '../../system/errors.js';

const dateAndTime = z.iso.datetime({ local: true, offset: true });

/** When a freeze ends: after a duration, at the start of a date, or at a time. Without a zone, it is this machine's. */
export function parseUntil(typed: string, now = new Date()): string {
  const end = read(typed.trim(), now);
  if (!(end.getFullYear() <= 9999)) {
    const forms =
      'a duration (2h, 3d), a time (17:00), a date (2030-01-06) or both (2030-01-06 09:00, 2030-01-06T08:00Z)';
    throw new UsageError('bad_until', `"${typed}" is no end of a freeze. Give ${forms}.`);
  }
  if (end <= now) throw new UsageError('bad_until', `"${typed}" has passed: it is ${end.toISOString()}.`);
  return end.toISOString();
}

function read(text: string, now: Date): Date {
  // A bare number could be meant as an hour or a year.
  const seconds = /[a-z]$/.test(text) ? duration.safeParse(text).data : undefined;
  if (seconds !== undefined) return new Date(now.getTime() + seconds * 1000);

  const [, hour, minute, second = 0] = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/.exec(text) ?? [];
  if (hour !== undefined) {
    const on = (day: number): Date => new Date(now.getFullYear(), now.getMonth(), day, +hour, Number(minute), +second);
    return on(now.getDate()) > now ? on(now.getDate()) : on(now.getDate() + 1);
  }
  const iso = text
    .replace(/^[\d-]{10}$/, '$&T00:00')
    .replace(/ +/, 'T')
    .replace(/(?<=T\d\d:\d\d)(?!:)/, ':00');
  return new Date(dateAndTime.safeParse(iso).data ?? NaN);
}
