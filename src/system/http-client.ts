import type { Dispatcher } from 'undici';
import { proxyFromEnvironment } from './proxy.js';
import { registerSecret } from './secrets.js';
import { readTypedFile } from './text.js';

export interface HttpOptions {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string;
  /** PEM files. They are read for each request, as certificates are renewed while the daemon runs. */
  readonly tls?: { readonly ca?: string; readonly cert?: string; readonly key?: string };
  /** Without it the connection is direct. Without a `url`, the environment's variables choose. */
  readonly proxy?: { readonly url?: string };
  /** Seconds for the whole exchange. Without it, an answer may take any time. */
  readonly timeout?: number;
  /** Seconds to connect: 10 unless given, and no limit of its own if 0. */
  readonly connectTimeout?: number;
  readonly signal?: AbortSignal;
  readonly onConnect?: () => void;
}

export type Reply = Pick<Dispatcher.ResponseData, 'statusCode' | 'headers' | 'body'>;

/**
 * Sends one request on a connection of its own, which is closed once `read` has ended. It follows no redirect, so a
 * secret goes only where the caller sends it.
 */
export async function send<T>(url: URL | string, options: HttpOptions, read: (reply: Reply) => T): Promise<Awaited<T>> {
  const { method = 'GET', headers, body, timeout, signal } = options;
  const undici = await import('undici');
  signal?.throwIfAborted();
  // Neither a request's signal nor the dispatcher's end closes a socket that is still connecting.
  const sockets = new AbortController();
  const dispatcher = createDispatcher(undici, new URL(url), options, sockets.signal).on('connect', () =>
    options.onConnect?.(),
  );
  const end = (reason: string): void => {
    void dispatcher.destroy(new Error(reason));
    sockets.abort();
  };
  const onAbort = (): void => end('the request was aborted');
  const limit = timeout && setTimeout(() => end(`it did not answer within ${timeout} s`), timeout * 1000);
  signal?.addEventListener('abort', onAbort);
  try {
    const reply = await undici.request(url, {
      dispatcher,
      method,
      headers: { 'user-agent': 'gitroots', ...headers },
      body,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    reply.body.on('error', () => {}); // A body that is not read is cut off below.
    return await read(reply);
  } finally {
    clearTimeout(limit);
    signal?.removeEventListener('abort', onAbort);
    await dispatcher.destroy();
  }
}

/** The `authorization` header for the login in a URL, if it has one. */
export function basicAuthorization({ username, password }: URL): string | undefined {
  if (username === '') return undefined;
  const basic = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  registerSecret(basic);
  return `Basic ${basic}`;
}

function createDispatcher(
  { Agent, ProxyAgent }: typeof import('undici'),
  url: URL,
  { tls = {}, proxy, connectTimeout = 10 }: HttpOptions,
  signal: AbortSignal,
): Dispatcher {
  const [ca, cert, key] = [tls.ca, tls.cert, tls.key].map((file) => file && readTypedFile(file));
  // With no time limit, only keep-alive notices a server that has vanished.
  const connect = { ca, cert, key, signal, timeout: connectTimeout * 1000, keepAliveInitialDelay: 30_000 };
  const uri = proxy && (proxy.url ?? proxyFromEnvironment(url));
  if (uri === undefined) return new Agent({ connect });
  const token = basicAuthorization(new URL(uri));
  // Most proxies refuse a tunnel to a plain HTTP port. HTTPS gets one regardless.
  return new ProxyAgent({
    uri,
    token,
    connect,
    requestTls: connect,
    proxyTls: { ca: undefined, signal },
    proxyTunnel: false,
  });
}
