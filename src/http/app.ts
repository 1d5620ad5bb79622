import type { RequestListener } from 'node:http';
import { finished } from 'node:stream';
import Router, { type RouterContext } from '@koa/router';
import Koa from 'koa';
import { Failure, UsageError, messageOf, toProblem, type Problem } from '../system/errors.js';
import { redact } from '../system/secrets.js';
import { identify, isFromPage, unidentified, type Token } from './auth.js';
import { readParameters } from './parameters.js';
import { admit } from './roles.js';
import { HttpError, type Answer, type Caller, type Route } from './route.js';

export interface App {
  readonly handle: RequestListener;
  /** Tells the routes that are still at work that the daemon stops. */
  abort(): void;
}

/** A request that was turned away for its token or secret. */
export interface Refusal extends Problem {
  readonly route: Route;
  readonly caller: Caller | undefined;
  readonly parameters: Readonly<Record<string, unknown>> | undefined;
  readonly client: string;
}

const refusalCodes = ['unauthorized', 'forbidden', 'not_configured'];

interface AppContext {
  readonly log: Readonly<Record<'debug' | 'warn' | 'error', (message: string, fields?: object) => void>>;
  /** Read for each request, as a reload replaces the tokens. */
  readonly state: { readonly tokens: readonly Token[] };
  readonly refused?: (refusal: Refusal) => void;
}

/** A client that stops reading its answer is dropped after this long. */
const stalledMs = 60_000;

export function createApp(
  { log, state, refused }: AppContext,
  routes: readonly Route[],
  count: (route: string, status: number) => void,
): App {
  const open = new Set<AbortController>();
  let stopping = false;

  async function answer(route: Route, context: RouterContext): Promise<Answer> {
    const { headers, ip: client } = context;
    const readOnly = route.method === 'GET';
    const takesBasic = readOnly || isFromPage(headers);
    // A login prompt would keep the page from learning that its token is no longer taken.
    const prompts = isFromPage(headers) ? headers.authorization === undefined : readOnly;
    const caller = route.role || route.auth === 'none' ? identify(headers, state.tokens, takesBasic) : undefined;
    let parameters: Refusal['parameters'];
    try {
      if (route.role === undefined) {
        if (route.auth !== 'none') route.auth.check?.(headers);
        return await route.handle({ ...(await read(route, context)), caller });
      }
      if (caller === undefined) throw unidentified(state.tokens, prompts);
      // A refusal goes before a mistake in the parameters, but says what was asked for if that can be read.
      const reading = read(route, context);
      parameters = (await reading.catch(() => undefined))?.parameters;
      admit(caller, route, parameters?.target);
      return await route.handle({ ...(await reading), caller });
    } catch (error) {
      const { code, message } = toProblem(error);
      // A browser first asks without a password, to learn that it needs one.
      const isAttempt = !takesBasic || headers.authorization !== undefined;
      if (isAttempt && refusalCodes.includes(code)) refused?.({ route, caller, parameters, client, code, message });
      throw error;
    }
  }

  async function read(route: Route, context: RouterContext) {
    const { headers, req: message, res: response } = context;
    const controller = new AbortController();
    open.add(controller);
    response.once('close', () => {
      open.delete(controller);
      if (!response.writableFinished) controller.abort();
    });
    const parameters = await readParameters(route, message, context.params, context.query);
    if (stopping) throw new HttpError(503, 'stopping', 'The daemon is stopping. Try again in a moment.');
    return { parameters, headers, message, signal: controller.signal };
  }

  function refuse(error: unknown, context: Koa.Context): Answer {
    const status = error instanceof HttpError ? error.status : error instanceof UsageError ? 400 : 500;
    const { code, message } = toProblem(error);
    const fields = { method: context.method, path: context.path, client: context.ip, status, code };
    if (status >= 500) log.error(message, error instanceof Failure ? fields : { ...fields, error });
    else if (status !== 404) log.warn(message, fields);
    return {
      status,
      body: { code, message: redact(message) },
      headers: error instanceof HttpError ? error.headers : {},
    };
  }

  function finish(context: Koa.Context, route: string, result: Answer): void {
    if (stopping) context.set('Connection', 'close');
    send(context, result);
    count(route, context.status);
    log.debug('request', { method: context.method, path: context.path, client: context.ip, status: context.status });
  }

  const router = new Router();
  for (const route of routes) {
    router.register(route.path, [route.method], async (context) => {
      finish(context, route.path, await answer(route, context).catch((error) => refuse(error, context)));
    });
  }
  const app = new Koa();
  app.on('error', (error) => log.debug(`A connection failed: ${messageOf(error)}`));
  app.use(router.routes());
  app.use((context) => {
    const allowed = [...new Set(router.match(context.path, context.method).path.flatMap(({ methods }) => methods))];
    const error =
      allowed.length === 0
        ? new HttpError(404, 'not_found', 'There is no such route.')
        : new HttpError(405, 'method_not_allowed', `Use ${allowed.at(-1)}.`, { Allow: allowed.join(', ') });
    finish(context, 'other', refuse(error, context));
  });

  const callback = app.callback();
  return {
    handle: (request, response) => void callback(request, response),
    abort() {
      stopping = true;
      for (const controller of open) controller.abort();
    },
  };
}

function send(context: Koa.Context, { status = 200, body, type, headers }: Answer): void {
  const text = type === undefined ? `${JSON.stringify(body)}\n` : String(body);
  context.set({ 'Cache-Control': 'no-store', 'X-Content-Type-Options': 'nosniff', ...headers });
  context.status = status;
  context.type = type ?? 'application/json';
  context.body = text;
  const { req: request, res: response } = context;
  if (!context.writable) return;
  response.setTimeout(stalledMs);
  if (request.complete || context.method !== 'POST') return;
  // To close on a client that is still sending would reset the connection, and lose it this answer.
  context.respond = false;
  response.write(text);
  finished(request.resume(), () => response.end());
}
