import { existsSync, lstatSync, mkdirSync, renameSync, rmSync, rmdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ifExists, listFolder, readText, writeNew } from '../../../system/files.js';
import { entryInside, resolveInside } from './inside.js';

const cloudFacts = ['EC2', 'ec2_metadata', 'ec2_userdata', 'gce', 'az_metadata', 'cloud'];

export const policyFile = '/usr/sbin/policy-rc.d';

/**
 * Puts in what a build needs and a booted node must not have. The function that it returns takes them out again, but
 * for those that the code has changed: then they are the image's own.
 */
export function lendFiles(root: string, agent: 'puppet' | 'salt'): () => void {
  const loans = [lend(root, policyFile, '#!/bin/sh\nexit 101\n', 0o755)];
  const resolver = readText('/etc/resolv.conf');
  // The comment keeps it from being just what the code would write, and then being taken out.
  if (resolver !== undefined) loans.push(lend(root, '/etc/resolv.conf', `# For the build only.\n${resolver}`, 0o644));
  // The cloud metadata that Facter can reach is this machine's, and not that of the nodes.
  for (const path of agent === 'puppet' ? ['/etc/facter/facter.conf', '/etc/puppetlabs/facter/facter.conf'] : []) {
    const own = existsSync(resolveInside(root, path)) ? `include file("${aside(path)}")\n` : '';
    loans.push(lend(root, path, `${own}facts.blocklist = \${?facts.blocklist} ${JSON.stringify(cloudFacts)}\n`, 0o644));
  }
  return () => loans.toReversed().forEach((takeBack) => takeBack());
}

/** Paths are resolved anew each time, since the code may have put a link where a folder was. */
function lend(root: string, path: string, content: string, mode: number): () => void {
  const made: string[] = [];
  for (let folder = dirname(path); !existsSync(resolveInside(root, folder)); folder = dirname(folder))
    made.push(folder);
  mkdirSync(resolveInside(root, dirname(path)), { recursive: true });
  const before = entryInside(root, path);
  ifExists(() => renameSync(before, aside(before)));
  writeNew(before, content, { mode });

  return () => {
    const file = entryInside(root, path);
    if (ifExists(() => lstatSync(file))?.isFile() && readText(file) === content) {
      rmSync(file);
      ifExists(() => renameSync(aside(file), file));
    }
    rmSync(aside(file), { force: true });
    for (const name of made) {
      const folder = entryInside(root, name);
      if (ifExists(() => lstatSync(folder))?.isDirectory() && listFolder(folder).length === 0) rmdirSync(folder);
    }
  };
}

/** Where the image's own file waits. It keeps its ending: Facter silently skips an include that is not `.conf`. */
function aside(path: string): string {
  return join(dirname(path), `.gitroots-own.${basename(path)}`);
}
