import { spawn } from 'node:child_process';
import { gitEnv } from './remote.js';
import { until } from './scratch.js';
import { bin } from './site.js';

/**
 * Starts the real `gitroots serve` for a `makeSite` site, and waits for the end of its start-up sync (with
 * `synced: false`, only until it listens). Where the site's config is silent, the daemon gets a free port, a token, a
 * webhook secret and no schedules. It is stopped when the test ends; without `t`, call `stop`.
 */
export async function startDaemon(t, site, { env, synced = true, program = bin } = {}) {
  const defaults = {
    listen: '127.0.0.1:0',
    schedule: false,
    sweep: false,
    api: { token: 'token-of-the-tests' },
    webhook: { secret: 'secret-of-the-tests' },
  };
  site.configure({}, { ...defaults, ...site.config });
  const child = spawn(process.execPath, [program, '--config', site.file, 'serve'], {
    env: { ...process.env, ...gitEnv, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let stderr = '';
  let ending;
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  const ended = new Promise((resolve) => child.on('close', (code, signal) => resolve((ending = code ?? signal))));
  const kill = () => child.kill('SIGKILL');
  process.setMaxListeners(0).on('exit', kill);
  void ended.then(() => process.off('exit', kill));

  const daemon = {
    pid: child.pid,
    token: site.config.api?.token,
    secret: site.config.webhook?.secret,
    stderr: () => stderr,
    /** The log so far, one object a line. */
    logs: () => (stderr.match(/^\{.*\}(?=\n)/gm) ?? []).map((line) => JSON.parse(line)),
    /** Waits for the `count`th log line whose message matches, and gives it. */
    async logged(pattern, count = 1) {
      const find = () => daemon.logs().filter(({ msg }) => pattern.test(msg))[count - 1];
      await until(() => ending !== undefined || find()).catch(() => {});
      if (!find()) throw new Error(`The daemon did not log ${pattern}:\n${stderr}`);
      return find();
    },

    /** Gives `{ status, headers, text, body }`. It bears the API token unless `token` is another, or null. */
    async request(method, path, { token = daemon.token, headers, body } = {}) {
      const isData = body !== undefined && typeof body !== 'string' && !Buffer.isBuffer(body);
      const response = await fetch(daemon.url + path, {
        method,
        headers: {
          ...(token && { authorization: `Bearer ${token}` }),
          ...(body !== undefined && { 'content-type': 'application/json' }),
          ...headers,
        },
        ...(body !== undefined && { body: isData ? JSON.stringify(body) : body }),
      });
      const text = await response.text();
      const isJson = text !== '' && response.headers.get('content-type')?.includes('json');
      return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : text };
    },
    get: (path, options) => daemon.request('GET', path, options),
    post: (path, body, options) => daemon.request('POST', path, { body, ...options }),
    /** Sends GitLab's push hook for a branch of `remote`, and gives the id of its run. */
    async webhook(branch, remote = site.remote.path) {
      const headers = { 'x-gitlab-token': daemon.secret, 'x-gitlab-event': 'Push Hook' };
      const payload = { ref: `refs/heads/${branch}`, project: { git_http_url: remote } };
      const { status, body, text } = await daemon.post('/webhook', payload, { token: null, headers });
      if (status !== 202) throw new Error(`The webhook was answered with ${status}: ${text}`);
      return body.id;
    },
    /** Whether the run with this id is queued or under way. */
    isPending: async (id) => (await daemon.get(`/runs/${id}`)).status === 202,
    /** Waits for the run with this id to end, and gives it. */
    run: (id) =>
      until(async () => {
        const { status, body } = await daemon.get(`/runs/${id}`);
        return status === 200 && body;
      }),

    signal: (name) => child.kill(name),
    /** Gives the exit code, or the signal that killed it. */
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return ended;
    },
  };
  t?.teardown(() => daemon.stop());
  daemon.url = (await daemon.logged(/^listening on /)).url;
  if (synced) await daemon.logged(/^start-up sync ended/);
  return daemon;
}
