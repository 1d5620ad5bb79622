import type { Config } from '../config/schema.js';
import type { Token } from '../http/auth.js';
import { readTokens } from './credentials.js';

export function readApiTokens(config: Config): Token[] {
  return readTokens(config).map((secret) => ({ secret, caller: { name: 'api.token', role: 'admin' } }));
}
