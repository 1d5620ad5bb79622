import { EventEmitter } from 'node:events';
import { mkdirSync, readFileSync, readdirSync, readlinkSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import test from 'ava';
import { watchFiles } from '../../dist/triggers/watcher-files.js';
import { watchTargets } from '../../dist/triggers/watcher.js';
import { scratch, until, writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

const log = { debug() {}, warn: (message) => console.error(message) };
/** Longer than the watchers wait. On a loaded machine it may prove less, but never fails wrongly. */
const quiet = () => setTimeout(1200);

function swapLink(target, path) {
  const temporary = join(dirname(path), '.new');
  symlinkSync(target, temporary);
  renameSync(temporary, path);
}

/** Follows one file, and waits until it has been seen with the given text. */
async function follow(t, file) {
  const seen = [];
  const read = () => (statSync(file, { throwIfNoEntry: false }) ? readFileSync(file, 'utf8') : null);
  const watcher = watchFiles(() => seen.push(read()), log);
  t.teardown(() => watcher.stop());
  await watcher.follow([file]);
  await quiet();
  return { seen, sees: (text) => until(() => seen.at(-1) === text) };
}

test('a file is followed through swaps of a linked folder, as Kubernetes makes them, and at its new place', async (t) => {
  const root = scratch(t);
  writeFiles(root, { 'v1/token': 'one', 'v2/token': 'two', 'v3/token': 'three' });
  symlinkSync('v1', join(root, '..data'));
  symlinkSync('..data/token', join(root, 'token'));
  const { seen, sees } = await follow(t, join(root, 'token'));
  swapLink('v2', join(root, '..data'));
  await sees('two');
  swapLink(join(root, 'v3'), join(root, '..data'));
  await sees('three');
  await quiet();
  writeFiles(root, { 'v3/token': 'edited in place' });
  await sees('edited in place');
  t.deepEqual(seen, ['two', 'three', 'edited in place']);
});

test('a file is followed through the loss of its folder, and its neighbours go unnoticed', async (t) => {
  const root = scratch(t);
  writeFiles(root, { 'etc/config': 'one' });
  const { seen, sees } = await follow(t, join(root, 'etc/config'));
  writeFiles(root, { 'etc/.config.swp': '', 'etc/other': '' });
  await quiet();
  rmSync(join(root, 'etc'), { recursive: true });
  await sees(null);
  await quiet();
  writeFiles(root, { 'etc/config': 'two' });
  await sees('two');
  await quiet();
  rmSync(join(root, 'etc'), { recursive: true });
  writeFiles(root, { 'etc/config': 'three' });
  await sees('three');
  await quiet();
  writeFiles(root, { 'etc/config': 'four' });
  await sees('four');
  t.deepEqual(seen, [null, 'two', 'three', 'four']);
});

test("the switch after a push causes no verification, and somebody else's does", async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/top.sls': 'one' });
  await site.sync();
  const { config } = await site.engine();
  const asked = [];
  const verify = (options) => (asked.push(options), { done: Promise.resolve() });
  const engine = { config, events: new EventEmitter(), verify };
  const watcher = watchTargets(engine, log);
  t.teardown(() => watcher.stop());
  await until(() => asked.length === 1);

  site.remote.commit('main', { 'states/top.sls': 'two' });
  engine.events.emit('run', await site.push('main'));
  await quiet();
  const before = asked.length;
  // The same switch again, now that the run has surely been heard of.
  swapLink(readlinkSync(join(site.dir, 'base')), join(site.dir, 'base'));
  await quiet();
  t.is(asked.length, before);

  swapLink(site.root, join(site.dir, 'base'));
  await until(() => asked.length > before);
  t.deepEqual(asked.at(-1), { trigger: 'drift', target: 'salt', depth: 'links', repair: true });

  await quiet();
  asked.length = 0;
  rmSync(join(site.dir, 'base'));
  mkdirSync(join(site.dir, 'base'));
  await until(() => asked.length > 0, 'a folder in place of a link to be noticed');
});

test.serial('a thousand links cost one inotify watch', async (t) => {
  const dir = join(scratch(t), 'environments');
  mkdirSync(join(dir, '.gitroots/tree/states'), { recursive: true });
  for (let n = 0; n < 1000; n++) symlinkSync('.gitroots/tree', join(dir, `branch${n}`));
  let ready = false;
  const verify = () => ((ready = true), { done: Promise.resolve() });
  const watcher = watchTargets({ config: { targets: { salt: { dir } } }, events: new EventEmitter(), verify }, log);
  t.teardown(() => watcher.stop());
  await until(() => ready);
  const info = (fd) =>
    statSync(`/proc/self/fdinfo/${fd}`, { throwIfNoEntry: false })
      ? readFileSync(`/proc/self/fdinfo/${fd}`, 'utf8')
      : '';
  const watches = readdirSync('/proc/self/fdinfo')
    .map(info)
    .join('')
    .match(/^inotify /gm);
  t.is(watches.length, 1);
});
