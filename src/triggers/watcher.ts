import { readlinkSync, realpathSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Log } from '../engine/part.js';
import { directoryOf } from '../plan/naming.js';
import type { Engine } from '../engine/engine.js';
import type { Run } from '../sync/run.js';
import type { Follower } from './schedule.js';
import { attempt, identityOf, watchFiles } from './watcher-files.js';
import { watchFolders, type FolderWatch } from './watcher-folders.js';

const settleMs = 500;

/** Has each target verified and repaired when one of its links, or its config file, changes behind our back. */
export function watchTargets(engine: Engine, log: Log): Follower {
  const watchers = new Map<string, ReturnType<typeof watchTarget>>();
  const onRun = (run: Run): void => {
    if (!run.dry_run) for (const name of run.targets) watchers.get(name)?.afterRun(run);
  };

  function update(): void {
    for (const [name, watcher] of watchers) {
      if (Object.hasOwn(engine.config.targets, name)) continue;
      watchers.delete(name);
      void watcher.stop();
    }
    for (const name of Object.keys(engine.config.targets)) {
      if (!watchers.has(name)) watchers.set(name, watchTarget(engine, name, log));
      watchers.get(name)?.update();
    }
  }

  engine.events.on('run', onRun);
  update();
  return {
    update,
    async stop() {
      engine.events.off('run', onRun);
      await Promise.all([...watchers.values()].map((watcher) => watcher.stop()));
    },
  };
}

function watchTarget(engine: Engine, name: string, log: Log): Follower & { afterRun(run: Run): void } {
  /** What runs have just done, by link: the generation, or `null` for a removal. */
  const expected = new Map<string, string | null>();
  const touched = new Set<string>();
  const configFile = watchFiles(() => alarm(), log);
  let links: { identity: string; watch: FolderWatch } | undefined;
  let timer: NodeJS.Timeout | undefined;
  let suspect = false;
  let stopped = false;

  /** `path` may be our own doing; without one, the target is verified in any case. */
  function alarm(path?: string): void {
    if (path === undefined) suspect = true;
    else touched.add(path);
    if (!stopped) timer ??= setTimeout(() => void check(), settleMs);
  }

  // A verification visits every environment, so the switch that follows a push must not cause one.
  function isOurs(path: string): boolean {
    const generation = expected.get(basename(path));
    const target = attempt(() => readlinkSync(path));
    if (generation === null) return target === undefined && !existsSync(path);
    return target !== undefined && basename(target) === generation && existsSync(path);
  }

  async function check(): Promise<void> {
    const foreign = suspect || ![...touched].every(isOurs);
    suspect = false;
    touched.clear();
    // A reload may just have taken the target away.
    if (foreign && Object.hasOwn(engine.config.targets, name)) {
      log.debug('checking the links and the config file', { target: name });
      await engine.verify({ trigger: 'drift', target: name, depth: 'links', repair: true }).done;
    }
    timer = undefined;
    armLinks();
    if (!stopped && (suspect || touched.size > 0)) timer ??= setTimeout(() => void check(), settleMs);
  }

  function armLinks(): void {
    const dir = attempt(() => realpathSync(engine.config.targets[name]?.dir ?? '')) ?? '';
    const identity = identityOf(dir);
    if (stopped || identity === links?.identity) return;
    void links?.watch.close();
    links = undefined;
    if (identity === undefined) return;
    const wanted = (path: string): boolean => !basename(path).startsWith('.') || path === join(dir, '.gitroots');
    const changed = (path: string): void => {
      if (path === dir && links) links.identity = 'gone'; // Its successor may get the same inode number.
      alarm(path);
    };
    links = { identity, watch: watchFolders([dir], wanted, changed, log) };
    void links.watch.ready.then(() => alarm()); // Nobody was watching until now.
  }

  return {
    afterRun(run) {
      for (const { name: environment, action, generation } of run.environments) {
        if (action !== 'unchanged') expected.set(directoryOf(environment), generation);
      }
      // Only the latest matter, and to forget one costs a verification at worst.
      if (expected.size > 1000) expected.clear();
      armLinks();
    },
    update() {
      const target = engine.config.targets[name];
      void configFile.follow(target && 'config_file' in target && target.config_file ? [target.config_file] : []);
      armLinks();
    },
    async stop() {
      stopped = true;
      clearTimeout(timer);
      await Promise.all([configFile.stop(), links?.watch.close()]);
    },
  };
}
