const purging =
  'an environment holds exactly what git and its Puppetfile say, so commit other files or keep them outside it; nothing else in dir is touched';
const lastGood = 'when a remote is down or a module is missing, the last good generation stays live and the run fails';

const reasons = new Map<string, string>(
  Object.entries({
    'gitroots keeps its own mirrors in state_dir, and this folder can go after the cut-over': ['cachedir'],
    'EVERY BRANCH WILL BE DEPLOYED unless you write it as branches: {include, exclude}': ['filter_command'],
    'gitroots deploys regardless; "gitroots rollback" pins an environment': ['write_lock'],
    'gitroots logs to stderr, at log_level': ['logging'],
    'see git_timeout and forge.timeout': ['timeout'],
    'latest versions are looked up at each full sync': ['forge_cache_ttl'],
    'a module without a version stays at the one that it first got': ['force_forge_versions'],
    "write it as the source's branches.exclude": ['ignore_branch_prefixes'],
    'if "puppet generate types" needs it, name a script that adds --config as puppet_command': ['puppet_conf'],
    'use a deploy key or a token in credentials': ['github_app_id', 'github_app_key', 'github_app_ttl'],
    [purging]: [
      ...['purgedirs', 'purge_levels', 'purge_allowlist', 'purge_whitelist', 'purge_skiplist', 'purge_blacklist'],
      ...['deployment_purge_allowlist', 'deployment_purge_whitelist'],
    ],
    [lastGood]: ['use_cache_fallback', 'ignore_unreachable_modules', 'exit_if_unreachable', 'retry_git_commands'],
    'gitroots has no need of it': [
      ...['pool_size', 'provider', 'maxworker', 'maxextractworker', 'git_object_syntax_not_supported'],
      ...['clone_git_modules', 'warn_if_branch_is_missing', 'error_if_branch_is_missing'],
    ],
  }).flatMap(([reason, keys]) => keys.map((key) => [key, reason] as const)),
);

/** What the user is to be told. It names keys and never quotes their values, which may be secret. */
export class Notes {
  readonly all = new Set<string>();

  add(key: string, message: string): void {
    this.all.add(`${key}: ${message}.`);
  }

  /** Gives what the key becomes: nothing. */
  dropped(key: string, reason: string): undefined {
    this.add(key, `not carried over: ${reason}`);
  }

  /** Names each key of `rest`, which is what is left of the map at `prefix`. */
  leftOver(prefix: string, rest: object): void {
    for (const key of Object.keys(rest)) this.dropped(prefix + key, reasons.get(key) ?? 'gitroots does not know it');
  }

  path<Path extends string | undefined>(key: string, path: Path): Path {
    if (path?.startsWith('/') === false) this.add(key, "make it absolute, or it starts at the config file's folder");
    return path;
  }

  /** An HTTP URL without its login. */
  url(key: string, typed: string | undefined, scheme: 'http' | 'https'): string | undefined {
    if (typed === undefined) return undefined;
    const [, given = `${scheme}://`, login, rest] = /^(\w+:\/\/)?(.*@)?(.*)$/s.exec(typed) ?? [];
    const url = `${given}${rest}`;
    if (!/^https?:/i.test(url) || !URL.canParse(url)) return this.dropped(key, 'it is no HTTP or HTTPS URL');
    if (login !== undefined) this.add(key, 'its user and password were not copied');
    return url;
  }
}
