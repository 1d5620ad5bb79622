import { isHttp, parseAddress, userOf } from '../plan/address.js';
import { looksLikeToken } from './http-access.js';

/** The user and the token or password that are typed into an HTTP URL. */
export function loginOf(url: string): { readonly user: string; readonly token: string | undefined } {
  const address = parseAddress(url);
  if (address === undefined || !isHttp(address)) return { user: '', token: undefined };
  const { user, password } = userOf(address);
  // GitHub and Gitea take the token in either place, so it can move to the password's.
  const inUser = looksLikeToken(user) && (!password || password === 'x-oauth-basic');
  return inUser ? { user: '', token: user } : { user, token: password || undefined };
}
