import { renameSync, writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { commandGate, remoteGate } from '../../support/gates.js';
import { makeSite } from '../../support/site.js';

// The master reads its config file as the restart begins, and has loaded it only if whoever restarts it lives to the
// end. A process that has died has no command line, even before it is reaped.
const restart = `
cd "$0" || exit
alive() { grep -qs . "/proc/$1/cmdline"; }
! alive "$(cat restarting 2>/dev/null || echo none)" || echo "$PPID" >> overlaps
echo "$PPID" > restarting
cp roots.conf "read.$$"
sleep 0.1
"$@"
alive "$PPID" || exit
mv "read.$$" loaded
rm -f restarting`;

/** A Salt site with a gate at its remote and at each of its commands. The file `loaded` is what its master has read. */
export async function makeChaosSite(t) {
  const site = makeSite(t);
  const gates = {
    remote: await remoteGate(t, site.root),
    ...Object.fromEntries(['validate', 'after', 'restart'].map((key) => [key, commandGate(t, site.path(key))])),
  };
  const url = `${gates.remote.url}/remote.git`;
  // In one rename, because a command may be reading it.
  site.configure = (targetKeys, topKeys) => {
    Object.assign(site.config.targets.salt, targetKeys);
    writeFileSync(`${site.file}.new`, stringify(Object.assign(site.config, topKeys)));
    renameSync(`${site.file}.new`, site.file);
  };
  site.configure({
    sources: [{ remote: url }],
    validate: [gates.validate.command(), ['sleep', '0.05']],
    after: [gates.after.command()],
    restart: ['sh', '-c', restart, site.root, ...gates.restart.command()],
    keep: 1,
    grace: 0,
  });
  return { site, gates, url };
}
