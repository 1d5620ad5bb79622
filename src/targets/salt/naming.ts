import type { Problem } from '../../system/errors.js';
import type { Naming } from '../../plan/naming.js';

export function saltNaming(slashes: boolean): Naming {
  return {
    base: 'base',
    merges: true,
    protected: ['base'],
    name: (branch) => (slashes ? branch : branch.replaceAll('/', '_')),
    refuse: (name) => (name === '__env__' ? 'Salt reads __env__ as "every environment"' : undefined),
  };
}

const number = /^[-+]?(?:0x[\da-f]+|0b[01]+|\d+|\d[\d_]*\.\d*(?:e[-+]\d+)?|\.inf)$/i;
const word = /^(?:null|Null|NULL|None|true|True|TRUE|false|False|FALSE|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$/;
const syntax = /^(?:\{.*\}|'.*'|".*"|&[\w-]+)$/;

/** Salt's command line parses `saltenv=…` as YAML: `1.10` becomes 1.1, and `null` runs base. */
export function misreadName(name: string): Problem | undefined {
  if (![number, word, syntax].some((pattern) => pattern.test(name))) return undefined;
  const message =
    `Salt's command line does not read saltenv=${name} as text, and may run another environment. ` +
    `Give it quotes that reach Salt, as in saltenv='"1.10"', or rename the branch.`;
  return { code: 'name_misread', message, environment: name };
}
