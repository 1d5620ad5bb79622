import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import type { ForgeConfig } from '../../../config/sections/puppet.js';
import { Failure } from '../../../system/errors.js';
import { parseJson } from '../../../system/files.js';
import { isVersion } from '../puppetfile/module.js';
import { get, type Body } from './http.js';
import type { Release } from './release.js';
import { limited, tooLarge } from './size-limit.js';

const mostAnswerBytes = 32 * 1024 * 1024;

const moduleAnswer = z.object({
  current_release: z.object({ version: z.string().refine(isVersion) }).nullish(),
  deprecated_at: z.string().nullish().catch(undefined),
  superseded_by: z.object({ slug: z.string() }).nullish().catch(undefined),
});

const releaseAnswer = z.object({
  file_uri: z.string(),
  file_sha256: z.string().nullish(),
  file_md5: z.string().nullish(),
  module: z.object({ deprecated_at: z.string().nullish() }).nullish().catch(undefined),
});

export interface CurrentRelease {
  readonly version: string;
  readonly deprecated: boolean;
  /** The module to use in place of a deprecated one. */
  readonly successor?: string;
}

export async function currentRelease(forge: string, module: string, config: ForgeConfig): Promise<CurrentRelease> {
  const answer = await ask(new URL(`v3/modules/${encodeURIComponent(module)}`, forge), moduleAnswer, config);
  if (answer?.current_release) {
    const { current_release, deprecated_at, superseded_by } = answer;
    return { version: current_release.version, deprecated: Boolean(deprecated_at), successor: superseded_by?.slug };
  }
  const lack = answer ? 'release of' : 'module';
  throw new Failure('module_missing', `${forge} has no ${lack} ${module}. Check the name.`);
}

/** Saves a release's archive as `file`, and checks it against every checksum that is known for it. */
export async function download(release: Release, file: string, config: ForgeConfig): Promise<{ deprecated: boolean }> {
  const { forge, module, version } = release;
  const slug = encodeURIComponent(`${module}-${version}`).replaceAll('%2B', '+');
  const answer = await ask(new URL(`v3/releases/${slug}`, forge), releaseAnswer, config);
  if (answer === undefined)
    throw new Failure('module_missing', `${forge} has no version ${version} of ${module}. Check the name and version.`);
  if (!answer.file_sha256 && !answer.file_md5 && !release.sha256)
    throw new Failure('forge_checksum', `${forge} gives no checksum for ${module} ${version}, so it is not used.`);

  // A mirror's path belongs in front of a file_uri, although that starts with a slash.
  const url = new URL(answer.file_uri.replace(/^\/(?!\/)/, ''), forge);
  // MD5 is made only where there is nothing better, as FIPS mode forbids it.
  const algorithms = answer.file_sha256 ? ['sha256'] : ['sha256', 'md5'];
  const sums = await get(url, config, (body) => save(body, file, algorithms, config));
  if (sums === undefined) throw new Failure('module_missing', `${forge} lists ${url.href}, but does not have it.`);
  const [sha256, md5] = sums;
  check(md5 ?? sha256, answer.file_sha256 || answer.file_md5, 'the Forge', url);
  check(sha256, release.sha256, ':sha256sum', url);
  return { deprecated: Boolean(answer.module?.deprecated_at) };
}

function check(actual: string | undefined, expected: string | null | undefined, who: string, url: URL): void {
  if (!expected || actual === expected.toLowerCase()) return;
  throw new Failure('forge_checksum', `${url.href} has the checksum ${actual}, but ${who} says ${expected}.`);
}

async function save(body: Body, file: string, algorithms: readonly string[], config: ForgeConfig): Promise<string[]> {
  const hashes = algorithms.map((algorithm) => createHash(algorithm));
  async function* hashed(): Body {
    for await (const chunk of limited(body, config.max_size_mb * 2 ** 20, () => tooLarge(config.max_size_mb))) {
      for (const hash of hashes) hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(hashed, createWriteStream(file));
  return hashes.map((hash) => hash.digest('hex'));
}

function ask<T>(url: URL, schema: z.ZodType<T>, config: ForgeConfig): Promise<T | undefined> {
  const notForge = (): Failure =>
    new Failure('forge_failed', `${url.href} did not answer as the Forge's v3 API does. Check forge.url.`);
  return get(url, config, async (body) => {
    const text = (await buffer(limited(body, mostAnswerBytes, notForge))).toString();
    const answer = schema.safeParse(parseJson(text));
    if (!answer.success) throw notForge();
    return answer.data;
  });
}
