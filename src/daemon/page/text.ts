import { hash } from 'node:crypto';
import type { Problem } from '../../system/errors.js';

export function short(commit: string | null | undefined): string {
  return commit?.slice(0, 8) ?? '';
}

/** An element's id. An update keeps the element that has the same, and with it the reader's focus and selection. */
export function idOf(...parts: readonly unknown[]): string {
  return `i${hash('sha1', JSON.stringify(parts)).slice(0, 12)}`;
}

export function linkTo(target: string, environment: string, more: Readonly<Record<string, string>> = {}): string {
  return `?${new URLSearchParams({ target, environment, ...more }).toString()}`;
}

/** A first line, and a box for the rest. A command says what is wrong last, and the built-in checks say it first. */
export function messageView(tone: string, { code, message = '' }: Partial<Problem>, subject = ''): object {
  const [head = '', ...rest] = message.split('\n');
  return {
    tone,
    head: head.startsWith(`${subject}: `) ? head.slice(subject.length + 2) : head,
    rest: rest.join('\n'),
    showsEnd: code !== 'check_failed',
  };
}
