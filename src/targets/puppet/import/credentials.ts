import { isHttp, parseAddress } from '../../../plan/address.js';
import type { Credential } from '../../../config/sections/credentials.js';
import type { R10kFile } from './file.js';
import type { Notes } from './notes.js';

/** Gathers the `credentials` list: one entry for each URL. */
export class Credentials {
  private readonly byUrl = new Map<string, Credential>();

  constructor(private readonly notes: Notes) {}

  list(): Credential[] | undefined {
    return this.byUrl.size === 0 ? undefined : [...this.byUrl.values()];
  }

  /** A remote without the password or token in it, which is to go into a file. */
  remote(key: string, typed: string): string {
    // Up to the last @, as a password may hold a slash or an @ that nobody encoded.
    const [, scheme = '', login, rest] = /^(\w[\w+]*:\/\/)([^/]*|[^/]*:(?!\d+\/).*)@(.*)$/s.exec(typed) ?? [];
    if (login === undefined) return typed;
    const [user = '', password] = login.split(':');
    if (!/^https?:/i.test(scheme)) {
      if (password !== undefined) this.notes.add(key, 'its password was not copied; SSH needs a key in credentials');
      return `${scheme}${user}@${rest}`;
    }
    const url = `${scheme}${rest}`;
    if (parseAddress(url) === undefined || this.byUrl.get(url)?.token_file !== undefined) return url;
    const file = `/etc/gitroots/${key
      .replace(/\.remote$/, '')
      .replace(/\W+/g, '-')
      .replace(/-$/, '')}.token`;
    // GitHub takes a token in the user's place too.
    const isName = password && password !== 'x-oauth-basic' && /^[\w.+-]{1,30}$/.test(user);
    this.set(url, { user: isName ? user : undefined, token_file: file });
    this.notes.add(key, `its login was not copied: put the password or token into ${file}`);
    return url;
  }

  /** g10k's key of a source, which serves that source's modules too. */
  sourceKey(key: string, remote: string, path: string | undefined): void {
    if (path === undefined) return;
    if (parseAddress(remote)?.scheme !== 'ssh') return this.notes.dropped(key, 'the remote does not use SSH');
    const general = this.byUrl.get('ssh://')?.ssh_key;
    if (general !== path) this.set(general === undefined ? 'ssh://' : remote, { ssh_key: this.notes.path(key, path) });
  }

  /** r10k's `git` section and `proxy`. */
  general({ git, proxy }: R10kFile): void {
    const { notes } = this;
    this.set('ssh://', { user: git.username, ssh_key: notes.path('git.private_key', git.private_key) });
    const inherited = notes.url('git.proxy', git.proxy, 'http') ?? notes.url('proxy', proxy, 'http');
    for (const scheme of ['https://', 'http://']) this.set(scheme, { proxy: inherited });
    for (const [at, entry] of (git.repositories ?? []).entries()) {
      const { remote: typed, private_key, oauth_token, proxy: own, ...rest } = entry;
      const prefix = `git.repositories[${at}].`;
      const remote = this.remote(`${prefix}remote`, typed);
      const address = parseAddress(remote);
      const ssh = { private_key };
      const http = { oauth_token, proxy: own };
      if (address?.scheme === 'ssh') this.set(remote, { ssh_key: notes.path(`${prefix}private_key`, private_key) });
      else this.unused(prefix, ssh);
      if (address && isHttp(address)) {
        const token_file = this.tokenFile(`${prefix}oauth_token`, oauth_token);
        this.set(remote, { token_file, proxy: notes.url(`${prefix}proxy`, own, 'http') });
      } else this.unused(prefix, http);
      notes.leftOver(prefix, rest);
    }
  }

  /** r10k would send `git.oauth_token` to any host that a Puppetfile names. Here it goes to the sources' hosts. */
  token(path: string | undefined, remotes: readonly string[]): void {
    if (path === undefined) return;
    const hosts = remotes.flatMap((remote) => /^https?:\/\/[^/]+\//i.exec(remote) ?? []);
    for (const host of hosts) this.set(host, { token_file: this.tokenFile('git.oauth_token', path) });
    const advice = 'add an entry to credentials for each other host that needs it';
    if (hosts.length === 0) this.notes.dropped('git.oauth_token', `no source uses HTTP; ${advice}`);
    else this.notes.add('git.oauth_token', `it now goes only to the sources' hosts; ${advice}`);
  }

  /** The key is meant for a path, but a token may have been typed in its place. */
  private tokenFile(key: string, path: string | undefined): string | undefined {
    if (path === undefined || path.startsWith('/')) return path;
    return this.notes.dropped(key, 'it is no absolute path; set token_file in credentials');
  }

  private unused(prefix: string, settings: Record<string, string | undefined>): void {
    for (const [key, value] of Object.entries(settings)) {
      if (value !== undefined) this.notes.dropped(prefix + key, 'it does not apply to that kind of remote');
    }
  }

  private set(url: string, settings: Partial<Credential>): void {
    const given = Object.entries(settings).filter(([, value]) => value !== undefined);
    if (given.length > 0) this.byUrl.set(url, { url, ...this.byUrl.get(url), ...Object.fromEntries(given) });
  }
}
