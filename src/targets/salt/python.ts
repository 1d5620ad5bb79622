import type { SaltTarget } from '../../config/sections/salt.js';
import { findProgram } from '../../system/access.js';
import { interpreterOf } from '../../system/interpreter.js';

/** Salt's own packages bring their own Python. */
const packagedPython = '/opt/saltstack/salt/bin/python3';

/** The path of the interpreter that has Salt, or `undefined` if there is none. It starts no program. */
export function findPython({ python }: Pick<SaltTarget, 'python'> = {}): string | undefined {
  if (python !== undefined) return findProgram(python);
  return interpreterOf('salt-master', /python[\d.]*$/) ?? findProgram(packagedPython);
}
