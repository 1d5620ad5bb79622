import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadConfig } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { accessTo, publicUrl } from '../../git/access.js';
import { listFiles } from '../../git/list-files.js';
import { lookUp, serviceUser } from '../../system/accounts.js';
import { UsageError } from '../../system/errors.js';
import { ifExists } from '../../system/files.js';
import { withTemporaryFolder } from '../../system/temporary.js';
import { loadSetup } from '../../targets/index.js';
import type { Answers, Edit } from '../../targets/takeover.js';
import { readRemote } from '../init/remote.js';
import { findOrigin, type Wishes } from './find.js';
import { sketchConfig, type Sketch } from './sketch.js';
import { addSshAccess, deployKey } from './ssh.js';
import type { Terminal } from './terminal.js';

export interface SetupOptions extends Wishes, Pick<Answers, 'states' | 'pillar'> {
  readonly file: string;
  readonly listen?: string;
  /** Left out, setup asks. */
  readonly reports?: boolean;
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

export interface ConfigPlan {
  readonly config: Config;
  /** What setup has found, as a sentence. */
  readonly found: string;
  /** Absent if the config exists. */
  readonly sketch?: Sketch;
  /** How the config comes about, for the operator. */
  readonly details: readonly string[];
  /** The deploy key that has to be made, and added to the git server, before anything else. */
  readonly newKey?: string;
}

/** Works out the config, and changes nothing. */
export async function planConfig(options: SetupOptions, terminal: Terminal): Promise<ConfigPlan> {
  const { file } = options;
  if (existsSync(file)) return existing(options);
  const origin = await findOrigin(options, terminal);
  const sketch = await sketchConfig(origin, file);
  if (options.listen !== undefined) sketch.set([], { listen: options.listen });
  const ssh = await addSshAccess(sketch);
  const details = [...ssh.steps];
  const fit = origin.from === undefined ? (await loadSetup(origin.type))?.takeover.fitToRepository : undefined;
  if (fit && origin.remote !== undefined && !ssh.needsNewKey) {
    const { url } = readRemote(origin.remote);
    const files = await withTemporaryFolder((folder) => listFiles(accessTo(sketch.tryIn(folder), url), 300));
    const layout = await fit(files, { ...options, choose: (...question) => terminal.choose(...question) });
    sketch.set(['targets', origin.type], layout.target);
    sketch.set(['targets', origin.type, 'sources', 0], layout.source);
    details.push(`Serve ${layout.summary}, in place of the master's own roots.`);
  }
  const found =
    origin.from === undefined
      ? `The ${origin.type} master is to follow ${publicUrl(origin.remote)}.`
      : `The ${origin.type} master gets its code through ${origin.from}, and gitroots takes that over.`;
  const newKey = ssh.needsNewKey ? join(dirname(file), deployKey) : undefined;
  return { config: sketch.config, found, sketch, details, newKey };
}

function existing({ file, remote }: SetupOptions): ConfigPlan {
  const config = loadConfig(file);
  const url = remote && readRemote(remote).url;
  const remotes = Object.values(config.targets).flatMap(({ sources }) => sources.map((each) => publicUrl(each.remote)));
  if (url && !remotes.includes(url))
    throw new UsageError('config_exists', `${file} exists, and does not name ${url}. Edit it, or move it away.`);
  const owner = lookUp('passwd', String(ifExists(() => statSync(config.state_dir))?.uid ?? 0))?.[0];
  const others = [owner === 'root' ? undefined : owner, ...Object.values(config.targets).map((each) => each.owner)];
  const other = others.find((name) => name !== undefined && name !== serviceUser);
  if (other !== undefined) {
    const advice = `Remove "owner" and give state_dir to ${serviceUser}, or keep a unit of your own.`;
    throw new UsageError(
      'wrong_user',
      `${file} is set up for ${other}, and the service runs as ${serviceUser}. ${advice}`,
    );
  }
  return { config, found: `${file} exists, and is used as it is.`, details: [] };
}

/** What has to change on the masters' side, and what stands in the way. */
export async function planMasters({
  targets,
}: Config): Promise<{ edits: Edit[]; oldJobs: string[]; wayBack: string[] }> {
  const all = await Promise.all(
    Object.values(targets).map(async (target) => ({ target, kind: (await loadSetup(target.type))?.takeover })),
  );
  // Several targets of one master would each make the same edit.
  const edits = new Map(all.flatMap(({ target, kind }) => kind?.edits(target) ?? []).map((edit) => [edit.path, edit]));
  return {
    edits: [...edits.values()],
    oldJobs: [...new Set(all.flatMap(({ target, kind }) => kind?.oldJobs?.(target) ?? []))],
    wayBack: all.flatMap(({ target, kind }) => kind?.wayBack(target) ?? []),
  };
}
