// Makes a fresh clone runnable: installs the dependencies if they are missing, then compiles.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const cwd = new URL('..', import.meta.url);
const installed = existsSync(new URL('node_modules/.bin/tsc', cwd));
// `npm ci` compiles too, through the `prepare` script.
const args = installed ? ['run', '--silent', 'build'] : ['ci', '--include=dev'];
process.exitCode = spawnSync('npm', args, { cwd, stdio: ['ignore', 2, 2] }).status ?? 1;
