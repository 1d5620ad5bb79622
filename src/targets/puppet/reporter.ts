import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { UsageError } from '../../system/errors.js';
import { readText } from '../../system/files.js';
import { readTypedFile } from '../../system/text.js';
import type { Edit, Reporter } from '../takeover.js';
import { builtInTemplate } from '../template.js';
import { readPuppetConf } from './puppet-conf.js';

/** The report processor, for the puppetserver whose conf.d is `folder`. */
export function puppetReporter(folder: string, url: string): Reporter {
  const server = readText(join(folder, 'puppetserver.conf'))?.replace(/^\s*(#|\/\/).*/gm, '') ?? '';
  const first = (key: string) => new RegExp(`${key}"?\\s*[:=][\\s["]*(/[^\\s,"\\]]+)`).exec(server)?.[1];
  const [library, confdir] = [first('ruby-load-path'), first('(?:server|master)-conf-dir')];
  if (library === undefined || confdir === undefined) {
    const message =
      "Found no puppetserver.conf that names Puppet's folders. Add the report processor by hand (docs/nodes.md).";
    throw new UsageError('reporter_conflict', message);
  }
  const token_file = join(confdir, 'gitroots.token');
  return {
    files: new Map([
      [
        join(library, 'puppet/reports/gitroots.rb'),
        readFileSync(builtInTemplate('reports/puppet/gitroots.rb'), 'utf8'),
      ],
      [join(confdir, 'gitroots.yaml'), stringify({ url, token_file })],
    ]),
    token: { path: token_file, user: 'puppet' },
    edits: addProcessor(join(confdir, 'puppet.conf')),
    reload: ['systemctl', 'try-reload-or-restart', 'puppetserver'],
  };
}

/** Sets `reports` in [server], which beats the other sections, to what is in force and gitroots. */
function addProcessor(path: string): Edit[] {
  const before = (readPuppetConf(path)('reports') ?? 'store').split(/\s*,\s*/);
  if (before.includes('gitroots')) return [];
  const line = `reports = ${[...before.filter((name) => name && name !== 'none'), 'gitroots'].join(',')}`;
  const sections = readTypedFile(path).split(/^(?=[ \t]*\[\w+])/m);
  const isServer = (section: string): boolean => /^\s*\[server]/.test(section);
  const text = (sections.some(isServer) ? sections : [...sections, '\n', '[server]\n'])
    .map((one) => (isServer(one) ? one.replace(/^[ \t]*reports\s*=.*\n?/gm, '').replace(/$/m, () => `\n${line}`) : one))
    .join('');
  return [{ path, text, summary: `set "${line}"` }];
}
