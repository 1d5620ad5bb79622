import { statSync } from 'node:fs';
import { stringify } from 'yaml';
import type { SaltTarget } from '../../config/sections/salt.js';
import { Failure } from '../../system/errors.js';
import { listOf } from './import/options.js';
import { readOtherFiles } from './other-files.js';
import { withoutGit } from './without-git.js';

/** The master's config file with `backend`. It names no environment. `modules` is the folder that has the Python. */
export function renderBackend(target: string, config: SaltTarget, modules: string): string {
  const { dir, states, pillar, isolate, grace, git_pillar, local_roots } = config;
  const carry = carrier(config);
  // Salt takes the symlinks from the last backend alone, so an empty roots must not come after ours.
  const backends = listOf(carry('fileserver_backend') ?? 'roots').filter((name) => name !== 'gitroots');
  backends.splice(backends.indexOf('roots') + 1, 0, 'gitroots');

  const settings = {
    module_dirs: [modules, ...listOf(carry('module_dirs'))],
    // Empty roots replace Salt's defaults, where files from before gitroots may still lie.
    ...(states.length > 0 && { fileserver_backend: backends, file_roots: {} }),
    ...(pillar.length > 0 && {
      ext_pillar: [{ gitroots: {} }, ...[carry('ext_pillar') ?? []].flat()],
      pillar_roots: {},
    }),
    ...(isolate && { state_top_saltenv: 'base', pillarenv: null, pillarenv_from_saltenv: false }),
    gitroots: { dir, states, pillar, isolate, grace, before: {}, after: {}, ...local_roots, git_pillar },
  };
  const header = `# Written by gitroots for the target ${target}. Edits here are undone: change gitroots' config.\n`;
  return header + stringify(settings, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false });
}

/** A list in master.d replaces that of the main file, so ours has to repeat what is there. */
function carrier(config: SaltTarget): (key: string) => unknown {
  const [main, ...included] = readOtherFiles(config);
  const rival = included.find(({ settings }) => 'gitroots' in settings);
  if (rival) {
    const message = `${rival.path} has a gitroots backend already, and a master takes one. Remove that file, or set "backend: false".`;
    throw new Failure('backend_conflict', message);
  }
  return (key) => {
    if (main === undefined || included.some(({ settings }) => key in settings)) return undefined;
    const value = withoutGit(main.settings, config)[key] ?? undefined;
    if (key === 'ext_pillar' && [value ?? []].flat().length > 0 && (statSync(main.path).mode & 0o004) === 0) {
      throw new Failure(
        'backend_conflict',
        `${config.config_file} would replace the ext_pillar of ${main.path}, which is private and so is not copied. ` +
          'Move ext_pillar to a file of its own in master.d, with a name that sorts after that one.',
      );
    }
    return value;
  };
}
