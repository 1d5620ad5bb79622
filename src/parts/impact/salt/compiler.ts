import { dirname, join, resolve } from 'node:path';
import type { SaltTarget } from '../../../config/sections/salt.js';
import { isWithin } from '../../../plan/paths.js';
import { readLive } from '../../../store/index.js';
import { Failure } from '../../../system/errors.js';
import { cachedir } from '../../../targets/salt/import/housekeeping.js';
import type { Settings } from '../../../targets/salt/import/master-config.js';
import { listOf, textOf } from '../../../targets/salt/import/options.js';
import { findPython } from '../../../targets/salt/python.js';
import { builtInTemplate } from '../../../targets/template.js';
import type { Compiler, Request } from '../compiler.js';
import { runScript } from '../script.js';
import { textsIn } from '../secrets.js';
import { masterSettings } from './settings.js';
import { answerShape } from './states.js';

/** The settings that name what a compile reads. */
const reading = /^(ext_pillar|master_tops|file_roots|pillar_roots|gitroots|\w+_dirs)$/;
/** A branch's code can read the settings, and a compile needs none of these. */
const withheld = /^(gitfs|git_pillar|external_auth|auth|rest_|publisher_acl|peer|reactor|engines|schedule|winrepo)/;

/** Salt's own compiler, in the master's Python. A tree is compiled as `base`, which is what a merge makes it. */
export function saltCompiler(target: SaltTarget): Compiler {
  const interpreter = findPython(target);
  if (interpreter === undefined)
    throw new Failure('impact_unavailable', 'No Python that has Salt was found. Name it in the target\'s "python".');
  const all = masterSettings(target);
  if (!textsIn([all.file_roots, all.pillar_roots, all.gitroots]).some((path) => isWithin(path, target.dir)))
    throw new Failure(
      'impact_unavailable',
      `The master's config does not name ${target.dir} yet. Run "gitroots sync".`,
    );

  const backends = listOf(all.fileserver_backend ?? 'roots').map(String);
  const local: string[] = backends.filter((name) => name === 'roots' || name === 'gitroots');
  const notes = backends.flatMap((name) => (local.includes(name) ? [] : `The files of ${name} are left out.`));
  const kept = Object.entries(all).filter(([key]) => !withheld.test(key));
  const extensions = resolve('/', textOf(all.extension_modules) ?? join(cachedir(all), 'extmods'));
  const settings = { ...Object.fromEntries(kept), fileserver_backend: local, extension_modules: extensions };
  const named = textsIn(kept.filter(([key]) => reading.test(key))).flatMap(pathsIn);
  const reads = [extensions, ...named].filter((path) => !isWithin(path, target.dir));

  const compile = (request: Request) => {
    const { tree, as, nodes } = request;
    const live = [...readLive(target.dir)].map(([name, { id }]) => [name, id] as const);
    const environments = [...new Map([...live, [as, tree.generation.id], ['base', tree.generation.id]])];
    const isSandboxed = target.impact?.sandbox ?? true;
    const input = { dir: target.dir, environments, settings, nodes, is_sandboxed: isSandboxed };
    const answer = answerShape(notes, isSandboxed);
    return runScript(
      { interpreter, command: ['-B', builtInTemplate('impact/salt_compile.py')], input, reads, answer },
      target,
      request,
    );
  };
  // A new branch changes the listed roots, and no result.
  const roots = [all.file_roots, all.pillar_roots].map((byName) => (byName as Settings | undefined)?.base);
  const meaning = { ...settings, file_roots: undefined, pillar_roots: undefined, roots };
  return { batch: 20, seesName: false, settings: [meaning, target.impact], compile, compileStaged: compile };
}

/** Of `cat /srv/data/%s.yaml`, it is /srv/data. */
function pathsIn(text: string): string[] {
  const paths = (text.match(/(?<=^|[\s='"])\/[^\s'"]+/g) ?? []).map((path) => {
    const [fixed = ''] = path.split(/[%{*?]|__env__/);
    return fixed === path ? path : dirname(`${fixed}x`);
  });
  return paths.filter((path) => path !== '/');
}
