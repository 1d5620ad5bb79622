import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { isSettings, type MasterConfig, type MasterFile } from '../import/master-config.js';
import type { SaltTarget } from '../../../config/sections/salt.js';
import { isInside, real } from '../../../system/access.js';
import { fail, warn, type Finding } from '../../finding.js';

const isolation = { state_top_saltenv: 'base', pillarenv: 'base', pillarenv_from_saltenv: false };

/** Whether what gitroots writes is what the master ends up with. It can tell before the first sync, too. */
export function* checkRoots(target: SaltTarget, master: MasterConfig, ours: readonly string[]): Iterable<Finding> {
  const { config_file: file, dir } = target;
  for (const root of pathsIn(master.settings.file_roots).filter((path) => isInside(dir, path))) {
    yield fail(
      `${root} is in file_roots and holds ${dir}, so any minion can download every branch's pillar. Move "dir".`,
    );
  }
  if (file === undefined && target.backend) {
    yield warn('"backend" has no effect until you set "config_file", which tells the master to load it.');
    return;
  }
  if (file === undefined) {
    const roots = [master.settings.file_roots, master.settings.pillar_roots].flatMap(pathsIn);
    if (roots.some((path) => path.startsWith(`${dir}/`) || isInside(path, dir))) return;
    yield warn(`None of the master's roots is in ${dir}. Set "config_file", and gitroots lists them.`);
    return;
  }

  const position = master.files.findIndex(({ path }) => real(path) === real(file));
  const willBeRead = basename(dirname(file)) === 'master.d' && /^[^.].*\.conf$/.test(basename(file));
  if (position < 0 && (existsSync(file) || !willBeRead)) {
    const message = `Salt does not read ${file}. Make "config_file" a .conf file in its master.d.`;
    yield existsSync(file) || master.settings.include === undefined ? fail(message) : warn(message);
    return;
  }

  // The main file comes first, then master.d in order of name, then what the main file includes.
  const [main] = master.files;
  const replacesOurs = ({ path }: MasterFile): boolean =>
    main?.settings.include !== undefined && dirname(path) !== dirname(file);
  const comesLater = (other: MasterFile, at: number): boolean =>
    position < 0 ? at > 0 && (other.path > file || replacesOurs(other)) : at > position;
  const keys = [
    ...(target.states.length > 0 ? ['file_roots'] : []),
    ...(target.pillar.length > 0 ? ['pillar_roots'] : []),
  ];

  const kept = [target.local_roots?.before, target.local_roots?.after, target.git_pillar?.local_roots].flatMap(pathsIn);

  for (const [at, other] of master.files.entries()) {
    if (ours.some((path) => real(path) === real(other.path))) continue;
    for (const key of keys.filter((name) => pathsIn(other.settings[name]).length > 0)) {
      if (at === 0) {
        if (pathsIn(other.settings[key]).every((path) => kept.includes(resolve(path)))) continue;
        yield warn(
          `${key} in ${other.path} is replaced by that of ${file}, and so no longer served. Remove it, or move it to master.d.`,
        );
      } else if (comesLater(other, at) && replacesOurs(other)) {
        yield fail(`${key} in ${other.path} replaces that of ${file}, as the main file includes it. Remove it there.`);
      } else {
        const winner = comesLater(other, at) ? 'what git lacks is served from there' : 'its files hide those from git';
        yield warn(
          `${key} in ${other.path} is merged with that of ${file}, and ${winner}. Remove it, unless you mean that.`,
        );
      }
    }
    if (target.backend && target.pillar.length > 0 && at > 0 && !comesLater(other, at) && other.settings.ext_pillar) {
      yield warn(
        `ext_pillar in ${other.path} runs before that of ${file}, so it cannot read the pillar from git. ` +
          `If it needs to, give its file a name that sorts after ${basename(file)}.`,
      );
    }
    const replacesBackend = target.backend && comesLater(other, at) && replacesOurs(other);
    for (const key of replacesBackend ? backendKeys(target).filter((name) => name in other.settings) : []) {
      yield fail(
        `${key} in ${other.path} replaces that of ${file}, as the main file includes it. Move it to master.d.`,
      );
    }
    if (!target.isolate || !comesLater(other, at)) continue;
    for (const [key, value] of Object.entries(isolation)) {
      if (!(key in other.settings) || other.settings[key] === value) continue;
      yield fail(
        `${key} in ${other.path} overrules "isolate", so other branches can reach production. Remove it there.`,
      );
    }
  }
}

function backendKeys({ states, pillar }: SaltTarget): string[] {
  return [
    'module_dirs',
    ...(states.length > 0 ? ['fileserver_backend'] : []),
    ...(pillar.length > 0 ? ['ext_pillar'] : []),
  ];
}

function pathsIn(roots: unknown): string[] {
  return isSettings(roots)
    ? Object.values(roots)
        .flat()
        .filter((path) => typeof path === 'string')
    : [];
}
