import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { z } from 'zod';
import type { Actor } from '../config/actor.js';
import type { Role } from '../config/sections/api.js';
import { Failure } from '../system/errors.js';

/** A route as plain data: the server mounts it, and the OpenAPI file is generated from it. */
export type Route<Parameters extends z.ZodObject = z.ZodObject> = TokenRoute<Parameters> | OtherRoute<Parameters>;

/** Takes an API token: as a Bearer, or for GET as a Basic password too. */
export interface TokenRoute<Parameters extends z.ZodObject = z.ZodObject> extends Described<Parameters> {
  readonly role: Role;
  /** Says that `handle` keeps to `caller.targets`, as with `visibleTo`. Any other route refuses a token that is limited to targets. */
  readonly keepsToTargets?: true;
  /** A thrown `HttpError` is answered with its status, a `UsageError` with 400, anything else with 500. */
  handle(request: RouteRequest<z.output<Parameters>> & { readonly caller: Caller }): Answer | Promise<Answer>;
}

export interface OtherRoute<Parameters extends z.ZodObject = z.ZodObject> extends Described<Parameters> {
  readonly role?: undefined;
  readonly auth: 'none' | OwnAuth;
  handle(request: RouteRequest<z.output<Parameters>>): Answer | Promise<Answer>;
}

interface Described<Parameters extends z.ZodObject> {
  readonly method: 'GET' | 'POST';
  /** `:name` takes one segment, `*name` one or more. */
  readonly path: string;
  readonly summary: string;
  /** Its name in the audit trail, where that is not the first part of its path. */
  readonly action?: string;
  /** Taken from the path, the query and a POST's JSON body. A mistake in them is answered with 400. */
  readonly parameters?: Parameters;
  /** Describes a body that `handle` reads by itself, with `readBody`. Parameters then never come from the body. */
  readonly body?: string;
  /** By status. Refusals for a missing token or bad parameters need not be listed. */
  readonly answers: Readonly<Record<number, AnswerShape>>;
}

/** Whose token a request bore. */
export interface Caller extends Actor {
  readonly role: Role;
}

/** A secret other than the API token. */
export interface OwnAuth {
  /** OpenAPI security schemes by name, any one of which will do. */
  readonly schemes: Readonly<Record<string, Readonly<Record<string, string>>>>;
  /** Throws an `HttpError` before anything else is read. Without it, `handle` has to check. */
  check?(headers: IncomingHttpHeaders): void;
}

export interface AnswerShape {
  readonly description: string;
  /** Of a JSON answer. */
  readonly schema?: z.ZodType;
  /** The media type of any other. */
  readonly type?: string;
}

export interface RouteRequest<Parameters = unknown> {
  readonly parameters: Parameters;
  /** Set on a route that needs no token too, if the request bore one. */
  readonly caller: Caller | undefined;
  readonly headers: IncomingHttpHeaders;
  readonly message: IncomingMessage;
  /** Aborted when the client has gone, or the daemon stops. */
  readonly signal: AbortSignal;
}

export interface Answer {
  /** 200 unless given. */
  readonly status?: number;
  /** Sent as JSON, unless `type` is given. */
  readonly body: unknown;
  readonly type?: string;
  readonly headers?: Readonly<Record<string, string>>;
}

/** Answered as `{code, message}`. */
export class HttpError extends Failure {
  constructor(
    readonly status: number,
    code: string,
    message: string,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(code, message);
  }
}

/** Gives `handle` the type of its parameters. */
export function route<Parameters extends z.ZodObject>(definition: TokenRoute<Parameters>): TokenRoute;
export function route<Parameters extends z.ZodObject>(definition: OtherRoute<Parameters>): OtherRoute;
export function route(definition: Route): Route {
  return definition;
}

export const refusal = z.object({ code: z.string(), message: z.string() }).meta({ id: 'Refusal' });

const spelledFlag = z.stringbool({ truthy: ['true', '1', 'yes', 'on', ''], falsy: ['false', '0', 'no', 'off'] });

/** A boolean parameter: JSON's, or in a query `true`, `1`, `yes`, `on`, their opposites, or the bare name. */
export const flag = z
  .preprocess((value) => spelledFlag.safeParse(value).data ?? value, z.boolean('must be true or false'))
  .default(false);
