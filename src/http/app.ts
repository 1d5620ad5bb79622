import type { RequestListener } from 'node:http';
import { finished } from 'node:stream';
import Router, { type RouterContext } from '@koa/router';
import Koa from 'koa';
import { Failure, UsageError, messageOf, toProblem } from '../system/errors.js';
import { redact } from '../system/secrets.js';
import { identify, type Token } from './auth.js';
import { readParameters } from './parameters.js';
import { requireAllTargets, requireRole } from './roles.js';
import { HttpError, type Answer, type Route, type RouteRequest } from './route.js';

export interface App {
  readonly handle: RequestListener;
  /** Tells the routes that are still at work that the daemon stops. */
  abort(): void;
}

interface AppContext {
  readonly log: Readonly<Record<'debug' | 'warn' | 'error', (message: string, fields?: object) => void>>;
  /** Read for each request, as a reload replaces the tokens. */
  readonly state: { readonly tokens: readonly Token[] };
}

/** A client that stops reading its answer is dropped after this long. */
const stalledMs = 60_000;

export function createApp(
  { log, state }: AppContext,
  routes: readonly Route[],
  count: (route: string, status: number) => void,
): App {
  const open = new Set<AbortController>();
  let stopping = false;

  async function answer(route: Route, context: RouterContext): Promise<Answer> {
    if (route.role === undefined) {
      if (route.auth !== 'none') route.auth.check?.(context.headers);
      return route.handle(await read(route, context));
    }
    const caller = identify(context.headers, state.tokens, route.method === 'GET');
    requireRole(caller, route.role, 'this route');
    if (!route.keepsToTargets) requireAllTargets(caller, 'this route');
    return route.handle({ ...(await read(route, context)), caller });
  }

  async function read(route: Route, context: RouterContext): Promise<RouteRequest<Record<string, unknown>>> {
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
