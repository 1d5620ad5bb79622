import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

/** A new folder that goes when the test ends. Without `t`, it goes when the test file does. */
export function scratch(t) {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'gitroots-')));
  const remove = () => rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  if (t) t.teardown(remove);
  else process.on('exit', remove);
  return path;
}

/** Writes `{ 'a/b.txt': content }` below `root`. */
export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** A folder as `{ path: text }`, with `{ link }` for a symlink. */
export function readTree(root, prefix = '') {
  const files = {};
  for (const entry of readdirSync(root, { withFileTypes: true })) {
    const path = join(root, entry.name);
    if (entry.isDirectory()) Object.assign(files, readTree(path, `${prefix}${entry.name}/`));
    else
      files[prefix + entry.name] = entry.isSymbolicLink() ? { link: readlinkSync(path) } : readFileSync(path, 'utf8');
  }
  return files;
}

/** Waits until `check` gives something truthy, and returns that. The limit is only there to end a failing test. */
export async function until(check, what = check.toString(), seconds = 60) {
  const deadline = Date.now() + seconds * 1000;
  for (let cause; ; await setTimeout(25)) {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`, { cause });
  }
}

export async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}
