import { availableParallelism, cpus, loadavg, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { toolsFolder } from './modules.js';
import { isInstalled, quote, run } from './shell.js';

export const hasNats = async () => (await isInstalled('nats-server')) || isInstalled('/usr/sbin/nats-server');

/** What a figure was measured on. */
export async function describeMachine() {
  const output = (line) => run(`${line} 2>/dev/null || true`);
  const versions = {
    Node: process.versions.node,
    git: (await run(['git', '--version'])).split(' ')[2],
    // Debian's g10k does not know its own version.
    g10k: await output("dpkg-query -W -f '${source:Upstream-Version}' g10k"),
    r10k: (await output('r10k version')).split(' ')[1],
    Salt: await output(`cat ${quote(join(toolsFolder, 'salt/version'))}`),
  };
  const fileSystem = await output(`df --output=fstype ${quote(tmpdir())} | tail -n 1`);
  return {
    hardware: `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${fileSystem}`,
    software: Object.entries(versions)
      .flatMap(([name, version]) => (version ? `${name} ${version}` : []))
      .join(', '),
    load: loadavg()[0],
  };
}
