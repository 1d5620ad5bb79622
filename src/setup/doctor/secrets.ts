import { X509Certificate } from 'node:crypto';
import { constants, readFileSync, statSync } from 'node:fs';
import type { Config } from '../../config/schema.js';
import { readSecret } from '../../config/secret.js';
import { messageOf } from '../../system/errors.js';
import { publicUrl } from '../../git/access.js';
import { isWorldReadable, may, whoami } from '../../system/access.js';
import { fail, warn, type Finding } from '../../targets/finding.js';

const secretFiles = /^(?:\w*(?:token|secret|password|passphrase|creds)_file|ssh_key|key)$/;
const plainFiles = /^(?:known_hosts|ca|cert|ssh|gpg)$/;
const inlineSecrets = /^(?:token|secret|password)$/;

/** Keys that name secrets are spelled alike in every section, so this finds those of the optional parts too. */
export function filesIn(config: Config): { key: string; name: string; path: string }[] {
  return [...settingsIn(config, '', '')].flatMap(({ key, name, value: path }) =>
    path.startsWith('/') && (secretFiles.test(name) || plainFiles.test(name)) ? { key, name, path } : [],
  );
}

export function* checkSecrets(config: Config): Iterable<Finding> {
  const inline = new Set<string>();
  for (const { key, name, value } of settingsIn(config, '', '')) {
    if (inlineSecrets.test(name) || (/^(remote|proxy|url)$/.test(name) && publicUrl(value) !== value)) inline.add(key);
  }
  for (const { key, name, path } of filesIn(config)) yield* checkFile(key, name, path);
  if (inline.size > 0 && isWorldReadable(config.file)) {
    yield warn(
      `Every local user can read the secret in ${[...inline].join(', ')}. Move it to a file of its own, or run "chmod o-r ${config.file}".`,
    );
  }
  if ([config.webhook?.secret ?? [], config.webhook?.secret_file ?? []].flat().length === 0) {
    yield warn('webhook.secret_file is not set, so webhooks are refused and a push waits for the schedule.');
  }
  if (config.api.token.length + config.api.token_file.length + config.api.tokens.length === 0) {
    yield warn('api.token_file is not set, so /sync, /status and the status page are refused.');
  }
  for (const { url, ssl_verify } of config.credentials) {
    if (ssl_verify === false)
      yield warn(`ssl_verify is off for ${url}: anyone on the way can change your code. Name its "ca" instead.`);
  }
}

function* checkFile(key: string, name: string, file: string): Iterable<Finding> {
  if (!may(file, constants.R_OK)) {
    yield fail(`${key}: ${file} is missing, or ${whoami()} may not read it. As root, "gitroots hand-over" opens it.`);
    return;
  }
  try {
    if (name.endsWith('_file')) readSecret(key, undefined, file);
  } catch (error) {
    yield fail(messageOf(error));
    return;
  }
  if (secretFiles.test(name) && (statSync(file).mode & constants.S_IROTH) !== 0) {
    yield warn(`${key}: ${file} is not closed to other users. Run "chmod o-r ${file}".`);
  }
  if (name === 'ca' || name === 'cert') yield* checkCertificate(key, name, file);
}

function* checkCertificate(key: string, name: string, file: string): Iterable<Finding> {
  try {
    const { validTo } = new X509Certificate(readFileSync(file));
    // A bundle of authorities may well start with an old one.
    if (name === 'cert' && Date.parse(validTo) < Date.now())
      yield fail(`${key}: ${file} expired on ${validTo}. Renew it.`);
  } catch {
    yield fail(`${key}: ${file} is not a PEM certificate.`);
  }
}

function* settingsIn(
  value: unknown,
  key: string,
  name: string,
): Iterable<{ key: string; name: string; value: string }> {
  if (typeof value === 'string') yield { key, name, value };
  else if (Array.isArray(value)) {
    for (const [at, item] of value.entries())
      yield* settingsIn(item, typeof item === 'string' ? key : `${key}[${at}]`, name);
  } else if (value instanceof Object) {
    for (const [inner, item] of Object.entries(value))
      yield* settingsIn(item, key === '' ? inner : `${key}.${inner}`, inner);
  }
}
