import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { PuppetTarget } from '../../config/sections/puppet.js';
import { publicUrl } from '../../git/access.js';
import { loginOf } from '../../git/login.js';
import { shellWord } from '../../system/shell-quote.js';
import { readTypedFile } from '../../system/text.js';
import type { Edit, Takeover } from '../takeover.js';
import { rivalJobs } from './doctor/rival-jobs.js';
import { parseR10k } from './import/file.js';
import { importR10k } from './import/index.js';
import { puppetLayout } from './layout.js';
import { puppetReporter } from './reporter.js';

const route = '/puppet-admin-api/v1/environment-cache';
const oldConfigs = ['/etc/puppetlabs/r10k/r10k', '/etc/r10k/r10k', '/etc/r10k', '/etc/puppet/r10k'].flatMap((stem) => [
  `${stem}.yaml`,
  `${stem.replaceAll('r10k', 'g10k')}.yaml`,
]);
const authConf = (): string | undefined =>
  ['/etc/puppetlabs', '/etc/puppet'].map((base) => `${base}/puppetserver/conf.d/auth.conf`).find(existsSync);

export const takeover: Takeover<PuppetTarget> = {
  isInstalled: () => authConf() !== undefined,
  findOldConfig: () => oldConfigs.find(existsSync),

  importFrom(file) {
    const text = readTypedFile(file);
    const { sources, git, forge } = parseR10k(text, file);
    const remotes = [...Object.values(sources), ...(git.repositories ?? [])].flatMap(({ remote }) => remote ?? []);
    return {
      ...importR10k(text, file),
      secretAt: ({ url }) =>
        url === undefined
          ? forge.authorization_token
          : remotes.flatMap((remote) => (publicUrl(remote) === url && loginOf(remote).token) || [])[0],
    };
  },

  fitToMachine() {
    const { dir: _, ...flush } = puppetLayout('/');
    // A puppetserver that has never run has no certificate to flush with.
    const canFlush = authConf() !== undefined && existsSync(flush.key);
    return { flush: canFlush ? flush : undefined, restart: authConf() && ['systemctl', 'restart', 'puppetserver'] };
  },

  oldJobs: () => rivalJobs('/'),

  edits({ flush }) {
    const path = authConf();
    return path === undefined || flush?.cert === undefined ? [] : allowFlush(path, basename(flush.cert, '.pem'));
  },

  reporter: (_target, url) => puppetReporter(dirname(authConf() ?? '/'), url),

  // An environment that fails is not adopted, so Puppet goes on serving the old tool's folder.
  isVital: (environment) => environment === 'production',

  wayBack: ({ dir }) => [
    `dir=${shellWord(dir)}`,
    `find "$dir/" -maxdepth 1 -lname '*.gitroots/*' -delete`,
    'for old in "$dir"/.gitroots/adopted/*/*; do [ ! -e "$old" ] || mv -T "$(readlink -f "$old")" "$dir/${old##*/}"; done',
    'systemctl try-restart puppetserver',
  ],
};

/** Puts a rule first in the list. If the file has no such list, doctor's flush says what to add. */
export function allowFlush(path: string, certname: string): Edit[] {
  const old = readTypedFile(path);
  const rules = old.replace(/^\s*(#|\/\/).*/gm, '');
  if (rules.includes(route) && (rules.includes('"gitroots flush"') || rules.includes(`"${certname}"`))) return [];
  const rule = `
        {
            match-request: { path: "${route}", type: path, method: delete }
            allow: ${JSON.stringify(certname)}
            sort-order: 200
            name: "gitroots flush"
        },`;
  const text = old.replace(/^[ \t]*"?rules"?\s*[:=]\s*\[/m, (start) => start + rule);
  return text === old ? [] : [{ path, text, summary: `let ${certname} flush environments`, reload: 'puppetserver' }];
}
