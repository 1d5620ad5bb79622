import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gitEnv, makeRemote } from '../support/remote.js';
import { scratch } from '../support/scratch.js';

export const hookFile = fileURLToPath(new URL('../../hooks/post-receive', import.meta.url));

export const change = (ref) => `${'0'.repeat(40)} ${'a'.repeat(40)} ${ref}\n`;

function run(program, args, { input = '', env, cwd }) {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...process.env, ...gitEnv, no_proxy: '*', ...env } };
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, output: stdout + stderr }),
    );
    child.stdin.end(input);
  });
}

/** A bare repository with the hook. `feed` runs the hook as git would; `push` makes a real push. */
export function hookedRemote(t, urls, { secret = 'hook-secret\n', at = 'infra.git/hooks/post-receive' } = {}) {
  const root = scratch(t);
  const remote = makeRemote(join(root, 'infra.git'));
  const hook = join(root, at);
  mkdirSync(dirname(hook), { recursive: true });
  copyFileSync(hookFile, hook);
  writeFileSync(join(root, 'the secret'), secret);
  remote.git('config', 'gitroots.secretFile', join(root, 'the secret'));
  for (const url of urls) remote.git('config', '--add', 'gitroots.url', url);
  return {
    ...remote,
    root,
    feed: (input = change('refs/heads/main'), env = {}) => run(hook, [], { input, env, cwd: remote.path }),
    push(...branches) {
      const clone = makeRemote(join(root, 'clone.git'));
      clone.commit('main', { file: 'text' });
      const refspecs = branches.map((branch) => `main:refs/heads/${branch}`);
      return run('git', ['push', remote.path, ...refspecs], { cwd: clone.path });
    },
  };
}
