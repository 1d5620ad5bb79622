import { isSettings, type Settings } from './master-config.js';
import { readPillarLine, withNewListNames } from './old-spellings.js';

export type Role = 'gitfs' | 'git_pillar';

/** One entry of `gitfs_remotes`, or of `git` in `ext_pillar`. */
export interface Remote {
  readonly role: Role;
  /** As typed: it may hold a password. */
  readonly url: string;
  /** git_pillar's branch or `__env__`, if the entry names one. */
  readonly branch?: string;
  /** Its own options. */
  readonly own: Settings;
  /** Its own option, or else the global one. */
  option(name: string): unknown;
}

/** A remote with its source's name. */
export type Named = readonly [string, Remote];

export type Note = (text: string) => void;

const auth = ['user', 'password', 'privkey', 'passphrase', 'ssl_verify', 'proxy'];
const shared = [...auth, 'base', 'root', 'fallback', 'update_interval', 'refspecs'];
const gitfs = [
  ...shared,
  'mountpoint',
  'saltenv',
  'saltenv_whitelist',
  'saltenv_blacklist',
  'ref_types',
  'disable_saltenv_mapping',
];
const carried = {
  gitfs: { global: [...gitfs, 'remotes'], own: [...gitfs, 'name', 'all_saltenvs'] },
  git_pillar: {
    global: [...shared, 'branch', 'env', 'includes'],
    own: [...shared, 'env', 'name', 'mountpoint', 'all_saltenvs'],
  },
};

const needless = new Map([
  ['provider', 'gitroots runs git itself'],
  ['global_lock', 'the master takes no git locks any more'],
  ['depth', 'gitroots keeps whole mirrors, for rollback'],
  ['pubkey', 'ssh works it out from the private key'],
  ['insecure_auth', 'an http:// URL says as much'],
  ['verify_config', 'gitroots always checks its config'],
]);

export function readRemotes(role: Role, entries: unknown, settings: Settings, note: Note): Remote[] {
  const where = role === 'gitfs' ? 'gitfs_remotes' : 'ext_pillar: git';
  return [entries ?? []].flat().flatMap((entry, index) => {
    const [id, options] = isSettings(entry) ? (Object.entries(entry)[0] ?? []) : [entry];
    const words = typeof id === 'string' ? id.trim().split(/\s+/) : [];
    const { branch, url, options: inLine } = role === 'gitfs' ? { url: words.join(' ') } : readPillarLine(words);
    const tidy = !isSettings(entry) || Object.keys(entry).length === 1;
    if (url === '' || url.startsWith('-') || url.startsWith('sdb://') || /\s\w+=/.test(url) || !tidy) {
      note(`${where}: entry ${index + 1} was not carried over, as it is not a URL with a list of options below it.`);
      return [];
    }
    const listed = repack(options);
    if (options && Object.keys(listed).length === 0)
      note(`${where}: the options of entry ${index + 1} were not carried over, as they are not a list.`);
    const own =
      role === 'gitfs'
        ? withNewListNames(listed, '', ` of entry ${index + 1} in ${where}`, note)
        : { ...inLine, ...listed };
    return { role, url, branch, own, option: (name: string) => own[name] ?? settings[`${role}_${name}`] };
  });
}

/** Names each option that has no place in the output. It never quotes a value, which may be a secret. */
export function noteLeftOvers(settings: Settings, remotes: readonly Named[], note: Note): void {
  const check = (label: string, name: string, value: unknown, known: readonly string[]): void => {
    const reason = needless.get(name);
    if (reason) note(`${label} is not needed: ${reason}.`);
    else if (!known.includes(name)) note(`${label} was not carried over: gitroots has nothing like it.`);
    else if (name === 'refspecs')
      note(`${label} was not carried over: gitroots fetches all branches and tags, and no other refs.`);
    else if (typeof value === 'string' && value.startsWith('sdb://') && !/^pass/.test(name))
      note(`${label} is an sdb:// lookup, which gitroots cannot make. Put its value in.`);
  };
  for (const [key, value] of Object.entries(settings)) {
    const [, role, name = ''] = /^(gitfs|git_pillar)_(.*)$/s.exec(key) ?? [];
    if (role === 'gitfs' || role === 'git_pillar') check(key, name, value, carried[role].global);
  }
  for (const [source, { role, own }] of remotes) {
    for (const [name, value] of Object.entries(own)) check(`${name} of ${source}`, name, value, carried[role].own);
  }
}

/** Salt writes options as a list of maps with one key each. */
export function repack(value: unknown): Settings {
  return Object.fromEntries([value].flat().flatMap((item) => (isSettings(item) ? Object.entries(item) : [])));
}

/** Salt takes an empty value for none. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return (typeof value === 'string' || typeof value === 'number') && value !== '' ? String(value) : undefined;
}

export function listOf(value: unknown): string[] {
  const items: unknown[] = Array.isArray(value) ? value : (textOf(value)?.split(',') ?? []);
  return items.flatMap((item) => textOf(item)?.trim() || []);
}

/** A `root` or `mountpoint` below `folder`. */
export function below(folder: string, path: unknown): string {
  const parts = `${folder}/${textOf(path)?.replace(/^[a-z]+:\/\//, '') ?? ''}`.split('/');
  return parts.filter((part) => part !== '' && part !== '.').join('/');
}
