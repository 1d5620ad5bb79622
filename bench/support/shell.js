import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { gitEnv } from '../../test/support/remote.js';

export const quote = (word) => `'${String(word).replaceAll("'", "'\\''")}'`;

let launcher;

/**
 * Runs a command, given as arguments or as a line of shell, and gives its output; throws if it fails. One at a time.
 * Node takes milliseconds to fork, and more as it grows, so one small shell starts every command that is timed.
 */
export async function run(command) {
  launcher ??= startLauncher();
  const line = Array.isArray(command) ? command.map(quote).join(' ') : command;
  launcher.input.write(`{ ${line}\n} </dev/null 2>&1; printf '\\n\\001%s\\n' $?\n`);
  const output = [];
  for (;;) {
    const { value, done } = await launcher.lines.next();
    if (done) throw new Error(`The shell ended during ${line}`);
    if (value === '\x010') return output.join('\n').trim();
    if (value.startsWith('\x01')) throw new Error(`${line} exited with ${value.slice(1)}:\n${output.join('\n')}`);
    output.push(value);
  }
}

export const isInstalled = async (program) => (await run(`command -v ${quote(program)} || true`)) !== '';

export const closeShell = () => launcher?.input.end();

function startLauncher() {
  const child = spawn('sh', [], { env: { ...process.env, ...gitEnv }, stdio: ['pipe', 'pipe', 'inherit'] });
  return { input: child.stdin, lines: createInterface({ input: child.stdout })[Symbol.asyncIterator]() };
}
