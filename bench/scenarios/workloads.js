import { publishModules, realModules } from '../support/modules.js';
import { makeWorkload } from '../support/workload.js';
import { compare } from './compare.js';

export const describe = ({ branches, files }) =>
  `${branches.toLocaleString('en')} branches × ${files.toLocaleString('en')} files`;

export const standard = (context) => compareAt(context, context.sizes.standard);

export const wide = (context) => compareAt(context, context.sizes.wide);

export function branches(context) {
  const names = context.tools.filter((name) => context.allPeers || name === 'gitroots' || name === 'fetch');
  return compareAt(context, context.sizes.branches, { names, byDaemon: true });
}

export async function puppet(context) {
  const size = context.sizes.puppet;
  const modules = realModules().slice(0, size.modules);
  if (modules.length < size.modules) return { absent: 'the Puppet modules are missing; run test/masters/setup' };
  const extra = publishModules(context.root, modules);
  const files = (Object.keys(extra.expected).length + size.files).toLocaleString('en');
  return {
    size: `${size.branches} environments × ${size.modules} modules from git, ${files} files each`,
    cases: await compare(context, makeWorkload(context.root, { ...size, type: 'puppet' }, extra)),
  };
}

async function compareAt(context, size, options) {
  return { size: describe(size), cases: await compare(context, makeWorkload(context.root, size), options) };
}
