// Loaded with --import: sends this process SIGKILL just before its Nth call that changes the disk or starts a program.
// With N = 0 it kills nothing, and writes the number of such calls to $KILL_COUNT_FILE.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const at = Number(process.env.KILL_AT);
const { writeFileSync } = fs;
let calls = 0;

function count(owner, name) {
  const original = owner[name];
  owner[name] = function (...args) {
    if (++calls === at) process.kill(process.pid, 'SIGKILL');
    return original.apply(this, args);
  };
}

const changing =
  'appendFile chmod copyFile fchmod fsync futimes link mkdir rename rm symlink truncate unlink writeFile';
for (const name of changing.split(' ')) count(fs, `${name}Sync`);
count(fs, 'fsync');
count(childProcess, 'spawn');
syncBuiltinESMExports();

if (at === 0) process.on('exit', () => writeFileSync(process.env.KILL_COUNT_FILE, `${calls}`));
