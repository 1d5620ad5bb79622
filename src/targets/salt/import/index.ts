import { basename, resolve } from 'node:path';
import { UsageError, messageOf } from '../../../system/errors.js';
import { publicUrl } from '../../../git/access.js';
import { parseConfig } from '../../../config/load.js';
import { enforcingKeys } from '../../checks.js';
import { importText, type Imported } from '../../print-import.js';
import { findPython } from '../python.js';
import { cutOver, gitPillarEntries, noteReactors, noteSideEffects } from './advice.js';
import { credentialsOf } from './credentials.js';
import { pillarSource } from './git-pillar.js';
import { gitfsSources, noteMappings, type Keys } from './gitfs.js';
import { cachedir, configFile, schedule } from './housekeeping.js';
import { localRoots, localStates } from './local-roots.js';
import { readMasterConfig, type Settings } from './master-config.js';
import { withNewListNames } from './old-spellings.js';
import { noteLeftOvers, readRemotes, textOf, type Named, type Note, type Remote } from './options.js';

/** A gitroots config that serves what a master's gitfs and git_pillar serve. */
export function importSalt(file: string): Imported {
  const master = readMasterConfig(file);
  const broken = master.files.flatMap(({ error }) => error ?? []);
  if (broken.length > 0)
    throw new UsageError('import_invalid', `${broken.join('\n')}\nCorrect that, and import again.`);
  const notes = new Set<string>();
  const note: Note = (text) => void notes.add(text);
  const settings = withNewListNames(master.settings, 'gitfs_', '', note);

  const gitfs = readRemotes('gitfs', settings.gitfs_remotes, settings, note);
  const remotes = nameEach([...gitfs, ...readRemotes('git_pillar', gitPillarEntries(settings), settings, note)]);
  const pillars = remotes.slice(gitfs.length);
  if (remotes.length === 0) {
    const message = `${file} and its includes have no gitfs_remotes and no git in ext_pillar. To start afresh, run "gitroots init".`;
    throw new UsageError('import_empty', [message, ...notes].join('\n'));
  }

  const located = (remote: Remote, { name, ...keys }: Keys): object => ({
    name,
    remote: publicUrl(remote.url),
    ...keys,
    optional: true,
  });
  const sources = remotes.slice(0, gitfs.length).flatMap(([name, remote]) => {
    noteMappings(`saltenv of ${name}`, remote.own.saltenv, note);
    return gitfsSources(name, remote, gitfs, settings, note).map((keys) => located(remote, keys));
  });
  const folders = pillars.map(([name, remote]) => {
    const folder = pillars.length > 1 ? `pillar/${name}` : 'pillar';
    const { keys, dynamic } = pillarSource(name, remote, folder, gitfs.length === 0, note);
    sources.push(located(remote, keys));
    return { folder, dynamic };
  });

  const replaced = { gitfs: gitfs.length > 0, gitPillar: pillars.length > 0 };
  const target = {
    type: 'salt',
    dir: '/srv/gitroots/salt',
    backend: true,
    config_file: configFile(file, settings, note),
    restart: ['systemctl', 'restart', 'salt-master'],
    cachedir: cachedir(settings),
    ...enforcingKeys('python', findPython()),
    isolate: false,
    slashes: true,
    submodules: false,
    states: replaced.gitfs ? undefined : [],
    pillar: folders.map(({ folder }) => folder),
    local_roots: replaced.gitfs ? localStates(settings, note) : undefined,
    git_pillar: replaced.gitPillar ? gitPillar(folders, settings, note) : undefined,
    sources,
  };
  const credentials = credentialsOf(remotes, note);
  noteMappings('gitfs_saltenv', settings.gitfs_saltenv, note);
  noteLeftOvers(settings, remotes, note);
  noteSideEffects(settings, replaced, note);
  noteReactors(settings, note);

  const header = [
    `Imported from ${resolve(file)}.`,
    '',
    ...cutOver(master, replaced),
    '',
    '"isolate: false" keeps what Salt does today: the top files and custom modules of every branch reach every minion.',
    'With "isolate: true", no other branch can change or break what base gets.',
    '"optional: true" passes over a missing root or ref with a warning, and "submodules: false" skips submodules.',
  ];
  const config = { schedule: schedule(remotes, note), credentials, targets: { salt: target } };
  noteRefusals(config, note);
  return { header, config, notes: [...notes] };
}

/** Salt takes some values that gitroots does not, such as a mountpoint with `..`. */
function noteRefusals(config: object, note: Note): void {
  try {
    parseConfig(importText({ header: [], config, notes: [] }), '/imported');
  } catch (error) {
    for (const line of messageOf(error).split('\n'))
      note(`Correct this before use: ${line.replace(/^\/imported:\d+: /, '')}`);
  }
}

/** Names that are unique, and safe as the name of a folder or a file. */
function nameEach(remotes: readonly Remote[]): Named[] {
  const taken = new Set<string>();
  return remotes.map((remote) => {
    const repository = basename(publicUrl(remote.url).replace(/^[^/]*:/, ''), '.git');
    const stem = (textOf(remote.own.name) ?? repository).replace(/[^\w.-]+/g, '-').replace(/^[.-]+/, '') || 'remote';
    let name = stem;
    for (let count = 2; taken.has(name); count++) name = `${stem}-${count}`;
    taken.add(name);
    return [name, remote];
  });
}

function gitPillar(
  folders: readonly { folder: string; dynamic: boolean }[],
  settings: Settings,
  note: Note,
): object | undefined {
  const dynamic = folders.filter((entry) => entry.dynamic).map(({ folder }) => folder);
  const local = localRoots(settings, 'pillar_roots', note);
  // Plain pillar_roots give the same for one fixed remote.
  if (folders.length === 1 && dynamic.length === 0 && local === undefined) return undefined;
  return {
    dynamic,
    includes: settings.git_pillar_includes === false ? false : undefined,
    top: textOf(settings.state_top)?.replace(/^(salt:\/)?\//, ''),
    local_roots: local,
  };
}
