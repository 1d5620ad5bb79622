import type { Naming } from '../../plan/naming.js';

export const naming: Naming = {
  merges: false,
  protected: ['production'],
  name: (branch) => branch.replace(/[^A-Za-z0-9_]/gu, '_'),
  refuse(name) {
    // Puppet's settings turn such a name into a number or a boolean, and then find no environment.
    if (/^\d+$/.test(name)) return 'Puppet cannot compile an environment whose name is all digits';
    if (/^(true|false)$/i.test(name)) return `Puppet cannot compile an environment named "${name}"`;
    return undefined;
  },
};
