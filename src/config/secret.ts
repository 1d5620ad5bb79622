import { UsageError, messageOf } from '../system/errors.js';
import { registerSecret } from '../system/secrets.js';
import { readTyped } from '../system/text.js';
import type { TokenKeys } from './sections/api.js';

/**
 * A secret that the config gives in place or by file; `key` names it in errors. Files are read on use, so that a
 * command which needs no secret needs no right to read it.
 */
export function readSecret(key: string, value: string | undefined, file: string | undefined): string | undefined {
  const secret = file === undefined ? value : readSecretFile(key, file);
  if (secret !== undefined) registerSecret(secret);
  return secret;
}

/** All that `token` and `token_file` give in the section `key`. */
export function readTokens(key: string, { token, token_file }: TokenKeys): string[] {
  const tokens = [
    ...token.map((value) => readSecret(`${key}.token`, value.trim(), undefined)),
    ...token_file.map((file) => readSecret(`${key}.token_file`, undefined, file)),
  ].filter((secret) => secret !== undefined);
  if (tokens.every((secret) => /^\P{Cc}+$/u.test(secret))) return tokens;
  throw new UsageError('secret_invalid', `${key}: a token must be one line of text. For several, list several files.`);
}

function readSecretFile(key: string, file: string): string {
  let secret: string;
  try {
    secret = readTyped(file).trim();
  } catch (error) {
    throw new UsageError('secret_unreadable', `${key}: cannot read ${file} (${messageOf(error)}).`);
  }
  if (secret === '') throw new UsageError('secret_empty', `${key}: ${file} is empty. Put the secret in it.`);
  return secret;
}
