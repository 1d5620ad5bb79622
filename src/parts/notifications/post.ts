import { readFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { Failure, messageOf } from '../../system/errors.js';

export interface Post {
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body: object;
  readonly ca: string | undefined;
}

const attemptMs = 10_000;
const pausesMs = [500, 2000, 8000];
/** GitLab answers 409 while another status of the commit is being written. */
const passing = new Set([408, 409, 429, 500, 502, 503, 504]);

const advice: Readonly<Record<number, string>> = {
  401: 'the token is wrong or has expired',
  403: 'the token or URL lacks the right to do this',
  404: 'the URL is wrong, or the token cannot see the repository',
};

/** Sends JSON, and tries again after what may pass. Its errors quote neither the URL nor the answer: both may be secret. */
export async function post(message: Post, signal: AbortSignal): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    const outcome = await send(message, signal).catch(messageOf);
    if (typeof outcome === 'number' && outcome >= 200 && outcome < 300) return;
    const pause = pausesMs[attempt];
    if (typeof outcome === 'number' && (pause === undefined || !passing.has(outcome))) {
      throw new Failure(
        'report_failed',
        `it answered HTTP ${outcome}${outcome in advice ? ` (${advice[outcome]})` : ''}`,
      );
    }
    const mayGoOn = pause !== undefined && (await setTimeout(pause, true, { signal }).catch(() => false));
    if (!mayGoOn)
      throw new Failure('report_failed', typeof outcome === 'number' ? `it answered HTTP ${outcome}` : outcome);
  }
}

/** Gives the status. No redirect is followed, so a token goes only where the config says. */
async function send({ url, headers, body, ca }: Post, stop: AbortSignal): Promise<number> {
  const { EnvHttpProxyAgent, request } = await import('undici');
  const trusted = ca === undefined ? undefined : await readFile(ca);
  stop.throwIfAborted();
  // Neither a request's signal nor the dispatcher's end closes a socket that is still connecting.
  const sockets = new AbortController();
  const { signal } = sockets;
  const dispatcher = new EnvHttpProxyAgent({
    connect: { ca: trusted, signal },
    requestTls: { ca: trusted, signal },
    proxyTls: { ca: undefined, signal },
  });
  const end = (reason: string): void => {
    void dispatcher.destroy(new Error(reason));
    sockets.abort();
  };
  const onStop = (): void => end('it had not answered when gitroots stopped');
  const limit = globalThis.setTimeout(() => end(`it did not answer within ${attemptMs / 1000} s`), attemptMs);
  stop.addEventListener('abort', onStop);
  try {
    const answer = await request(url, {
      dispatcher,
      method: 'POST',
      headers: { 'content-type': 'application/json', 'user-agent': 'gitroots', ...headers },
      body: JSON.stringify(body),
    });
    await answer.body.dump();
    return answer.statusCode;
  } finally {
    clearTimeout(limit);
    stop.removeEventListener('abort', onStop);
    await dispatcher.destroy();
  }
}
