import { dirname, join } from 'node:path';
import { shellWord } from '../system/shell-quote.js';
import type { Initialised } from '../setup/init/init.js';
import { defaultConfigFile } from './program.js';

export function nextSteps({ config, written, kept, masterSteps }: Initialised): string {
  const gitroots = config.file === defaultConfigFile ? 'gitroots' : `gitroots --config ${shellWord(config.file)}`;
  const steps = [
    `Read ${config.file}. If the remote needs a key or a token, fill in "credentials".`,
    ...masterSteps,
    `${gitroots} doctor`,
    `${gitroots} sync --dry-run, and then without --dry-run`,
    `${gitroots} serve, or ${gitroots} setup to run it as a service`,
    `Point a push webhook at /webhook, with the secret in ${join(dirname(config.file), 'webhook.secret')} (docs/webhooks.md).`,
  ];
  return [
    ...written.map((path) => `Wrote ${path}`),
    ...kept.map((path) => `Kept ${path}`),
    '\nNext:',
    ...steps.map((step, at) => `  ${at + 1}. ${step}`),
  ].join('\n');
}
