import { readSecret } from '../config/secret.js';
import { UsageError } from '../system/errors.js';
import { registerSecret } from '../system/secrets.js';
import { userOf, withoutGit, type Address } from '../plan/address.js';
import { having, type Match } from './credentials.js';
import { shellQuote } from '../system/shell-quote.js';

type Environment = Record<string, string | undefined>;
type Setting = readonly [key: string, value: string];

interface Login {
  readonly user: string;
  readonly token: string;
  /** Where it may be sent. */
  readonly scope: Address;
}

// printf is built into the shell, so no process has the token among its arguments.
const helper = String.raw`!f() { [ "$1" != get ] || printf 'username=%s\npassword=%s\n' "$GITROOTS_GIT_USER" "$GITROOTS_GIT_TOKEN"; }; f`;

/** What makes git, and git-lfs, use the credentials that match an HTTP remote. */
export function httpEnvironment(address: Address, matches: readonly Match[]): Environment {
  const env: Environment = {};
  const settings: Setting[] = [];

  const login = loginFor(address, matches);
  if (login !== undefined) {
    Object.assign(env, { GITROOTS_GIT_USER: login.user, GITROOTS_GIT_TOKEN: login.token });
    settings.push(...helperSettings(login));
  }

  const ca = having(matches, 'ca')?.ca;
  if (ca !== undefined) env.GIT_SSL_CAINFO = ca;
  // A CA for a longer prefix turns checking back on.
  const verify = matches.find((match) => (match.ssl_verify ?? match.ca) !== undefined);
  if (verify !== undefined) {
    env.GIT_SSL_NO_VERIFY = verify.ssl_verify === false ? '1' : undefined;
    settings.push(['http.sslVerify', String(verify.ssl_verify !== false)]);
  }

  const proxied = having(matches, 'proxy');
  if (proxied?.proxy === 'none') {
    Object.assign(env, { no_proxy: '*', NO_PROXY: '*' });
  } else if (proxied?.proxy !== undefined) {
    registerSecret(/^(?:\w+:\/\/)?[^:]*:(.*)@/.exec(proxied.proxy)?.[1] ?? '');
    settings.push(['http.proxy', proxied.proxy]);
    if (proxied.prefix.host !== '') Object.assign(env, { no_proxy: undefined, NO_PROXY: undefined });
  }

  // This is how git hands `-c` to its children. Unlike `-c` it is in no process list, and git 2.30 has no GIT_CONFIG_COUNT.
  if (settings.length > 0) env.GIT_CONFIG_PARAMETERS = asParameters(settings);
  return env;
}

/** The settings of `env`, and its token as a header. Git would send that to any server that it is redirected to. */
export function tokenFirst(url: string, env: Environment): string | undefined {
  const { GITROOTS_GIT_USER: user = '', GITROOTS_GIT_TOKEN: token, GIT_CONFIG_PARAMETERS } = env;
  if (!(token || looksLikeToken(user)) || url.includes('=')) return undefined;
  const login = Buffer.from(`${user}:${token}`).toString('base64');
  registerSecret(login);
  return `${GIT_CONFIG_PARAMETERS} ${asParameters([
    [`http.${url}.followRedirects`, 'false'],
    [`http.${url}.extraHeader`, `Authorization: Basic ${login}`],
  ])}`;
}

function asParameters(settings: readonly Setting[]): string {
  return settings.map((pair) => shellQuote(pair.join('='))).join(' ');
}

/** What is typed into the URL comes first; a user name alone goes with the configured token. */
function loginFor(address: Address, matches: readonly Match[]): Login | undefined {
  const { user, password } = userOf(address);
  if (looksLikeToken(user)) registerSecret(user);
  if (password !== undefined) {
    registerSecret(password);
    return oneLine({ user, token: password, scope: address });
  }
  const match = matches.find((each) => (each.token ?? each.token_file) !== undefined);
  if (match === undefined) return user === '' ? undefined : oneLine({ user, token: '', scope: address });
  return oneLine({
    user: user || (match.user ?? having(matches, 'user')?.user ?? 'oauth2'),
    token: readSecret(`credentials for ${match.url}`, match.token, match.token_file) ?? '',
    scope: match.prefix,
  });
}

function oneLine(login: Login): Login {
  if (!/\p{Cc}/u.test(login.user + login.token)) return login;
  throw new UsageError(
    'secret_invalid',
    `The user and the token for ${login.scope.host} must each be one line of text.`,
  );
}

/**
 * A header would follow a redirect to any server. A helper is asked again at the new place, and git offers this one
 * only within its scope.
 */
function helperSettings({ user, token, scope }: Login): Setting[] {
  const path = withoutGit(scope.path).replaceAll('=', '%3D');
  const url = `${scope.scheme}://${scope.host}${scope.port && `:${scope.port}`}${path}`;
  const scoped = (path === '' ? [url] : [url, `${url}.git`]).map((each): Setting => [
    `credential.${each}.helper`,
    helper,
  ]);
  // The operator's helpers may know a plain user's password.
  if (token === '' && !looksLikeToken(user)) return scoped;
  // The empty helper drops them, as they would answer first, or save our token. git-lfs needs to be told to pass the path.
  return [['credential.helper', ''], ['credential.useHttpPath', 'true'], ...scoped];
}

/** GitHub and Gitea take a token in the user's place. Theirs have 40 characters. */
export function looksLikeToken(user: string): boolean {
  return user.length >= 20 && !user.includes('@');
}
