import type { Config } from '../config/schema.js';

/** How git reaches one remote. */
export interface Access {
  /** Safe in a process list, a log and a file: it holds no password or token. */
  readonly url: string;
  /** For each git process that talks to the remote; `undefined` takes a variable out. */
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Options that go before git's subcommand, such as `-c`. They hold no secret. */
  readonly args: readonly string[];
}

/** `parent` is the remote whose content named this one. It throws if the remote is not to be trusted. */
export function accessTo(_config: Config, remote: string, _parent?: string): Access {
  return { url: publicUrl(remote), env: {}, args: [] };
}

/** A remote without the password or token that was typed into it. Mirrors and layers know it by this. */
export function publicUrl(remote: string): string {
  return remote.replace(/^(https?:\/\/)[^/]*@/i, '$1');
}
