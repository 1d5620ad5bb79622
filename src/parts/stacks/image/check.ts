import { existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Failure, errorCode } from '../../../system/errors.js';
import { isWithin } from '../../../plan/paths.js';
import { runCommand } from '../../../system/command.js';
import { ifExists, listFolder } from '../../../system/files.js';
import { refuseMounts } from '../trees.js';
import { namespaces } from './enter.js';
import { entryInside, hasProgram } from './inside.js';
import { recordFile, type ImageJob } from './job.js';

/** Real paths, without symlinks. */
export interface Places {
  readonly root: string;
  readonly base: string | undefined;
}

/** Refuses a build that is unsafe or cannot work. It changes nothing. */
export async function checkBuild(job: ImageJob): Promise<Places> {
  let places: Places;
  try {
    places = checkTrees(job);
  } catch (error) {
    throw errorCode(error) === 'EACCES' ? unprivileged('this user cannot even read it') : error;
  }
  if (process.geteuid?.() !== 0) throw unprivileged(`this is user ${process.geteuid?.()}`);
  const probe = await runCommand([...namespaces, 'true'], { timeout: 60 });
  if (!probe.ok) throw unprivileged(probe.stderr.trim() || `util-linux's ${namespaces[0]} ${probe.ending}`);
  return places;
}

/** Beside the image, and so on its file system: its lock, the next version, and for a moment the previous one. */
export function workshopOf(root: string): string {
  return join(dirname(root), `.${basename(root)}.gitroots`);
}

function checkTrees({ image, salt, code }: ImageJob): Places {
  const root = realPath(image.root);
  const base = image.clone_from === undefined ? undefined : realPath(image.clone_from);
  for (const path of [root, base]) {
    if (path !== undefined && isThisMachine(path)) {
      throw new Failure('image_invalid', `${path} is this machine's own root, not an image. Name another folder.`);
    }
  }
  if (isWithin(realPath(code), root) || (base !== undefined && (isWithin(base, root) || isWithin(root, base)))) {
    throw new Failure('image_invalid', `${root} overlaps clone_from or state_dir. Give the image a folder of its own.`);
  }

  // A build that was killed between its two renames has left the image as `previous`.
  const wanted = base ?? root;
  const source = [wanted, join(workshopOf(wanted), 'previous')].find((path) => existsSync(path));
  if (source === undefined || !statSync(source).isDirectory()) {
    throw new Failure('image_missing', `there is no image at ${wanted}. Make one there, or correct its path.`);
  }
  refuseMounts(source, 'below');
  if (existsSync(root)) refuseMounts(root, 'at or below');
  const agent = salt ? 'salt-call' : 'puppet';
  if (!hasProgram(source, agent)) {
    throw new Failure('agent_missing', `the image ${wanted} has no "${agent}". Install the agent in it first.`);
  }
  for (const name of ['dev', 'proc', 'sys', 'run']) {
    if (ifExists(() => lstatSync(join(source, name)))?.isDirectory() === false) {
      throw new Failure('image_invalid', `${join(wanted, name)} must be a folder, to mount on. Remove what is there.`);
    }
  }
  if (base !== undefined && existsSync(root) && !isReplaceable(root)) {
    throw new Failure('image_in_the_way', `${root} was not built by gitroots, and would be replaced. Move it aside.`);
  }
  return { root, base };
}

function isReplaceable(root: string): boolean {
  return statSync(root).isDirectory() && (listFolder(root).length === 0 || existsSync(entryInside(root, recordFile)));
}

/** By inode, which sees through a bind mount too. */
function isThisMachine(path: string): boolean {
  const [own, other] = [statSync('/'), ifExists(() => statSync(path))];
  return own.dev === other?.dev && own.ino === other.ino;
}

/** Also of what does not exist yet. */
function realPath(path: string): string {
  return ifExists(() => realpathSync(path)) ?? join(realPath(dirname(path)), basename(path));
}

function unprivileged(reason: string): Failure {
  return new Failure(
    'privileges_missing',
    `building an image needs root, with the right to make namespaces (${reason}). Use "sudo gitroots apply".`,
  );
}
