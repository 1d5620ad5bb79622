import { errorCode, messageOf } from '../../../system/errors.js';
import { Broken, NotFound } from '../errors.js';
import { aliasSource, findModules, type Place } from '../../../targets/puppet/installed/modulepath.js';
import { findPlans, type Plan } from './plans.js';
import { findTasks, type Task } from './tasks.js';

/** What one generation of an environment offers. */
export interface Catalog {
  readonly environment: string;
  readonly tasks: Shelf<Task>;
  readonly plans: Shelf<Plan>;
  /** Entries of the modulepath that lead where a branch may not. */
  readonly ignored: readonly string[];
  readonly aliasSource: (name: string) => string | undefined;
}

/** Each item is read when it is first asked for, and a broken one spoils no other. */
export interface Shelf<T> {
  /** Throws `NotFound` or `Broken`. */
  get(name: string): T;
  /** Sorted by name. */
  all(): { readonly sound: readonly T[]; readonly broken: readonly Broken[] };
}

export function readCatalog(environment: string, place: Place): Catalog {
  const { modules, ignored } = findModules(place);
  return {
    environment,
    tasks: shelf('task', environment, () => findTasks(modules)),
    plans: shelf('plan', environment, () => findPlans(modules)),
    ignored,
    aliasSource: (name) => aliasSource(modules, name),
  };
}

function shelf<T>(what: 'task' | 'plan', environment: string, find: () => Iterable<[string, () => T]>): Shelf<T> {
  const loaders = once(() => new Map([...find()].map(([name, load]) => [name, once(() => attempt(name, load))])));
  const attempt = (name: string, load: () => T): T | Broken => {
    try {
      return load();
    } catch (error) {
      // A fault of this machine, such as too many open files, must not be remembered as the branch's.
      if (error instanceof Error && ('syscall' in error || errorCode(error) === 'file_unreadable')) throw error;
      const kind = error instanceof Broken ? error.code : `bolt/invalid-${what}`;
      return new Broken(kind, `The ${what} ${name} is broken: ${messageOf(error)}`);
    }
  };
  return {
    get(name) {
      const item = loaders().get(name)?.();
      if (item instanceof Broken) throw item;
      if (item !== undefined) return item;
      const list = `gitroots task list ${what === 'plan' ? '--plans ' : ''}--environment ${environment}`;
      throw new NotFound(what, name, `Run "${list}" to see what there is.`);
    },
    all() {
      const items = [...loaders()].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, load]) => load());
      return {
        sound: items.filter((item): item is T => !(item instanceof Broken)),
        broken: items.filter((item) => item instanceof Broken),
      };
    },
  };
}

function once<T>(compute: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= compute());
}
