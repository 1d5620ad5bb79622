import type { PuppetTarget } from '../../config/sections/puppet.js';
import { Failure, UsageError, messageOf } from '../../system/errors.js';
import { readWhole } from '../../plan/content.js';
import { fileOf, type Folder } from '../../plan/manifest.js';
import { nodeAt, withNode } from '../../plan/paths.js';
import type { Environment } from '../master.js';
import { builtInTemplate, loadTemplate } from '../template.js';
import { faultInEnvironmentConf } from './environment-conf-fault.js';
import { followLinks } from './follow-links.js';

const file = 'environment.conf';

export interface ConfTemplate {
  /** Changes whenever what it renders may. */
  readonly fingerprint: string;
  render(environment: Environment): string;
}

/** Loads the template and tries it, so that a broken one is found before any environment needs it. */
export function loadConfTemplate(target: string, config: PuppetTarget): ConfTemplate {
  const template = loadTemplate(config.template ?? builtInTemplate('environment.conf.hbs'));
  const render = ({ name, branch, path }: Omit<Environment, 'isDefault'>): string => {
    const text = template.render({ target, dir: config.dir, environment: { name, branch, path } });
    const fault = faultInEnvironmentConf(text);
    if (fault === undefined) return text;
    throw new Failure('template_failed', `The template ${template.path} renders an invalid ${file}: ${fault}`);
  };
  try {
    const sample = render({ name: 'production', branch: 'production', path: `${config.dir}/production` });
    return { fingerprint: template.source + sample, render };
  } catch (error) {
    throw new UsageError('template_failed', messageOf(error), { cause: error });
  }
}

/** Adds the template's file where the branch has none, and refuses one that Puppet could not read. */
export async function withEnvironmentConf(
  manifest: Folder,
  environment: Environment,
  template: ConfTemplate,
): Promise<Folder> {
  if (nodeAt(manifest, file) === undefined) return withNode(manifest, file, fileOf(template.render(environment)));
  const node = followLinks(manifest, file);
  if (node === undefined) return manifest;
  const fault = node.kind === 'file' ? faultInBytes(await readWhole(node)) : 'it is a folder. Make it a file.';
  if (fault === undefined) return manifest;
  throw new Failure(
    'environment_conf_invalid',
    `${file} would break puppetserver's list of environments for everybody: ${fault}`,
  );
}

function faultInBytes(bytes: Buffer): string | undefined {
  const text = bytes.toString();
  return Buffer.from(text).equals(bytes) ? faultInEnvironmentConf(text) : 'it is not UTF-8 text. Save it as UTF-8.';
}
