import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { usesImpact } from '../../../config/sections/impact.js';
import type { SaltTarget } from '../../../config/sections/salt.js';
import { publicUrl } from '../../../git/access.js';
import { loginOf } from '../../../git/login.js';
import { lookUp, serviceUser } from '../../../system/accounts.js';
import { shellWord } from '../../../system/shell-quote.js';
import type { Takeover } from '../../takeover.js';
import { mainFile } from '../doctor/master.js';
import { healthCommand } from '../health.js';
import { gitPillarEntries } from '../import/advice.js';
import { cachedir } from '../import/housekeeping.js';
import { importSalt } from '../import/index.js';
import { readMasterConfig, type MasterConfig, type Settings } from '../import/master-config.js';
import { readRemotes, textOf, type Remote } from '../import/options.js';
import { findLayout } from './layout.js';
import { leaveGit } from './leave-git.js';
import { saltReporter } from './reporter.js';

const usualFile = (): string => join(process.env.SALT_CONFIG_DIR || '/etc/salt', 'master');
const read = (file: string): MasterConfig => (existsSync(file) ? readMasterConfig(file) : { files: [], settings: {} });
const gitfsOf = (settings: Settings): Remote[] => readRemotes('gitfs', settings.gitfs_remotes, settings, () => {});
const pillarsOf = (settings: Settings): Remote[] =>
  readRemotes('git_pillar', gitPillarEntries(settings), settings, () => {});
const remotesOf = ({ settings }: MasterConfig): Remote[] => [...gitfsOf(settings), ...pillarsOf(settings)];

export const takeover: Takeover<SaltTarget> = {
  isInstalled: () => existsSync(usualFile()),
  findOldConfig() {
    const master = read(usualFile());
    // A file that cannot be read may hold remotes, and the import says what is wrong with it.
    return remotesOf(master).length > 0 || master.files.some(({ error }) => error) ? usualFile() : undefined;
  },

  importFrom: (file) => ({
    ...importSalt(file),
    secretAt({ name, url }) {
      const remote = remotesOf(read(file)).find((each) => publicUrl(each.url) === url);
      const secret = textOf(remote?.option(name === 'passphrase_file' ? 'passphrase' : 'password'));
      return secret?.startsWith('sdb://') ? undefined : (secret ?? (remote && loginOf(remote.url).token));
    },
  }),

  fitToMachine(target, from) {
    const file = from ?? mainFile(target, '/');
    const { settings } = read(file);
    const user = textOf(settings.user) ?? 'root';
    // The group keeps other local users out of pillar. A master that runs as root needs none of its own.
    const group = user === 'root' ? serviceUser : lookUp('group', lookUp('passwd', user)?.[3] ?? '')?.[0];
    return {
      backend: true,
      pillar_targeting: undefined,
      health: healthCommand(file),
      cachedir: cachedir(settings),
      group,
    };
  },

  fitToRepository: findLayout,
  caches: ({ backend, cachedir }) => (backend ? [] : [join(cachedir, 'file_lists/roots')]),
  reads: (target) =>
    target.backend || usesImpact(target) ? read(mainFile(target, '/')).files.map(({ path }) => path) : [],

  edits(target) {
    const { files, settings } = read(mainFile(target, '/'));
    // Git may only leave the master if this target serves all that it served.
    const isTaken = (remotes: readonly Remote[]): boolean =>
      target.config_file !== undefined &&
      remotes.length > 0 &&
      remotes.every(({ url }) => target.sources.some(({ remote }) => isSameRemote(remote, url)));
    const replaced = { gitfs: isTaken(gitfsOf(settings)), gitPillar: isTaken(pillarsOf(settings)) };
    return files.flatMap((file) => (file.path === target.config_file ? [] : leaveGit(file, replaced)));
  },

  reporter: saltReporter,
  isVital: () => true,

  wayBack: ({ config_file: file, restart }) => [
    ...(file === undefined ? [] : [`rm ${shellWord(file)}`]),
    ...(restart === undefined ? [] : [restart.map(shellWord).join(' ')]),
  ],
};

function isSameRemote(ours: string, theirs: string): boolean {
  return publicUrl(ours).replace(/\/+$/, '') === publicUrl(theirs).replace(/\/+$/, '');
}
