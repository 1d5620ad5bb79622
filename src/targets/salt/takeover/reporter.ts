import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import type { SaltTarget } from '../../../config/sections/salt.js';
import { UsageError } from '../../../system/errors.js';
import type { Reporter } from '../../takeover.js';
import { builtInTemplate } from '../../template.js';
import { mainFile } from '../doctor/master.js';
import { readMasterConfig } from '../import/master-config.js';
import { textOf } from '../import/options.js';

/** The engine that reports each highstate. */
export function saltReporter(target: SaltTarget, url: string): Reporter {
  const main = mainFile(target, '/');
  const { files, settings } = readMasterConfig(main);
  const [folder, included] = [join(dirname(main), 'gitroots'), join(dirname(main), 'master.d')];
  const [file, token_file] = [join(included, 'gitroots-reports.conf'), join(folder, 'token')];
  const ours = { engines_dirs: [folder], engines: [{ gitroots: { url, token_file } }] };
  // Lists add up only within master.d. Anywhere else, one would replace the other.
  for (const { path, settings: theirs } of files) {
    const key = Object.keys(ours).find(
      (one) => theirs[one] && !(dirname(path) === included && Array.isArray(theirs[one])),
    );
    if (key === undefined) continue;
    const advice = `Move it to a file in ${included}, as a list, or add the engine by hand (docs/nodes.md).`;
    throw new UsageError('reporter_conflict', `The engine for reports would replace "${key}" of ${path}. ${advice}`);
  }
  return {
    files: new Map([
      [join(folder, 'gitroots.py'), readFileSync(builtInTemplate('reports/salt/gitroots.py'), 'utf8')],
      [file, stringify(ours, { version: '1.1' })],
    ]),
    token: { path: token_file, user: textOf(settings.user) ?? 'root' },
    edits: [],
    reload: ['systemctl', 'try-restart', 'salt-master'],
  };
}
