import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const checkout = fileURLToPath(new URL('../..', import.meta.url));
export const read = (...path) => readFileSync(join(checkout, ...path), 'utf8');

export function run(program, args, options) {
  return execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 26, ...options }).trim();
}

export function write(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  chmodSync(path, mode);
}

/** A file of packaging/, with each `@name@` replaced by that value, or else by the script `name.sh`. */
export function fill(file, values = {}) {
  const script = (name) => read('packaging', `${name}.sh`).replace(/^# shellcheck.*\n/, '');
  return read('packaging', file).replace(/@([a-z-]+)@/g, (_, name) => String(values[name] ?? script(name)).trimEnd());
}
