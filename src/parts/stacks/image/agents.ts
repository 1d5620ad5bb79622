import { join } from 'node:path';
import type { ImageJob } from './job.js';

export interface Agent {
  readonly name: 'puppet' | 'salt';
  readonly argv: readonly string[];
  readonly goodCodes: readonly number[];
  /** Becomes the file `minion` in the build's folder. */
  readonly config: string;
}

// As enter.sh lays them out.
export const buildFolder = '/run/gitroots';
const environments = `${buildFolder}/environments`;
const support = `${buildFolder}/support`;

export function agentFor(job: ImageJob): Agent {
  return job.salt ? salt(job, job.salt) : puppet(job);
}

/** Given no manifest and an empty stdin, Puppet takes the one that environment.conf names, as a server would. */
function puppet({ record: { environment, hostname } }: ImageJob): Agent {
  const settings = {
    environmentpath: environments,
    environment,
    certname: hostname.toLowerCase(),
    factpath: `${support}/puppet`,
    color: 'false',
  };
  const options = Object.entries(settings).map(([key, value]) => `--${key}=${value}`);
  // Without detailed exit codes, it exits 0 when resources fail. With them, 2 means that it made changes.
  const argv = ['puppet', 'apply', '--detailed-exitcodes', '--no-noop', ...options];
  return { name: 'puppet', argv, goodCodes: [0, 2], config: '' };
}

/** Any branch is served as `base`, which suits top files keyed by `base` and by `{{ saltenv }}` alike. */
function salt({ record: { environment, hostname } }: ImageJob, roots: NonNullable<ImageJob['salt']>): Agent {
  const base = (folders: readonly string[]) => ({
    base: folders.map((folder) => join(environments, environment, folder)),
  });
  const config = {
    id: hostname,
    file_client: 'local',
    file_roots: base(roots.states),
    pillar_roots: base(roots.pillar),
    states_dirs: [`${support}/salt`],
    // Keys and caches, which hold pillar, must not end up on every node.
    root_dir: `${buildFolder}/salt`,
  };
  const options = [`--config-dir=${buildFolder}`, '--retcode-passthrough', '--no-color', '--state-output=mixed'];
  const argv = ['salt-call', '--local', ...options, 'state.apply'];
  return { name: 'salt', argv, goodCodes: [0], config: JSON.stringify(config) };
}
