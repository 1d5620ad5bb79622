import { randomBytes } from 'node:crypto';
import { lstatSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseConfig } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { UsageError } from '../../system/errors.js';
import { ifExists, makeFolder, writeNew } from '../../system/files.js';
import { readTypedFile } from '../../system/text.js';
import { loadSetup, type TargetType } from '../../targets/index.js';
import { builtInTemplate, loadTemplate } from '../../targets/template.js';
import { readRemote } from './remote.js';

export interface InitOptions {
  readonly type: TargetType;
  readonly remote: string;
  readonly file: string;
  /** Where `/` is, when looking for an installed master. */
  readonly root?: string;
}

export interface Initialised {
  readonly config: Config;
  readonly written: readonly string[];
  /** Secrets that were there already. */
  readonly kept: readonly string[];
  /** What is left to do on the master. */
  readonly masterSteps: readonly string[];
}

/** Writes a first config and its secrets: all of them, or nothing. */
export async function init({ type, remote: typed, file: given, root = '/' }: InitOptions): Promise<Initialised> {
  const file = resolve(given);
  if (exists(file)) {
    throw new UsageError(
      'config_exists',
      `${file} exists, and is left as it is. Edit it, or name another file with --config.`,
    );
  }
  const remote = readRemote(typed);
  const setup = await loadSetup(type);
  if (setup === undefined) throw new UsageError('type_invalid', `init cannot write a target of type "${type}".`);
  const top = loadTemplate(builtInTemplate('init/gitroots.yaml.hbs')).render({
    remote: { ...remote, token: remote.token !== undefined },
  });
  const text = top + setup.firstTarget(remote.url, root);
  const config = parseConfig(text, file);

  const beside = (name: string): string => join(dirname(file), name);
  const secrets = new Map(
    ['webhook.secret', 'api.token'].map((name) => [beside(name), randomBytes(32).toString('hex')]),
  );
  if (remote.token !== undefined) {
    const tokenFile = beside('remote.token');
    if (exists(tokenFile) && readTypedFile(tokenFile).trim() !== remote.token) {
      throw new UsageError(
        'secret_exists',
        `${tokenFile} holds another token. Move it away, or leave the token out of the URL.`,
      );
    }
    secrets.set(tokenFile, remote.token);
  }
  const kept = [...secrets.keys()].filter(exists);
  const files = [...secrets].flatMap(([path, secret]) =>
    kept.includes(path) ? [] : { path, text: `${secret}\n`, mode: 0o600 },
  );
  const masterSteps = Object.values(config.targets).flatMap((target) => setup.nextSteps?.(target) ?? []);
  return { config, kept, masterSteps, written: writeAll([...files, { path: file, text, mode: 0o644 }]) };
}

function writeAll(files: readonly { path: string; text: string; mode: number }[]): string[] {
  const written: string[] = [];
  try {
    for (const { path, text, mode } of files) {
      makeFolder(dirname(path));
      writeNew(path, text, { mode, durable: true });
      written.push(path);
    }
    return written;
  } catch (error) {
    for (const path of written) rmSync(path);
    if (!(error instanceof Error && /EACCES|EPERM|EROFS/.test(error.message))) throw error;
    throw new UsageError('permission_denied', `${error.message}. Run it as root, or name another file with --config.`);
  }
}

function exists(path: string): boolean {
  return ifExists(() => lstatSync(path)) !== undefined;
}
