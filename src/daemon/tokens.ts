import type { Config } from '../config/schema.js';
import { readTokens } from '../config/secret.js';
import type { Token } from '../http/auth.js';
import type { Caller } from '../http/route.js';
import { UsageError } from '../system/errors.js';

export function readApiTokens({ api }: Config): Token[] {
  const admin: Caller = { name: 'api.token', role: 'admin' };
  const tokens = [
    ...readTokens('api', api).map((secret) => ({ secret, caller: admin })),
    ...api.tokens.flatMap(({ name, role, targets, ...keys }, at) =>
      readTokens(`api.tokens[${at}]`, keys).map((secret) => ({ secret, caller: { name, role, targets } })),
    ),
  ];
  for (const { secret, caller } of tokens) {
    const other = tokens.find((one) => one.secret === secret && one.caller.name !== caller.name);
    if (other === undefined) continue;
    const names = `"${caller.name}" and "${other.caller.name}"`;
    throw new UsageError('token_shared', `api: the tokens ${names} have the same value. Give each its own.`);
  }
  return tokens;
}
