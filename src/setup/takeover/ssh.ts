import { existsSync, readFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { credentialsFor, having } from '../../git/credentials.js';
import { parseAddress, type Address } from '../../plan/address.js';
import { runCommand } from '../../system/command.js';
import { Failure, messageOf } from '../../system/errors.js';
import { readText } from '../../system/files.js';
import { mustRun } from '../must-run.js';
import type { Sketch } from './sketch.js';

export const deployKey = 'deploy_key';

export interface SshAccess {
  /** For the plan. */
  readonly steps: readonly string[];
  /** Whether no git server can know the key yet. */
  readonly needsNewKey: boolean;
}

/** The service user has none of root's SSH set-up, so the config gets a key and host keys of its own. */
export async function addSshAccess(sketch: Sketch): Promise<SshAccess> {
  const { credentials, targets } = sketch.config;
  const beside = (name: string): string => join(dirname(sketch.file), name);
  const steps: string[] = [];

  // ssh refuses a key that others may read, so sharing one with the service user would lock the old tool out.
  const keys = [...new Set(credentials.flatMap(({ ssh_key }) => ssh_key ?? []))];
  for (const [at, { ssh_key: key }] of credentials.entries()) {
    if (key === undefined) continue;
    const name = `imported_key_${keys.indexOf(key) + 1}`;
    if (!sketch.secrets.has(name)) steps.push(`Copy the SSH key ${key} to ${beside(name)}.`);
    sketch.secrets.set(name, readKey(key));
    sketch.set(['credentials', at], { ssh_key: name });
  }

  const addresses = Object.values(targets)
    .flatMap(({ sources }) => sources.flatMap(({ remote }) => parseAddress(remote) ?? []))
    .filter(({ scheme }) => scheme === 'ssh');
  if (addresses.length === 0) return { steps, needsNewKey: false };
  const lacksKey = addresses.some((address) => !having(credentialsFor({ credentials }, address), 'ssh_key'));
  const needsNewKey = lacksKey && !existsSync(beside(deployKey));
  if (lacksKey && !needsNewKey) sketch.secrets.set(deployKey, readKey(beside(deployKey)));
  if (!existsSync(beside('known_hosts'))) steps.push(...(await trustHosts(addresses, sketch)));
  else sketch.secrets.set('known_hosts', '');

  const general = credentials.findIndex(({ url }) => url === 'ssh://');
  const at = general < 0 ? credentials.length : general;
  if (credentials.length === 0) sketch.set([], { credentials: [] });
  sketch.set(['credentials', at], {
    url: 'ssh://',
    known_hosts: 'known_hosts',
    ...(lacksKey && { ssh_key: deployKey }),
  });
  return { steps, needsNewKey };
}

/** Gives the public half. */
export async function makeDeployKey(file: string): Promise<string> {
  await mustRun('ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-C', `gitroots@${hostname()}`, '-f', file);
  return readFileSync(`${file}.pub`, 'utf8').trim();
}

/** Takes the hosts that root trusts, and asks any other for its keys. */
async function trustHosts(addresses: readonly Address[], sketch: Sketch): Promise<string[]> {
  const files = [join(homedir(), '.ssh/known_hosts'), '/etc/ssh/ssh_known_hosts'].filter(existsSync);
  const texts = files.map((file) => readText(file) ?? '');
  const steps = files.map((file) => `Trust the SSH hosts in ${file}.`);
  const hosts = new Map(addresses.map(({ host, port }) => [port ? `[${host}]:${port}` : host, { host, port }]));
  for (const [name, { host, port }] of hosts) {
    const lookUps = files.map((file) => runCommand(['ssh-keygen', '-F', name, '-f', file], { timeout: 60 }));
    if ((await Promise.all(lookUps)).some(({ ok }) => ok)) continue;
    const scan = ['ssh-keyscan', '-T', '30', '-p', port || '22', '--', host.replace(/^\[|]$/g, '')];
    const { stdout: keys } = await runCommand(scan, { timeout: 120 });
    if (keys === '')
      throw new Failure(
        'host_unreachable',
        `${name} does not answer to SSH. Check the remote's URL, and the firewall.`,
      );
    const { stdout } = await runCommand(['ssh-keygen', '-lf', '-'], { timeout: 60, input: keys });
    steps.push(`Trust these keys of ${name}. Compare them with those that it publishes:\n${stdout.trim()}`);
    texts.push(keys);
  }
  sketch.secrets.set('known_hosts', texts.join('\n'));
  return steps;
}

function readKey(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new Failure('file_unreadable', `Cannot read the SSH key ${file} (${messageOf(error)}).`);
  }
}
