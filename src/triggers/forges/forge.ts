import type { IncomingHttpHeaders } from 'node:http';

/** One request, with its body as it was sent. */
export interface Delivery {
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

/** How one kind of forge speaks. */
export interface Forge {
  readonly name: string;
  recognises(headers: IncomingHttpHeaders): boolean;
  /** Whether the sender knows one of the secrets. Nothing is parsed before this. */
  verify(delivery: Delivery, secrets: readonly string[]): boolean;
  /** Whether this is a connection test that the forge cannot sign. It is answered, and nothing is done. */
  isUnsignedPing?(headers: IncomingHttpHeaders): boolean;
  /** The fields of a payload that may name who pushed, the best first. */
  readonly pusherFields: readonly string[];
  read(payload: unknown, headers: IncomingHttpHeaders): Push | Ignored;
}

/** What an event says has changed. */
export interface Push {
  /** Full names, with `undefined` for one that cannot be read. None at all means that any ref may have changed. */
  readonly refs: readonly (string | undefined)[];
  readonly repository: RepositoryNames;
  /** The account that pushed, if the forge names it. */
  readonly pusher?: string | undefined;
  /** The hook fires for every project on the forge, so most of its events are of no concern. */
  readonly everyProject?: boolean;
  /** It is word of a CI run that passed, which only webhook-go's routes take for a push. */
  readonly fromCi?: boolean;
}

/** These are only ever compared with the remotes in use, never fetched. */
export interface RepositoryNames {
  readonly urls: readonly (string | undefined)[];
  /** Such as `group/project`. */
  readonly project?: string | undefined;
  /** Where the git server keeps it. */
  readonly folder?: string | undefined;
}

export interface Ignored {
  /** Why. */
  readonly ignored: string;
  /** Set if it says that some CI has ended in this repository, well or badly. */
  readonly ciEnded?: RepositoryNames;
}

export function notAPush(event: string | undefined): Ignored {
  return { ignored: event === undefined ? 'the request names no event' : `"${event.slice(0, 80)}" is not a push` };
}
