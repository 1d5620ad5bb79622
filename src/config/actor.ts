import type { Config } from './schema.js';

/** Who asks for something: a token, a Unix user, or the pusher that a forge named. */
export interface Actor {
  readonly name: string;
  /** The only targets that it may see and change. Left out: all. */
  readonly targets?: readonly string[] | undefined;
}

export function maySee(actor: Actor | undefined, target: string): boolean {
  return actor?.targets?.includes(target) ?? true;
}

/** The config without the targets that are closed to this actor. Whatever reads it cannot even name them. */
export function visibleTo(config: Config, actor: Actor | undefined): Config {
  if (actor?.targets === undefined) return config;
  return {
    ...config,
    targets: Object.fromEntries(Object.entries(config.targets).filter(([name]) => maySee(actor, name))),
  };
}
