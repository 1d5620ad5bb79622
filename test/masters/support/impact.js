import { encode } from '@msgpack/msgpack';
import { writeFiles } from '../../support/scratch.js';
import { saltBin } from './salt.js';

/** `gitroots impact --json`: its answer, with `code`, `stdout` and `stderr`. */
export async function runImpact(site, ...args) {
  const result = await site.cli('impact', ...args, '--json');
  if (result.stdout === '') throw new Error(result.stderr);
  return { ...result, ...JSON.parse(result.stdout) };
}

/** By node: a line for each change, or else its status and reason. */
export function byNode({ nodes }) {
  const line = ({ change, resource, parameters = [] }) => [change, resource, ...parameters].join(' ');
  const describe = ({ status, changes, reason }) =>
    status === 'changed' ? changes.map(line) : [status, reason].filter(Boolean).join(': ');
  return Object.fromEntries(nodes.map((node) => [node.name, describe(node)]));
}

/** Writes the config and the grain cache of a Salt master that does not run, and gives a target's keys for it. */
export function idleSaltMaster(root, grainsById) {
  const cached = Object.entries(grainsById).map(([id, grains]) => [`cache/grains/${id}.p`, encode({ id, ...grains })]);
  writeFiles(root, { master: `cachedir: ${root}/cache\n`, 'master.d/other.conf': '', ...Object.fromEntries(cached) });
  return { config_file: `${root}/master.d/roots.conf`, cachedir: `${root}/cache`, python: saltBin('python') };
}
