import type { Role } from '../config/sections/api.js';
import { HttpError, type Caller, type TokenRoute } from './route.js';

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

/** Refuses a caller whose role or targets do not cover a route, or the `target` that the request names. */
export function admit(caller: Caller, route: TokenRoute, target: unknown): void {
  requireRole(caller, route.role, 'this route');
  if (caller.targets === undefined) return;
  const limit = `The token "${caller.name}" is limited to ${caller.targets.join(', ')}`;
  if (!route.keepsToTargets) throw forbidden(`${limit}, and this route needs a token for all targets.`);
  if (typeof target === 'string' && !caller.targets.includes(target)) throw forbidden(`${limit}.`);
}

function forbidden(message: string): HttpError {
  return new HttpError(403, 'forbidden', message);
}
