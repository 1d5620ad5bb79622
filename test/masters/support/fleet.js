import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeRemote } from '../../support/remote.js';
import { scratch, until } from '../../support/scratch.js';
import { makeSite } from '../../support/site.js';

// A master is "down" from its restart until its health check passes, which the files `hang.*` and `fail.*` prevent.
const restart = 'echo "down $1" >> "$0/restarts"';
const health = `
[ ! -e "$0/fail.$1" ] || exit 1
sleep 0.2
[ ! -e "$0/hang.$1" ] || echo $$ > "$0/hanging.$1"
while [ -e "$0/hang.$1" ]; do sleep 0.1; done
echo "up $1" >> "$0/restarts"`;

/** One remote, and a maker of Salt sites that follow it as nodes of one fleet. `keys` go into each `fleet`. */
export function makeFleet(t, keys) {
  const root = scratch(t);
  const remote = makeRemote(join(root, 'remote.git'));
  const log = join(root, 'restarts');
  writeFileSync(log, '');
  const fleet = {
    root,
    remote,
    commit: (text, branch = 'main') => remote.commit(branch, { 'states/top.sls': text }),

    node(name, { target, fleet: own } = {}) {
      const site = makeSite(t, {
        target: {
          sources: [{ remote: remote.path }],
          restart: ['sh', '-c', restart, root, name],
          health: ['sh', '-c', health, root, name],
          ...target,
        },
        top: { fleet: { ...keys, node: name, ...own } },
      });
      const has = (environment = 'base') =>
        existsSync(join(site.dir, environment)) ? site.read(`${environment}/states/top.sls`) : undefined;
      return Object.assign(site, { name, has });
    },

    /** Waits until each node has this text. */
    converged: (nodes, text, environment) =>
      until(() => nodes.every((node) => node.has(environment) === text), `"${text}" on each node`),

    /** Turns `hang` or `fail` on or off for these masters. */
    set(fault, names, on = true) {
      for (const name of names) {
        if (on) writeFileSync(join(root, `${fault}.${name}`), '');
        else rmSync(join(root, `${fault}.${name}`), { force: true });
      }
    },
    /** Waits until this master's health check has begun to hang, and gives its process id. */
    hanging: (name) => until(() => Number(readFileSync(join(root, `hanging.${name}`), 'utf8'))),
    restarts: () => readFileSync(log, 'utf8').split('\n').filter(Boolean),
    note: (line) => appendFileSync(log, `${line}\n`),
    forgetRestarts: () => writeFileSync(log, ''),
  };
  return fleet;
}

/** What a log of restarts has to be, if the masters that it names went down in that order and never overlapped. */
export function oneAtATime(lines) {
  return lines.filter((line) => line.startsWith('down ')).flatMap((line) => [line, line.replace('down', 'up')]);
}

/** Sends a daemon the webhook of a push. */
export function webhook(daemon, branch = 'main') {
  const headers = { 'x-gitlab-token': daemon.secret, 'x-gitlab-event': 'Push Hook' };
  return daemon.post('/webhook', { ref: `refs/heads/${branch}` }, { token: null, headers });
}

/** Waits until a daemon sees this many nodes, all of which agree and have no pending restart, and gives its view. */
export function agreed(daemon, count) {
  return until(async () => {
    const { fleet } = (await daemon.get('/status')).body;
    const settled = fleet.nodes.filter((node) => node.state === 'agrees' && node.restart_owed.length === 0);
    if (settled.length === count && fleet.environments.length > 0) return fleet;
    throw new Error(JSON.stringify(fleet));
  }, `${count} nodes to agree`);
}
