import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { startDaemon } from '../../test/support/daemon.js';
import { until } from '../../test/support/scratch.js';
import { bin } from '../../test/support/site.js';
import { makeClient } from '../support/client.js';
import { timeUntil, timed } from '../support/measure.js';
import { rested } from '../support/processes.js';
import { run } from '../support/shell.js';
import { holds, verifyFolder } from '../support/verify.js';
import { defaultBranch } from '../support/workload.js';

export const gitroots = { absent: () => undefined, open: openGitroots };

/** The build whose bin/gitroots.js is `program`, as a tool to compare this one with. */
export const otherBuild = (program) => ({
  absent: () => undefined,
  open: (root, workload) => openGitroots(root, workload, { program }),
});

/** gitroots with its defaults, but no schedules and no checks. `target` and `top` add keys to its config. */
export function openGitroots(root, workload, { target, top, program = bin } = {}) {
  const { type, url, credentials } = workload;
  const dir = join(root, 'environments');
  // No peer checks code, and the workloads' files are not code. Another build may not know the key.
  const checks = program === bin && !process.env.GITROOTS_BIN ? 'off' : undefined;
  const site = makeConfig(root, { type, dir, sources: [{ remote: url }], checks, ...target }, { credentials, ...top });
  const folder = (branch) => join(dir, type === 'salt' && branch === defaultBranch ? 'base' : branch);

  const self = {
    dir,
    command: (...args) => [process.execPath, program, '--config', site.file, ...args],
    isLive: ({ branch, path, content }) => holds(join(folder(branch), path), content),
    firstSync: () => timed(() => run(self.command('sync'))),

    /** Starts the daemon, and gives the time until its start-up sync has ended. */
    async start() {
      const time = await timed(async () => {
        self.daemon = await startDaemon(undefined, site, { synced: false, program });
        await until(() => self.daemon.stderr().includes('start-up sync ended'), 'the start-up sync', 1800);
      });
      self.client = makeClient(self.daemon);
      await rested(self.daemon.pid, 500);
      return time;
    },

    /** Sends a change's webhook, and gives the time until it is readable and the id of its run. */
    async announce(change) {
      // A connection that has been idle may have been closed.
      await self.client.send('GET', '/healthz');
      let id;
      const send = async () => {
        const { status, body } = await self.client.webhook(url, change.branch);
        if (status !== 202) throw new Error(`The webhook was answered with ${status}.`);
        id = body.id;
      };
      return { time: await timeUntil(dir, () => self.isLive(change), send), id };
    },
    async deploy(change) {
      const { time, id } = await self.announce(change);
      await self.ended(id);
      return time;
    },
    async resync() {
      await self.client.send('GET', '/healthz');
      let answer;
      const time = await timed(async () => (answer = await self.client.send('POST', '/sync?wait=true')));
      if (!answer.body.ok || answer.body.environments.some(({ action }) => action !== 'unchanged'))
        throw new Error(`The resync had work to do: ${JSON.stringify(answer.body)}`);
      return time;
    },

    isRunning: async (id) => (await self.client.send('GET', `/runs/${id}`)).status === 202,
    /** Waits for a run, which has to succeed. */
    async ended(id) {
      await until(async () => !(await self.isRunning(id)), `run ${id}`, 1800);
      const { body } = await self.client.send('GET', `/runs/${id}`);
      if (!body.ok) throw new Error(`A run failed: ${JSON.stringify(body)}`);
    },
    /** The daemon works on after a run, and the next tool must not pay for that. */
    rest: () => rested(self.daemon.pid, 100),
    verify: (branch, count) => verifyFolder(folder(branch), workload, branch, count),
    async close() {
      self.client?.close();
      await self.daemon?.stop();
    },
  };
  return self;
}

/** As much of a test's site as `startDaemon` needs. */
function makeConfig(root, target, top) {
  const salt = target.type === 'salt' && { config_file: join(root, 'roots.conf'), cachedir: join(root, 'salt-cache') };
  const site = {
    file: join(root, 'gitroots.yaml'),
    config: { state_dir: join(root, 'state'), targets: { [target.type]: { restart: ['true'], ...salt, ...target } } },
    configure: (_, keys) => writeFileSync(site.file, stringify(Object.assign(site.config, keys))),
  };
  site.configure({}, top);
  return site;
}
