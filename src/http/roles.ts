import type { Role } from '../config/sections/api.js';
import { HttpError, type Caller } from './route.js';

/** For the role that a route asks for, the roles that may use it. */
const holders: Readonly<Record<Role, readonly Role[]>> = {
  read: ['read', 'sync', 'admin'],
  report: ['report', 'admin'],
  sync: ['sync', 'admin'],
  admin: ['admin'],
};

export function hasRole(caller: Caller, role: Role): boolean {
  return holders[role].includes(caller.role);
}

/** `what` is the route or the parameter that needs the role. */
export function requireRole(caller: Caller, role: Role, what: string): void {
  if (hasRole(caller, role)) return;
  const needed = holders[role].join(' or ');
  throw forbidden(`The token "${caller.name}" has the role ${caller.role}, and ${what} needs ${needed}.`);
}

/** For what concerns the whole master. */
export function requireAllTargets({ name, targets }: Caller, what: string): void {
  if (targets === undefined) return;
  throw forbidden(
    `The token "${name}" is limited to ${targets.join(', ')}, and ${what} needs a token for all targets.`,
  );
}

export function forbidden(message: string): HttpError {
  return new HttpError(403, 'forbidden', message);
}
