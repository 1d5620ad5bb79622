import { join } from 'node:path';
import { parseDocument } from 'yaml';
import type { SaltTarget } from '../../config/sections/salt.js';
import { Failure, UsageError, messageOf } from '../../system/errors.js';
import type { Environment } from '../master.js';
import { builtInTemplate, loadTemplate, type Template } from '../template.js';
import { canDropFileLists } from './file-lists.js';
import { requireGuardIsRead } from './modules.js';
import { rootsOf } from './variables.js';

/**
 * Renders the master's config file. A template that cannot render a sample is refused at once. `guard` is the folder
 * with the top file of `pillar_targeting`.
 */
export function rootsRenderer(
  target: string,
  config: SaltTarget,
  guard: string | undefined,
): (environments: readonly Environment[]) => string {
  const template = loadTemplate(config.template ?? builtInTemplate('salt-roots.conf.hbs'));
  const made = (name: string): Environment => ({
    name,
    branch: name,
    isDefault: name === 'base',
    path: join(config.dir, name),
  });
  let last: { key: string; text: string } | undefined;

  const render = (environments: readonly Environment[]): string => {
    // With a wildcard no branch reaches the template, so none can cause a restart.
    const listed = config.wildcard ? [made('base'), made('__env__')] : environments;
    const drops = canDropFileLists(config.cachedir);
    // Nearly every run has the environments of the one before, and parsing 1,000 of them is slow.
    const key = `${drops}\0${listed.map(({ name, branch }) => `${name}\0${branch}`).join('\0')}`;
    if (last?.key === key) return last.text;
    const roots = rootsOf(listed, config, guard);
    const text = template.render({
      target,
      dir: config.dir,
      environments: roots,
      isolate: config.isolate,
      pillar_targeting: guard !== undefined,
      has_states: config.states.length > 0 || roots.some(({ states }) => states.length > 0),
      has_pillar: config.pillar.length > 0 || roots.some(({ pillar }) => pillar.length > 0),
      drops_file_lists: drops,
    });
    check(text, template);
    last = { key, text };
    return text;
  };

  try {
    if (config.template !== undefined) render([made('base'), made('dev')]);
  } catch (error) {
    throw new UsageError(error instanceof Failure ? error.code : 'template_failed', messageOf(error), { cause: error });
  }
  if (guard === undefined) return render;
  return (environments) => {
    requireGuardIsRead(config);
    return render(environments);
  };
}

/** Salt only logs a file that it cannot parse, and then serves /srv/salt. A name that is not text crashes it. */
function check(text: string, template: Template): void {
  const refuse = (reason: string): never => {
    throw new Failure('template_invalid', `The template ${template.path} ${reason}.`);
  };
  const document = parseDocument(text, { version: '1.1' });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) refuse(`renders invalid YAML: ${problem.message.split('\n')[0]?.replace(/:$/, '')}`);
  let settings: unknown;
  try {
    settings = document.toJS({ mapAsMap: true });
  } catch (error) {
    refuse(`renders invalid YAML: ${messageOf(error)}`);
  }
  if (!(settings instanceof Map)) return refuse('must render a map of master settings');
  for (const key of ['file_roots', 'pillar_roots']) {
    const roots: unknown = settings.get(key) ?? new Map();
    if (!(roots instanceof Map)) return refuse(`must render ${key} as a map of environments`);
    for (const name of (roots as Map<unknown, unknown>).keys()) {
      if (typeof name !== 'string') refuse(`renders a name in ${key} that is not text. Write {{quote name}}`);
    }
  }
}
