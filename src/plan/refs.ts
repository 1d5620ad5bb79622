/** What a remote held at its last good fetch. */
export interface Refs {
  /** The default branch's short name, if the remote has one. */
  readonly head?: string;
  /** Commits by short name. */
  readonly branches: ReadonlyMap<string, string>;
  /** Commits by short name; an annotated tag is peeled. */
  readonly tags: ReadonlyMap<string, string>;
}

export interface ResolvedRef {
  /** The full name, such as `refs/heads/main`. */
  readonly ref: string;
  readonly commit: string;
}

/** Looks up a branch or a tag by its short or full name. A branch beats a tag. */
export function resolveRef(refs: Refs, name: string): ResolvedRef | undefined {
  const candidates = name.startsWith('refs/') ? [name] : [`refs/heads/${name}`, `refs/tags/${name}`];
  for (const ref of candidates) {
    const commit = (ref.startsWith('refs/tags/') ? refs.tags : refs.branches).get(shortName(ref));
    if (commit !== undefined) return { ref, commit };
  }
  return undefined;
}

export function commitOf(refs: Refs | undefined, name: string): string | undefined {
  return refs && resolveRef(refs, name)?.commit;
}

export function shortName(ref: string): string {
  return ref.replace(/^refs\/(heads|tags)\//, '');
}

export function looksLikeCommit(text: string): boolean {
  return /^[0-9a-f]{4,64}$/i.test(text);
}

/** Whether git would take it as the full name of a ref. */
export function isRefName(ref: string): boolean {
  // oxlint-disable-next-line no-control-regex
  return ref.startsWith('refs/') && !/[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|\/[./]|\.lock(\/|$)|[./]$/.test(ref);
}

/** Whether it is the full name of a branch or tag. Only such a name is ever put into a refspec. */
export function isValidRef(ref: string): boolean {
  return /^refs\/(heads|tags)\//.test(ref) && isRefName(ref);
}
