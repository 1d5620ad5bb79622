import { posix } from 'node:path';
import type { SaltTarget } from '../../../config/sections/salt.js';
import { Mark, type Folder } from '../../../plan/manifest.js';
import { isWithin, walk } from '../../../plan/paths.js';
import type { Checks, Reading } from '../../checks.js';
import { builtInTemplate } from '../../template.js';
import { mainFile } from '../doctor/master.js';
import { readMasterConfig } from '../import/master-config.js';
import { findPython } from '../python.js';

/** The folders at the top of the states that `saltutil.sync_all` copies to minions and to the master. */
const extensionFolders = `auth beacons cache clouds engines executors fileserver grains log_handlers matchers modules
  output pillar proxy queues renderers returners roster runners sdb serializers states thorium tokens tops utils wheel
  wrapper`
  .split(/\s+/)
  .map((name) => `_${name}`);

export function saltChecks(config: SaltTarget): Checks {
  let settings: string | undefined;
  return {
    isEnforced: config.checks === 'enforce',
    product: 'Salt',
    key: 'python',
    findInterpreter: () => findPython(config),
    script: () => [builtInTemplate('checks/salt_parser.py'), (settings ??= parserSettings(config))],

    readerOf({ manifest }) {
      const served = withLinked(manifest, [...config.states, ...config.pillar]);
      const extensions = config.states.flatMap((root) => extensionFolders.map((name) => posix.join(root, name)));
      const python = withLinked(manifest, extensions);
      return Promise.resolve((path): Reading | undefined => {
        const isIn = (folders: readonly string[]): boolean => folders.some((folder) => isWithin(path, folder));
        if (path.endsWith('.py')) return isIn(python) ? { kind: 'python' } : undefined;
        if (!path.endsWith('.sls') || !isIn(served)) return undefined;
        return { kind: posix.basename(path) === 'top.sls' ? 'top' : 'sls' };
      });
    },
  };
}

/** These folders, and all that links in them lead to, such as a formula that lies beside the states. */
function withLinked(manifest: Folder, folders: readonly string[]): string[] {
  const links = [...walk(manifest, Mark.link)].flatMap(([path, node]) =>
    node.kind === 'link' ? { path, end: posix.join(path, '..', node.target).replace(/^\.?\/?$|\/$/, '') } : [],
  );
  const found = new Set(folders);
  for (const folder of found) for (const { path, end } of links) if (isWithin(path, folder)) found.add(end);
  return [...found];
}

/** The master's settings that change how a file is parsed, as JSON. */
function parserSettings(config: SaltTarget): string {
  try {
    const { renderer, jinja_env, jinja_sls_env, use_yamlloader_old } = readMasterConfig(mainFile(config, '/')).settings;
    return JSON.stringify({ renderer, jinja_env, jinja_sls_env, use_yamlloader_old });
  } catch {
    return '{}'; // The master is elsewhere, or its config is closed to this user.
  }
}
