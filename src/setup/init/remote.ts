import { resolve } from 'node:path';
import { UsageError } from '../../system/errors.js';
import { publicUrl } from '../../git/access.js';
import { isHttp, isLocal, parseAddress } from '../../plan/address.js';
import { loginOf } from '../../git/login.js';

export interface TypedRemote {
  /** Without any login. */
  readonly url: string;
  readonly ssh: boolean;
  /** A `credentials` prefix for it; empty if none applies. */
  readonly prefix: string;
  readonly user: string;
  readonly token: string | undefined;
}

/** Takes `--remote` apart, so that a token in it can go to a file of its own. */
export function readRemote(typed: string): TypedRemote {
  const remote = typed.trim();
  const address = parseAddress(remote);
  const plain = { ssh: false, prefix: '', user: '', token: undefined };
  if (remote === '' || /^-|\p{Cc}/u.test(remote) || (/^(https?|ssh):\/\//i.test(remote) && !address?.host)) {
    throw new UsageError(
      'remote_invalid',
      '--remote must be a git URL, such as git@git.example.com:ops/code.git, or a path.',
    );
  }
  // In the config, a relative path would start at the config's folder.
  if (isLocal(remote)) return { ...plain, url: /^file:\/\//i.test(remote) ? remote : resolve(remote) };
  const url = publicUrl(remote);
  if (address === undefined || address.scheme === 'git') return { ...plain, url };
  if (!isHttp(address)) return { ...plain, url, ssh: true, prefix: url };
  return { url, ssh: false, prefix: url, ...loginOf(remote) };
}
