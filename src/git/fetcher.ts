import { commitOf, type Refs } from '../plan/refs.js';
import { toProblem } from '../system/errors.js';
import {
  fetchAll,
  fetchCommit,
  fetchProtected,
  fetchSome,
  listRefs,
  lookUpRef,
  type Fetch,
  type Listing,
} from './fetch.js';
import { parseRefList } from './ref-list.js';

/**
 * What one run asks of one remote. It asks nothing twice. If the remote fails, each call gives the last fetched refs,
 * and throws only when there are none.
 */
export class Fetcher {
  /** How far it has fetched. */
  state: 'nothing' | 'some' | 'all' | 'failed' = 'nothing';
  failure: unknown;
  private calls = 0;
  private readonly fresh = new Set<string>();
  private readonly asked = new Map<string, Promise<unknown>>();
  private listing: Promise<Listing & { readonly refs: () => Refs }> | undefined;
  private whole: Promise<Refs> | undefined;
  private healing: Promise<Refs> | undefined;

  /** `onStale` hears that the last fetched refs stand in. */
  constructor(
    readonly fetch: Fetch,
    private readonly onStale: (error: unknown) => void,
  ) {}

  /** Whether it is waiting for the remote. */
  get isBusy(): boolean {
    return this.calls > 0;
  }

  isFresh(ref: string): boolean {
    return this.state === 'all' || this.fresh.has(ref);
  }

  /** The refs that are fresh, or `all`. */
  freshRefs(): 'all' | ReadonlySet<string> {
    return this.state === 'all' ? 'all' : new Set(this.fresh);
  }

  all(): Promise<Refs> {
    const fetchWhole = async (): Promise<Refs> => {
      const refs = await fetchAll(this.fetch, await this.list());
      this.state = 'all';
      return refs;
    };
    return (this.whole ??= this.track(fetchWhole()).catch((error: unknown) => this.fallBack(error)));
  }

  /** Refs that a push has named. */
  async some(refs: readonly string[], isUrgent: boolean): Promise<Refs> {
    const { fetch } = this;
    if (fetch.mirror.refs() === undefined || this.state === 'all' || this.state === 'failed') return this.all();
    try {
      if (isUrgent) await Promise.all(refs.map((ref) => this.once(ref, () => fetchProtected(fetch, ref))));
      else if (refs.length > 0) await this.once(JSON.stringify(refs), () => fetchSome(fetch, refs));
    } catch (error) {
      return this.after(error);
    }
    return this.answered(refs);
  }

  /** For a protected environment: lists the remote, and downloads only those of `names` that have moved. */
  async only(names: readonly string[]): Promise<Refs> {
    const { mirror } = this.fetch;
    if (mirror.refs() === undefined || this.state === 'all' || this.state === 'failed') return this.all();
    const listed = await this.list().then(
      ({ refs }) => refs(),
      () => undefined,
    );
    const known = mirror.refs();
    if (!listed || !known || listed.head !== known.head) return this.all();
    const refs = names.map((name) => (name === 'HEAD' ? `refs/heads/${listed.head}` : name));
    const moved = refs.filter((ref) => commitOf(listed, ref) !== commitOf(known, ref));
    // Only a whole fetch takes a ref away.
    if (moved.some((ref) => commitOf(listed, ref) === undefined)) return this.all();
    await this.some(moved, true);
    return this.failure === undefined ? this.answered(refs) : this.all();
  }

  /** One commit by its full id. */
  commit(id: string): Promise<unknown> {
    return this.once(id, () => fetchCommit(this.fetch, id));
  }

  /** For a ref that no mirror keeps. */
  lookUp(ref: string): Promise<string | undefined> {
    return this.once(ref, () => lookUpRef(this.fetch, ref));
  }

  /** Clones it again, once a run. */
  heal(): Promise<Refs> {
    return (this.healing ??= listRefs(this.fetch).then((listing) => fetchAll(this.fetch, listing, { afresh: true })));
  }

  /** After a short cut has failed: fetches everything, unless the remote hangs, as it would only hang again. */
  async after(error: unknown): Promise<Refs> {
    if (toProblem(error).code === 'remote_timeout') this.whole ??= Promise.resolve(this.fallBack(error));
    return this.all();
  }

  private list() {
    return (this.listing ??= this.track(listRefs(this.fetch)).then((listing) => {
      let refs: Refs | undefined;
      return { ...listing, refs: () => (refs ??= parseRefList(listing.text)) };
    }));
  }

  private once<T>(key: string, ask: () => Promise<T>): Promise<T> {
    const answer = (this.asked.get(key) as Promise<T> | undefined) ?? this.track(ask());
    this.asked.set(key, answer);
    return answer;
  }

  private track<T>(call: Promise<T>): Promise<T> {
    this.calls++;
    return call.finally(() => this.calls--);
  }

  private answered(refs: readonly string[]): Refs | Promise<Refs> {
    for (const ref of refs) this.fresh.add(ref);
    if (this.state === 'nothing' && refs.length > 0) this.state = 'some';
    return this.fetch.mirror.refs() ?? this.all();
  }

  private fallBack(error: unknown): Refs {
    this.fetch.signal.throwIfAborted();
    this.state = 'failed';
    this.failure = error;
    const known = this.fetch.mirror.refs();
    if (known === undefined) throw error;
    this.onStale(error);
    return known;
  }
}
