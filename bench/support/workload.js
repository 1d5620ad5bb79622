import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { git, makeRemote } from '../../test/support/remote.js';

export const defaultBranch = 'production';

/**
 * A seeded repository, and what each of its branches has to look like once deployed. Files hold 0.2 to 4 KB of text,
 * ten to a folder, and each branch changes five. `committed` adds files; `expected` adds those that a deploy brings in.
 */
export function makeWorkload(root, { branches, files, type = 'salt' }, { committed = {}, expected = {} } = {}) {
  const random = seeded(1);
  const text = makeWriter(random);
  const remote = makeRemote(join(root, 'remote.git'), { head: defaultBranch });
  const paths = Array.from({ length: files }, (_, at) => pathOf(at, type));
  const anyPath = () => paths[random(files)];
  const own = { ...Object.fromEntries(paths.map((path) => [path, text()])), ...committed };
  const first = remote.commit(defaultBranch, own);
  const common = { ...own, ...expected };
  const commonPaths = Object.keys(common);
  const changes = new Map([[defaultBranch, {}]]);

  /** One commit on each of these branches, in one import. A new one starts from the first commit. */
  const commit = (names, count) => {
    const data = (content) => `data ${Buffer.byteLength(content)}\n${content}\n`;
    const changed = [];
    const script = names.map((branch) => {
      const edits = Array.from({ length: count }, () => [anyPath(), text()]);
      const parent = changes.has(branch) ? `refs/heads/${branch}^0` : first;
      changes.set(branch, { ...changes.get(branch), ...Object.fromEntries(edits) });
      changed.push({ branch, path: edits[0][0], content: changes.get(branch)[edits[0][0]] });
      const head = `commit refs/heads/${branch}\ncommitter Bench <bench@example.com> 1800000000 +0000\n`;
      const body = edits.map(([path, content]) => `M 100644 inline ${path}\n${data(content)}`);
      return `${head}${data('Change')}from ${parent}\n${body.join('')}\n`;
    });
    git(remote.path, ['fast-import', '--quiet'], script.join(''));
    return changed;
  };

  const others = Array.from({ length: branches - 1 }, (_, at) => `branch_${String(at + 1).padStart(4, '0')}`);
  commit(others, 5);
  remote.git('gc', '--quiet');

  return {
    type,
    remote,
    // With a plain path, a clone would link the objects instead of fetching them.
    url: pathToFileURL(remote.path).href,
    others,
    branches: () => [...changes.keys()],
    /** Changes one file of a branch, or makes a branch that differs in five. Gives `{ branch, path, content }`. */
    push: (branch) => commit([branch], changes.has(branch) ? 1 : 5)[0],
    pushToAll: () => commit([...changes.keys()], 1),
    /** `[path, content]` for what a branch has changed, and for `count` other files that are spread over its tree. */
    expected(branch, count) {
      const step = Math.ceil(commonPaths.length / count);
      const sample = commonPaths.filter((_, at) => at % Math.max(step, 1) === 0).map((path) => [path, common[path]]);
      return Object.entries({ ...Object.fromEntries(sample), ...changes.get(branch) });
    },
  };
}

function pathOf(at, type) {
  const [top, ending] = type === 'salt' ? ['states', 'sls'] : ['site', 'pp'];
  return `${top}/group${Math.floor(at / 200)}/role${Math.floor(at / 10)}/file${at}.${ending}`;
}

/** Whole numbers below a limit, the same on every run (Park and Miller's generator). */
function seeded(seed) {
  return (limit) => (seed = (seed * 48271) % 2147483647) % limit;
}

/** Lines of `key: value` from a small vocabulary, which compress about as code does. */
function makeWriter(random) {
  const words = Array.from({ length: 400 }, () => random(2 ** 30).toString(36));
  const word = () => words[random(words.length)];
  return () => {
    const size = 200 + random(3800);
    const lines = Array.from({ length: size / 20 }, () => `  - ${word()}_${word()}: ${word()}\n`);
    return Buffer.from(lines.join('').slice(0, size));
  };
}
