import type { PlainTarget } from '../../config/sections/plain.js';
import { UsageError, messageOf } from '../../system/errors.js';
import { directoryOf, type Naming } from '../../plan/naming.js';
import type { Environment, Master } from '../master.js';
import { loadTemplate } from '../template.js';

const naming: Naming = { merges: true, protected: [], name: directoryOf, refuse: () => undefined };

/** One directory for each branch, and nobody to tell. */
export function createPlainMaster(name: string, config: PlainTarget): Master {
  return {
    naming,
    absoluteLinks: false,
    fingerprint: 'plain',
    render: createRenderer(name, config),
    notify: () => Promise.resolve('done'),
  };
}

function createRenderer(target: string, config: PlainTarget): Master['render'] {
  if (config.template === undefined) return undefined;
  const template = loadTemplate(config.template);
  const render = (environments: readonly Environment[]): string =>
    template.render({
      target,
      dir: config.dir,
      environments: environments.map(({ name, branch, path }) => ({ name, branch, path })),
    });
  try {
    // Two, so that what a template does only for the first or the last one is tried too.
    render(['main', 'test'].map((name) => ({ name, branch: name, isDefault: false, path: `${config.dir}/${name}` })));
  } catch (error) {
    throw new UsageError('template_failed', `${target}: ${messageOf(error)}`, { cause: error });
  }
  return config.config_file === undefined ? undefined : render;
}
