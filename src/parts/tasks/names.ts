/** What Puppet allows as the name of a module, a task or a plan. */
export const plainName = /^[a-z][a-z0-9_]*$/;

/** A module's `init` goes by the module's name. */
export function fullName(module: string, name: string): string {
  return name === 'init' ? module : `${module}::${name}`;
}
