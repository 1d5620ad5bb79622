import type { Config } from '../../config/schema.js';
import { readSecret } from '../../config/secret.js';
import { UsageError } from '../../system/errors.js';

/** Every secret that a sender may prove. */
export function webhookSecrets({ webhook }: Config): string[] {
  const secrets = [
    ...(webhook?.secret ?? []).map((secret) => ['webhook.secret', secret.trim(), undefined] as const),
    ...(webhook?.secret_file ?? []).map((file) => ['webhook.secret_file', undefined, file] as const),
  ];
  return secrets.map(([key, value, file]) => {
    const secret = readSecret(key, value, file) ?? '';
    if (secret !== '' && !/[\r\n]/.test(secret)) return secret;
    const what = file === undefined ? key : `${key}: ${file}`;
    throw new UsageError(
      'secret_invalid',
      `${what} must hold one secret on one line. For several, give ${key} a list.`,
    );
  });
}
