import { setTimeout } from 'node:timers/promises';
import { readSecret } from '../../../config/secret.js';
import type { ForgeConfig } from '../../../config/sections/puppet.js';
import { Failure, messageOf } from '../../../system/errors.js';
import { basicAuthorization, send, type HttpOptions } from '../../../system/http-client.js';

export type Body = AsyncIterable<Buffer>;

const tries = 4;
const firstPauseMs = 250;
const longestPauseMs = 30_000;
const mostRedirects = 5;

/** The server is there, and may well answer later. */
class Busy extends Error {
  constructor(
    status: number,
    readonly pauseMs: number,
  ) {
    super(`it answered ${status}`);
  }
}

/**
 * Gets a URL and gives what `read` makes of its body, or `undefined` for a 404. It tries again after a 429, a 5xx or
 * a broken connection, so `read` may be called more than once.
 */
export async function get<T>(url: URL, config: ForgeConfig, read: (body: Body) => Promise<T>): Promise<T | undefined> {
  for (let attempt = 1; ; attempt++) {
    const signal = AbortSignal.timeout(Math.ceil(config.timeout * 1000));
    try {
      return await getOnce(url, config, signal, read);
    } catch (error) {
      if (error instanceof Failure || isDiskError(error)) throw error;
      if (signal.aborted)
        throw new Failure('forge_unreachable', `${url.href} took over ${config.timeout} s. Raise forge.timeout.`);
      if (attempt === tries) {
        const code = error instanceof Busy ? 'forge_failed' : 'forge_unreachable';
        throw new Failure(code, `${url.href} failed ${tries} times: ${messageOf(error)}.`, { cause: error });
      }
      const asked = error instanceof Busy ? error.pauseMs : 0;
      await setTimeout(Math.min(Math.max(asked, firstPauseMs * 2 ** (attempt - 1)), longestPauseMs));
    }
  }
}

async function getOnce<T>(first: URL, config: ForgeConfig, signal: AbortSignal, read: (body: Body) => Promise<T>) {
  let url = first;
  for (let redirects = 0; redirects <= mostRedirects; redirects++) {
    const options = { headers: { authorization: authorization(url, config) }, tls: { ca: config.ca }, signal };
    const answer = await send(url, { ...options, proxy: proxyFor(url, config) }, async (reply) => {
      const { statusCode: status, headers } = reply;
      if (status === 200) return { value: await read(reply.body) };
      if (status === 404) return {};
      if (status === 429 || status >= 500) throw new Busy(status, retryAfterMs(String(headers['retry-after'])));
      if (status >= 300 && status <= 399 && typeof headers.location === 'string') return { location: headers.location };
      const advice = status === 401 || status === 403 ? ' Check forge.token_file.' : '';
      throw new Failure('forge_failed', `${first.href} answered ${status}.${advice}`);
    });
    if (answer.location === undefined) return answer.value;
    url = new URL(answer.location, url);
  }
  throw new Failure('forge_failed', `${first.href} redirects more than ${mostRedirects} times. Check forge.url.`);
}

/** Only for the configured Forge: a redirect, a `file_uri` and a Puppetfile may each name any host. */
function authorization(url: URL, config: ForgeConfig): string | undefined {
  const forge = new URL(config.url);
  if (url.origin !== forge.origin) return undefined;
  const token = readSecret('forge.token_file', config.token, config.token_file);
  if (token !== undefined) return token.includes(' ') ? token : `Bearer ${token}`;
  return basicAuthorization(forge);
}

function proxyFor(url: URL, { proxy }: ForgeConfig): HttpOptions['proxy'] {
  if (proxy === undefined && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)) return undefined;
  return { url: proxy };
}

function retryAfterMs(header: string): number {
  return (/^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0;
}

function isDiskError(error: unknown): boolean {
  return error instanceof Error && 'syscall' in error && ('path' in error || /ENOSPC|EDQUOT/.test(error.message));
}
