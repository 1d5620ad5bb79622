import { UsageError } from '../../../system/errors.js';
import { matchesAny } from '../../../plan/patterns.js';

/** What Bolt calls a target. In gitroots that word is taken. */
export interface Machine {
  /** As it was given. */
  readonly name: string;
  readonly user?: string;
  readonly host: string;
  readonly port?: string;
}

// ssh hands the host and the user to a shell wherever its config has a ProxyCommand or a Match exec.
const address = /^(?:ssh:\/\/)?(?:(\w[\w.-]*)@)?(?:(\w[\w.-]*)|\[([\da-fA-F:.]+)\])(?::([1-9]\d{0,4}))?$/;

export function parseMachines(names: readonly string[]): Machine[] {
  const unique = new Set(names.flatMap((list) => list.split(',').map((name) => name.trim())).filter(Boolean));
  if (unique.size === 0) throw new UsageError('invalid_target', 'Name at least one target.');
  return [...unique].map((name) => {
    const [, user, hostname, ipv6, port] = address.exec(name) ?? [];
    const host = hostname ?? ipv6;
    if (host !== undefined && Number(port ?? 22) <= 65535) return { name, user, host, port };
    const shown = JSON.stringify(name.replace(/:[^:@/]*@/, ':***@'));
    throw new UsageError('invalid_target', `The target ${shown} must be [user@]host[:port], with IPv6 in brackets.`);
  });
}

/** A pattern allows a user or a port only if it has one itself: `web*` must not let `web@elsewhere` in. */
export function isAllowed({ name, user, port }: Machine, patterns: readonly string[]): boolean {
  const fitting = patterns.filter(
    (pattern) => (user === undefined || pattern.includes('@')) && (port === undefined || /(?<!\(\?):/.test(pattern)),
  );
  return matchesAny(fitting, name.replace(/^ssh:\/\//, ''));
}
