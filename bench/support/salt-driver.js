import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { saltBin } from '../../test/masters/support/salt.js';
import { isCutOff } from './namespace.js';
import { defaultBranch } from './workload.js';

/** Why Salt cannot be started, if it cannot. */
export function saltAbsent() {
  if (!existsSync(saltBin('salt-master'))) return 'missing';
  return isCutOff() ? undefined : 'needs root';
}

/** A file of a workload as Salt knows it: `[path, saltenv]`. */
export const saltPath = (branch, path) => [path.replace(/^states\//, ''), branch === defaultBranch ? 'base' : branch];

/** Starts salt-driver.py for a master's config. `ask` calls one of its functions. */
export async function startSaltDriver(configFile) {
  const script = fileURLToPath(new URL('salt-driver.py', import.meta.url));
  const child = spawn(saltBin('python'), [script, configFile]);
  const closed = once(child, 'close');
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const answer = async () => {
    const { value, done } = await lines.next();
    if (!done) return JSON.parse(value);
    await closed;
    throw new Error(`salt-driver.py ended:\n${stderr}`);
  };
  await answer();
  return {
    ask(...call) {
      child.stdin.write(`${JSON.stringify(call)}\n`);
      return answer();
    },
    close() {
      child.kill('SIGKILL');
      return closed;
    },
  };
}
