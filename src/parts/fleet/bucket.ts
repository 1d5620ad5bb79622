import { JetStreamApiCodes, JetStreamApiError, type JetStreamManager, type StreamInfo } from '@nats-io/jetstream';
import { Kvm, type KV } from '@nats-io/kv';
import { nanos } from '@nats-io/transport-node';

export interface Entry {
  readonly key: string;
  readonly revision: number;
  /** Absent once it was deleted. */
  readonly text: string | undefined;
}

/**
 * A KV bucket, always read from its leader. Nothing watches it: a watch is a consumer on one server, and stalls for
 * many seconds when that server dies, whereas a reader that keeps its own place can ask any server at any time.
 */
export interface Bucket {
  readonly kv: KV;
  /** Its last revision when it was opened. */
  readonly opened: number;
  get(key: string): Promise<Entry | undefined>;
  /** What was written after `revision` and is still kept, oldest first. */
  since(revision: number): Promise<Entry[]>;
  /** The entries whose keys begin with `key` and a dot, oldest first. With `revision`, those written after it. */
  under(key: string, revision?: number): Promise<Entry[]>;
  keys(): Promise<Set<string>>;
  /**
   * Writes only if the key is still at `revision` (0 for none), and says whether it was. This is no lock: see
   * `oldCluster`.
   */
  replace(key: string, value: object, revision: number): Promise<boolean>;
  /** Unlike a deletion, this leaves no marker among the keys, unless the bucket was made elsewhere and demands one. */
  forget(key: string): Promise<void>;
}

export interface BucketOptions {
  /** Its size, in an account that demands one. Elsewhere it has no limit, and so reserves no room. */
  readonly mebibytes: number;
  readonly history?: number;
  /** After how many seconds an entry expires. */
  readonly ttl?: number;
  readonly replicas: number;
  /**
   * A cluster before NATS 2.9.21. It checks a write's expected revision as the write arrives, so all that arrive
   * together succeed. Only 0 is checked as it is stored, and such a refusal can leave the replicas at odds after a
   * crash, so there a key's first write has no condition.
   */
  readonly oldCluster: boolean;
  /** Which settings to apply to a bucket that exists already. */
  readonly enforce: { readonly ttl: boolean; readonly replicas: boolean };
}

export async function openBucket(manager: JetStreamManager, name: string, options: BucketOptions): Promise<Bucket> {
  const { history = 1, replicas } = options;
  const ttl = Math.round((options.ttl ?? 0) * 1000);
  const create = (max_bytes?: number): Promise<KV> =>
    new Kvm(manager.jetstream()).create(name, { history, ttl, replicas, allow_direct: false, max_bytes });
  const kv = await create().catch((error: unknown) => {
    if (error instanceof JetStreamApiError && error.code === maxBytesRequired)
      return create(options.mebibytes * 2 ** 20);
    throw error;
  });
  const [stream, prefix] = [`KV_${name}`, `$KV.${name}.`];
  const { created, config, state } = await manager.streams.info(stream);
  if (options.enforce.ttl && config.max_age !== nanos(ttl)) {
    await manager.streams.update(stream, { max_age: nanos(ttl), duplicate_window: nanos(Math.min(ttl, 120_000)) });
  }
  if (options.enforce.replicas && config.num_replicas !== replicas) {
    await manager.streams.update(stream, { num_replicas: replicas });
  }

  async function info(request?: { subjects_filter: string }): Promise<StreamInfo> {
    const now = await manager.streams.info(stream, request);
    // Its revisions start again at 1, so every reader's place in it is void.
    if (Date.parse(now.created) !== Date.parse(created)) throw new Error(`the bucket ${name} was made anew`);
    return now;
  }

  async function read(request: { last_by_subj: string } | { seq: number; next_by_subj: string }) {
    const message = await manager.streams.getMessage(stream, request);
    if (!message) return undefined;
    const text = message.header.has('KV-Operation') ? undefined : message.string();
    return { key: message.subject.slice(prefix.length), revision: message.seq, text };
  }

  const get: Bucket['get'] = (key) => read({ last_by_subj: prefix + key });

  async function readAfter(revision: number, pattern: string): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (;;) {
      const entry = await read({ seq: (entries.at(-1)?.revision ?? revision) + 1, next_by_subj: prefix + pattern });
      if (!entry) return entries;
      entries.push(entry);
    }
  }

  return {
    kv,
    opened: state.last_seq,
    get,
    since: async (revision) => ((await info()).state.last_seq === revision ? [] : readAfter(revision, '>')),
    under: (key, revision = 0) => readAfter(revision, `${key}.>`),
    async keys() {
      const { subjects = {} } = (await info({ subjects_filter: `${prefix}>` })).state;
      return new Set(Object.keys(subjects).map((subject) => subject.slice(prefix.length)));
    },
    async replace(key, value, revision) {
      const previousSeq = revision === 0 && options.oldCluster ? undefined : revision;
      try {
        await kv.put(key, JSON.stringify(value), { previousSeq });
        return true;
      } catch (error) {
        if (error instanceof JetStreamApiError && lostRace.includes(error.code)) return false;
        throw error;
      }
    },
    async forget(key) {
      // Not a purge: NATS 2.9.10 replays that after a crash as one of all older entries, whatever their keys.
      const entry = await get(key);
      if (entry?.text === undefined) return;
      if (config.deny_delete) await kv.delete(key);
      else await manager.streams.deleteMessage(stream, entry.revision, false);
    },
  };
}

const maxBytesRequired = 10113;

const lostRace: readonly number[] = [
  JetStreamApiCodes.StreamWrongLastSequence,
  JetStreamApiCodes.StreamWrongLastSequenceUnknown,
];
