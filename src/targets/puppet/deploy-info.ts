import { deflateSync } from 'node:zlib';
import type { Commit } from '../../git/repository.js';
import { emptyFolder, fileOf, folderOf, type Folder } from '../../plan/manifest.js';
import { withNode } from '../../plan/paths.js';
import { shortName } from '../../plan/refs.js';
import type { Build } from '../master.js';

/** Adds the two things that `config_version` scripts read: r10k's record of the deploy, and a stub `.git`. */
export function withDeployInfo(manifest: Folder, build: Build): Folder {
  const record = fileOf(`${JSON.stringify(r10kRecord(build), null, 2)}\n`);
  return withNode(withNode(manifest, '.r10k-deploy.json', record), '.git', stubRepository(build.commit));
}

function r10kRecord({ environment, commit, layers, startedAt }: Build): object {
  return {
    name: environment.branch,
    signature: commit.id,
    started_at: rubyTime(startedAt),
    finished_at: rubyTime(new Date()),
    deploy_success: true,
    module_deploys: layers
      .filter(({ info }) => info.kind !== 'source')
      .map(({ info }) => ({
        name: info.name,
        version: info.version ?? (info.ref === undefined ? info.commit : shortName(info.ref)),
        sha: info.commit ?? null,
      })),
  };
}

function rubyTime(time: Date): string {
  return `${time.toISOString().slice(0, 19).replace('T', ' ')} +0000`;
}

/** A shallow repository of one commit object: enough for `git rev-parse HEAD` and `git log -1`. */
function stubRepository({ id, raw }: Commit): Folder {
  const object = deflateSync(Buffer.concat([Buffer.from(`commit ${raw.length}\0`), raw]));
  const config =
    id.length === 40
      ? '[core]\n\trepositoryformatversion = 0\n'
      : '[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n';
  return folderOf([
    ['HEAD', fileOf(`${id}\n`)],
    ['shallow', fileOf(`${id}\n`)],
    ['config', fileOf(config)],
    ['refs', emptyFolder],
    ['objects', withNode(emptyFolder, `${id.slice(0, 2)}/${id.slice(2)}`, fileOf(object))],
  ]);
}
