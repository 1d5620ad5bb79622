import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import test from 'ava';
import { git } from '../support/remote.js';
import { makeSite } from '../support/site.js';

const switches = 200;

// Resolves the link as a master does, and then reads that generation.
const reader = `
const { readFileSync, realpathSync } = require('node:fs');
const { parentPort, workerData: { link, paths, stop } } = require('node:worker_threads');
const seen = new Set();
const faults = [];
while (Atomics.wait(stop, 0, 0, 1) === 'timed-out') {
  try {
    const generation = realpathSync(link);
    const versions = new Set(paths.map((path) => readFileSync(generation + '/' + path, 'utf8')));
    if (versions.size > 1) faults.push('mixed: ' + [...versions]);
    seen.add(readFileSync(link + '/' + paths[0], 'utf8'));
  } catch (error) {
    faults.push(error.message);
  }
}
parentPort.postMessage({ seen: seen.size, faults });`;

test('a reader through 200 switches never finds the environment missing, or two commits in one generation', async (t) => {
  const site = makeSite(t, { type: 'plain' });
  const paths = ['a', 'deep/er/b', 'z/c'];
  const ballast = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`ballast/${n}`, '']));
  const version = (n) => Object.fromEntries(paths.map((path) => [path, `${n}`]));
  const first = site.remote.commit('main', { ...ballast, ...version(0) });
  let script = `reset refs/later\nfrom ${first}\n`;
  for (let n = 1; n <= switches; n++) {
    script += `commit refs/later\ncommitter T <t@example.com> ${n} +0000\ndata 0\n`;
    for (const path of paths) script += `M 100644 inline ${path}\ndata ${`${n}`.length}\n${n}\n`;
  }
  git(site.remote.path, ['fast-import', '--quiet'], script);
  const commits = site.remote.git('rev-list', '--reverse', `${first}..refs/later`).split('\n');
  await site.sync();

  const engine = await site.engine();
  const stop = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(reader, {
    eval: true,
    execArgv: [],
    workerData: { link: `${site.dir}/main`, paths, stop },
  });
  const result = once(worker, 'message');
  let updated = 0;
  for (const commit of commits) {
    site.remote.git('update-ref', 'refs/heads/main', commit);
    const run = await engine.request({ trigger: 'webhook', refs: ['refs/heads/main'] }).done;
    if (run.environments[0].action === 'updated') updated++;
  }
  Atomics.store(stop, 0, 1);
  const [{ seen, faults }] = await result;
  t.deepEqual({ updated, faults, last: site.read('main/a') }, { updated: switches, faults: [], last: `${switches}` });
  t.true(seen > 1, 'the reader saw switches');
});
