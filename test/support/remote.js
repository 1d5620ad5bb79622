import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';

export const gitEnv = {
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_AUTHOR_NAME: 'Tester',
  GIT_AUTHOR_EMAIL: 'tester@example.com',
  GIT_COMMITTER_NAME: 'Tester',
  GIT_COMMITTER_EMAIL: 'tester@example.com',
};

export function git(cwd, args, input) {
  const env = { ...process.env, ...gitEnv };
  return execFileSync('git', args, { cwd, input, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 }).trimEnd();
}

let clock = 1_700_000_000;

/** A real bare repository at `path`. Commits are written straight into it, so they run no hooks. */
export function makeRemote(path, { head = 'main', objectFormat = 'sha1' } = {}) {
  mkdirSync(path, { recursive: true });
  git(path, ['init', '--bare', '--template=', `--initial-branch=${head}`, `--object-format=${objectFormat}`]);
  const remote = {
    path,
    git: (...args) => git(path, args),
    tip: (branch) =>
      git(path, ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads'])
        .split('\n')
        .find((line) => line.endsWith(` refs/heads/${branch}`))
        ?.split(' ')[0],

    /**
     * Commits `files` on `branch` and returns the id. A value is text, a Buffer, `null` to delete,
     * `{ executable: text }`, `{ link: target }` or `{ submodule: commit }`. The parent is `from`, or the branch's tip;
     * `from: null` starts from nothing, as a force-push might.
     */
    commit(branch, files, { from = remote.tip(branch), message = 'Change', author = 'Tester' } = {}) {
      const data = (content) => [`data ${Buffer.byteLength(content)}\n`, content, '\n'];
      const script = [
        `commit refs/heads/${branch}\nmark :1\n`,
        `committer ${author} <tester@example.com> ${clock++} +0000\n`,
        ...data(message),
      ];
      if (from)
        script.push(`from ${/^[0-9a-f]{40,}$/.test(from) ? from : remote.git('rev-parse', `${from}^{commit}`)}\n`);
      for (const [name, value] of Object.entries(files)) {
        const path = `"${name.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
        if (value === null) script.push(`D ${path}\n`);
        else if (typeof value === 'string' || Buffer.isBuffer(value))
          script.push(`M 100644 inline ${path}\n`, ...data(value));
        else if (value.submodule) script.push(`M 160000 ${value.submodule} ${path}\n`);
        else if (value.link) script.push(`M 120000 inline ${path}\n`, ...data(value.link));
        else script.push(`M 100755 inline ${path}\n`, ...data(value.executable));
      }
      script.push('\nget-mark :1\n');
      return git(path, ['fast-import', '--quiet', '--force'], Buffer.concat(script.map((part) => Buffer.from(part))));
    },
    branch: (name, from = head) => void remote.git('branch', '--force', '--', name, from),
    remove: (name) => void remote.git('update-ref', '-d', `refs/heads/${name}`),
    tag: (name, from = head, { annotated = false } = {}) =>
      void remote.git('tag', '--force', ...(annotated ? ['-m', name] : []), name, from),
    setDefault: (name) => void remote.git('symbolic-ref', 'HEAD', `refs/heads/${name}`),
  };
  return remote;
}
