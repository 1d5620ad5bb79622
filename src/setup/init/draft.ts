import { randomBytes } from 'node:crypto';
import { lstatSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../../system/errors.js';
import { ifExists, makeFolder, writeNew } from '../../system/files.js';
import { readTypedFile } from '../../system/text.js';
import { builtInTemplate, loadTemplate } from '../../targets/template.js';
import type { TypedRemote } from './remote.js';

/** A config that is not written yet. */
export interface Draft {
  readonly text: string;
  /** The files that go beside it, by name. One that is there already is kept. */
  readonly secrets: ReadonlyMap<string, string>;
}

/** All of a first config but its targets, for `file`. */
export function draftTop(file: string, remote?: TypedRemote): Draft {
  const text = loadTemplate(builtInTemplate('init/gitroots.yaml.hbs')).render({
    remote: { prefix: '', ...remote, token: remote?.token !== undefined },
  });
  const secrets = new Map(
    ['webhook.secret', 'api.token'].map((name) => [name, `${randomBytes(32).toString('hex')}\n`]),
  );
  if (remote?.token === undefined) return { text, secrets };
  const tokenFile = join(dirname(file), 'remote.token');
  if (exists(tokenFile) && readTypedFile(tokenFile).trim() !== remote.token) {
    throw new UsageError(
      'secret_exists',
      `${tokenFile} holds another token. Move it away, or leave the token out of the URL.`,
    );
  }
  return { text, secrets: secrets.set('remote.token', `${remote.token}\n`) };
}

/** Writes all of it, or nothing. With no `text`, it writes only the secrets. */
export function writeDraft({ text, secrets }: Partial<Draft>, file: string): { written: string[]; kept: string[] } {
  const beside = [...(secrets ?? [])].map(([name, text]) => ({ path: join(dirname(file), name), text, mode: 0o600 }));
  const kept = beside.map(({ path }) => path).filter(exists);
  const files = [...beside, ...(text === undefined ? [] : [{ path: file, text, mode: 0o644 }])];
  const written: string[] = [];
  try {
    for (const { path, text, mode } of files.filter((each) => !kept.includes(each.path))) {
      makeFolder(dirname(path));
      writeNew(path, text, { mode, durable: true });
      written.push(path);
    }
    return { written, kept };
  } catch (error) {
    for (const path of written) rmSync(path);
    if (!(error instanceof Error && /EACCES|EPERM|EROFS/.test(error.message))) throw error;
    throw new UsageError('permission_denied', `${error.message}. Run it as root, or name another file with --config.`);
  }
}

export function exists(path: string): boolean {
  return ifExists(() => lstatSync(path)) !== undefined;
}
