import { constants, readFileSync } from 'node:fs';
import type { SaltTarget } from '../../config/sections/salt.js';
import { storePath } from '../../store/index.js';
import { may } from '../../system/access.js';
import { digest } from '../../system/digest.js';
import { Failure } from '../../system/errors.js';
import type { Modules } from '../master.js';
import { builtInTemplate } from '../template.js';
import { textOf } from './import/options.js';
import { mainFileOf, readOtherFiles } from './other-files.js';

const read = (name: string): string => readFileSync(builtInTemplate(name), 'utf8');

/** The Python that the master loads from `dir`. */
export function saltModules(config: SaltTarget): Modules | undefined {
  const files = filesOf(config);
  return files && { folder: storePath(config.dir, 'modules', digest(files, 12)), files };
}

/** A file in the place of Python's cache keeps it from writing there. */
function filesOf(config: SaltTarget): Modules['files'] | undefined {
  if (config.backend) {
    const files = [
      'fileserver/gitroots.py',
      'pillar/gitroots.py',
      'utils/gitroots_store.py',
      'files/_modules/gitroots.py',
    ];
    const caches = { 'fileserver/__pycache__': '', 'pillar/__pycache__': '', 'utils/__pycache__': '' };
    return { ...caches, ...Object.fromEntries(files.map((name) => [name, read(`salt-backend/${name}`)])) };
  }
  if (!guardsPillar(config)) return undefined;
  return { __pycache__: '', [guardName(config)]: read('salt-pillar-guard.py') };
}

/** Whether a top file of gitroots' own isolates listed pillar roots, in place of the master's `pillarenv`. */
export function guardsPillar({ backend, isolate, pillar_targeting, pillar }: SaltTarget): boolean {
  return pillar_targeting && isolate && !backend && pillar.length > 0;
}

const guardName = (config: SaltTarget): string => config.git_pillar?.top ?? 'top.sls';

/** A master that looks for a top file of another name would pass ours by, and read that of every branch. */
export function requireGuardIsRead(config: SaltTarget): void {
  if (!may(mainFileOf(config) ?? '', constants.R_OK)) return;
  const file = readOtherFiles(config).findLast(({ settings }) => 'state_top' in settings);
  const top = textOf(file?.settings.state_top)?.replace(/^(salt:\/)?\//, '');
  if (top === undefined || top === guardName(config)) return;
  throw new Failure(
    'state_top_differs',
    `${file?.path} sets state_top to ${top}, so "pillar_targeting" would let every branch's pillar reach production. ` +
      'Remove "pillar_targeting", or use "backend: true".',
  );
}
