import { text } from 'node:stream/consumers';
import type { Config } from '../config/schema.js';
import { readSecret } from '../config/secret.js';
import { Failure, UsageError, errorCode, messageOf, type Problem } from '../system/errors.js';
import { send } from '../system/http-client.js';
import type { FleetOutcome } from '../parts/fleet/shapes.js';
import { Unreachable, address, type Server } from '../system/srv/service.js';
import { serviceOfUrl } from '../system/srv/url.js';
import type { Run } from '../sync/run.js';
import { parseJson } from '../system/files.js';

export interface RemoteSyncOptions {
  readonly target?: string;
  readonly branch?: string;
  readonly dryRun?: boolean;
  readonly adopt?: boolean;
  readonly forcePrune?: boolean;
  readonly skipCi?: boolean;
  /** Wait until every live node of the fleet has the commits. */
  readonly fleet?: boolean;
  readonly tokenFile?: string;
}

interface Answer {
  readonly status: number;
  readonly body: string;
}

/** Has a running daemon sync, and waits for its run however long that takes. */
export async function syncOnServer(
  url: string,
  options: RemoteSyncOptions,
  loadConfig: () => Promise<Config>,
): Promise<Run> {
  const base = parseServerUrl(url);
  const token = await findToken(options.tokenFile, loadConfig);
  const secure = base.protocol.startsWith('https');
  const path = `${base.pathname.replace(/\/+$/, '')}/sync?${queryOf(options)}`;
  return serviceOfUrl(base, 'gitroots', secure ? 443 : 80).first(async (server) =>
    readRun(server, await post(server, secure, path, token)),
  );
}

function parseServerUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?(\+srv)?:$/.test(url.protocol) && url.hostname !== '') return url;
  throw new UsageError(
    'server_invalid',
    `--server "${text}" must be a URL such as http://salt.example.com:8421 or https+srv://example.com.`,
  );
}

async function findToken(file: string | undefined, loadConfig: () => Promise<Config>): Promise<string> {
  const missing = (detail: string): UsageError =>
    new UsageError('token_missing', `--server needs the API token: use --token-file or GITROOTS_API_TOKEN. ${detail}`);
  let token = readSecret('--token-file', process.env.GITROOTS_API_TOKEN?.trim() || undefined, file);
  if (token === undefined) {
    const config = await loadConfig().catch((error: unknown) => {
      throw errorCode(error) === 'file_missing' ? missing('There is no config file to take it from.') : error;
    });
    token = readSecret('api.token_file', config.api.token[0], config.api.token_file[0]);
    if (token === undefined) throw missing(`${config.file} sets no api.token_file.`);
  }
  if (/\p{Cc}/u.test(token)) throw new UsageError('token_invalid', 'The API token must be one line of text.');
  return token;
}

function queryOf({ target, branch, dryRun, adopt, forcePrune, skipCi, fleet }: RemoteSyncOptions): string {
  const values = {
    wait: true,
    target,
    branch,
    dry_run: dryRun,
    adopt,
    force_prune: forcePrune,
    skip_ci: skipCi,
    fleet,
  };
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== false);
  return new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)])).toString();
}

async function post(server: Server, secure: boolean, path: string, token: string): Promise<Answer> {
  let connected = false;
  const headers = { authorization: `Bearer ${Buffer.from(token).toString('latin1')}`, accept: 'application/json' };
  try {
    return await send(
      `${secure ? 'https' : 'http'}://${address(server)}${path}`,
      { method: 'POST', headers, connectTimeout: 5, onConnect: () => (connected = true) },
      async ({ statusCode, body }) => ({ status: statusCode, body: await text(body) }),
    );
  } catch (error) {
    const where = `${address(server)} (${messageOf(error) || errorCode(error)})`;
    if (!connected) throw new Unreachable(`Cannot connect to ${where}.`);
    throw new Failure('server_lost', `Lost the connection to ${where}. The sync may still be running there.`);
  }
}

function readRun(server: Server, { status, body }: Answer): Run {
  const reply = parseJson<Partial<Run & Problem>>(body);
  if (typeof reply?.ok === 'boolean' && Array.isArray(reply.environments)) return withFleetError(reply as Run);
  const { code = 'server_refused', message = 'that is no answer of gitroots. Check the URL.' } = reply ?? {};
  throw new (status === 400 ? UsageError : Failure)(code, `${address(server)} answered ${status}: ${message}`);
}

/** Puts the nodes that lag among the errors, which is where the output of a run names what went wrong. */
function withFleetError(run: Run & { readonly fleet?: FleetOutcome }): Run {
  const { code, message } = run.fleet ?? {};
  if (code === undefined || message === undefined || run.errors.some((error) => error.code === code)) return run;
  return { ...run, errors: [...run.errors, { code, message }] };
}
