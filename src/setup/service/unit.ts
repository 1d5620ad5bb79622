import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Config } from '../../config/schema.js';
import { lookUp, serviceUser } from '../../system/accounts.js';
import { makeFolder, readText, writeAtomically } from '../../system/files.js';
import { mustRun } from '../must-run.js';
import { cachesOf } from './hand-over.js';

const shipped = (path: string): string => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const packagedUnit = '/usr/lib/systemd/system/gitroots.service';
const ownUnit = '/etc/systemd/system/gitroots.service';
const dropIn = `${ownUnit}.d/setup.conf`;

/** The command that starts this gitroots, however it was installed. */
export const self = [process.execPath, shipped('bin/gitroots.js')] as const;

export const hasSystemd = (): boolean => existsSync('/run/systemd/system');

/** Makes the user, and puts it in the targets' groups. */
export async function addUser({ targets }: Config): Promise<void> {
  const account = ['--system', '--user-group', '--home-dir', '/var/lib/gitroots', '--shell', '/usr/sbin/nologin'];
  if (!lookUp('passwd', serviceUser)) await mustRun('useradd', ...account, serviceUser);
  for (const { group } of Object.values(targets))
    if (group !== undefined && group !== serviceUser)
      await mustRun('usermod', '--append', '--groups', group, serviceUser);
}

/** The files that systemd and polkit still lack. A package brings all but the one that names this config's folders. */
export async function unitFiles(config: Config): Promise<Map<string, string>> {
  const folders = [config.state_dir];
  for (const target of Object.values(config.targets)) {
    const file = 'config_file' in target ? target.config_file : undefined;
    folders.push(target.dir, ...(file ? [dirname(file)] : []), ...(await cachesOf(target)));
  }
  const lines = [
    '# Written by "gitroots setup", which replaces it. For your own settings, run "systemctl edit gitroots".',
    '[Service]',
    `Environment=${quote(`GITROOTS_CONFIG=${config.file}`)}`,
    ...folders.map((folder) => `ReadWritePaths=${quote(`-${folder}`)}`),
    ...(/"(file:\/\/)?\/(home|root)\//.test(JSON.stringify([config, self])) ? ['ProtectHome=read-only'] : []),
  ];
  const files = new Map([[dropIn, `${lines.join('\n')}\n`]]);
  if (!existsSync(packagedUnit) && !existsSync(ownUnit)) {
    const unit = readFileSync(shipped('systemd/gitroots.service'), 'utf8');
    files.set(
      ownUnit,
      unit.replaceAll('/usr/bin/env gitroots', () => self.map(quote).join(' ')),
    );
    files.set('/etc/polkit-1/rules.d/50-gitroots.rules', readFileSync(shipped('systemd/50-gitroots.rules'), 'utf8'));
  }
  return new Map([...files].filter(([path, text]) => readText(path) !== text));
}

export async function installUnit(files: ReadonlyMap<string, string>): Promise<void> {
  for (const [path, text] of files) {
    makeFolder(dirname(path));
    writeAtomically(path, text);
  }
  if (hasSystemd() && files.size > 0) await mustRun('systemctl', 'daemon-reload');
}

function quote(text: string): string {
  return JSON.stringify(text.replaceAll('%', '%%'));
}
