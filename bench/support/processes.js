import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** A line of /proc/PID/status in megabytes: `VmRSS` is resident memory now, `VmHWM` its peak. */
export function memory(pid, field) {
  const kibibytes = new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
  return (Number(kibibytes) * 1024) / 1e6;
}

/** The CPU milliseconds of a process and all that it has started, whether they still run or not. */
export function cpuTime(pid) {
  const all = readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? readStat(name) : []));
  const total = (own) => all.reduce((sum, other) => sum + (other.parent === own.pid ? total(other) : 0), own.cpu);
  return total(all.find((other) => other.pid === pid));
}

/** The processes that one has started, and whose command line matches. */
export function childrenOf(pid, command) {
  const all = readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? readStat(name) : []));
  const children = all.filter(({ parent }) => parent === pid).map((child) => child.pid);
  return children.filter((child) => command.test(readFileSync(`/proc/${child}/cmdline`, 'utf8')));
}

/** Waits until a process has used no CPU for `quiet` milliseconds. */
export async function rested(pid, quiet) {
  for (let before; before !== (before = cpuTime(pid));) await sleep(quiet);
}

function readStat(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ').map(Number);
    // Linux reports times in hundredths of a second, whatever its own tick.
    return [{ pid: Number(pid), parent: fields[1], cpu: 10 * (fields[11] + fields[12] + fields[13] + fields[14]) }];
  } catch {
    return []; // It has just ended.
  }
}
