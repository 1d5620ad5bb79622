/** A module's `init` goes by the module's name. */
export function fullName(module: string, name: string): string {
  return name === 'init' ? module : `${module}::${name}`;
}
