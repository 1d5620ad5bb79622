// A gate holds one step of gitroots for as long as it is shut, so a test can order events without timing them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer, request as send } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { listen, startGitServer } from './git-server.js';
import { until } from './scratch.js';

/** Gives what `work` gives, or fails if it is stuck behind a gate. The limit is only there to end a failing test. */
export function finishes(what, work) {
  const stuck = sleep(60_000, undefined, { ref: false }).then(() => {
    throw new Error(`Gave up waiting for ${what}`);
  });
  return Promise.race([work, stuck]);
}

/** A gate for `validate`, `after` or `restart`, kept in files next to `path`. It starts open. */
export function commandGate(t, path) {
  const wait = 'echo $$ >> "$0.held"; while test -e "$0.shut"; do sleep 0.05; done';
  const gate = {
    /** A command that waits at the gate if the shell's `condition` holds. */
    command: (condition = 'true') => ['sh', '-c', `if test -e "$0.shut" && ${condition}; then ${wait}; fi`, path],
    shut() {
      writeFileSync(`${path}.shut`, '');
      // Teardowns run last first, so the gate opens before a daemon that was started earlier is stopped.
      t.teardown(gate.open);
    },
    open: () => rmSync(`${path}.shut`, { force: true }),
    /** The process id of each command that it has held. */
    held: () => (existsSync(`${path}.held`) ? (readFileSync(`${path}.held`, 'utf8').match(/\d+/g) ?? []) : []),
    reached: () => until(() => gate.held().length > 0, `a command to reach ${path}`),
  };
  return gate;
}

/**
 * Serves the repositories below `root` at `url`, behind a gate that starts open. While it is shut, it keeps back the
 * answer to each request that `holds({ url, body })` picks. Git has already written that answer, so it grows stale.
 */
export async function remoteGate(t, root) {
  const backend = await startGitServer(t, root);
  const waiting = [];
  let holds;
  let isDown = false;
  const relay = async (request, response) => {
    const { url, method, headers } = request;
    const sent = await buffer(request);
    const [answer] = await once(send(backend.url + url, { method, headers, agent: false }).end(sent), 'response');
    const content = await buffer(answer);
    const body = (headers['content-encoding'] === 'gzip' ? gunzipSync(sent) : sent).toString();
    if (holds?.({ url, body })) await new Promise((resolve) => waiting.push(resolve));
    if (isDown) response.writeHead(503).end();
    else response.writeHead(answer.statusCode, answer.headers).end(content);
  };
  const server = createServer((request, response) => relay(request, response).catch(() => response.destroy()));
  const gate = {
    url: `http://127.0.0.1:${await listen(t, server)}`,
    shut(picks = () => true) {
      holds = picks;
    },
    open() {
      holds = undefined;
      for (const release of waiting.splice(0)) release();
    },
    /** Answers 503 to the requests that wait, and to all later ones. */
    fail() {
      isDown = true;
      gate.open();
    },
    reached: () => until(() => waiting.length > 0, 'a request to reach the gated remote'),
  };
  return gate;
}

/** Takes the lock that a switch takes, as another process would. */
export async function holdLock(t, site) {
  const file = join(site.dir, '.gitroots/lock');
  const holder = spawn('flock', [file, 'sh', '-c', 'echo held; read -r _'], { stdio: ['pipe', 'pipe', 'inherit'] });
  await once(holder.stdout, 'data');
  const waiter = new RegExp(`-> FLOCK +\\w+ +\\w+ +(\\d+) \\S+:${statSync(file).ino} `, 'g');
  const waiters = () => [...readFileSync('/proc/locks', 'utf8').matchAll(waiter)].map(([, pid]) => Number(pid));
  const open = () => void holder.stdin.end();
  t.teardown(open);
  return {
    open,
    /** Waits until a process asks for the lock, and gives the ids of those that do. */
    reached: () => until(() => waiters().length > 0 && waiters(), 'a process to ask for the lock'),
  };
}
