import { execFile } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { gitEnv, makeRemote } from './remote.js';
import { readTree, scratch } from './scratch.js';

/** `GITROOTS_BIN` points the black-box tests and the benchmark at another build's bin/gitroots.js. */
export const bin = process.env.GITROOTS_BIN ?? fileURLToPath(new URL('../../bin/gitroots.js', import.meta.url));

/** Runs the real command line, and gives `{ code, stdout, stderr }`. The promise has the process, as `child`. */
export function gitroots(args, { input = '', env, program = bin, ...options } = {}) {
  let child;
  const result = new Promise((resolve) => {
    const settings = { maxBuffer: 2 ** 28, env: { ...process.env, ...gitEnv, ...env }, ...options };
    child = execFile(process.execPath, [program, ...args], settings, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
  return Object.assign(result, { child });
}

/**
 * One installation in a scratch folder: an empty remote, and a config with one target that is named after its type.
 * `target` and `top` add keys, or are functions of the site that give them. Restarts are counted, not made.
 */
export function makeSite(t, { type = 'salt', target = {}, top = {}, remote: remoteOptions } = {}) {
  const engines = [];
  const root = scratch(t);
  t?.teardown(() => Promise.all(engines.map((engine) => engine.close())));
  const path = (...parts) => join(root, ...parts);
  const site = {
    root,
    path,
    dir: path('environments'),
    file: path('gitroots.yaml'),
    remote: makeRemote(path('remote.git'), { head: type === 'puppet' ? 'production' : 'main', ...remoteOptions }),
    addRemote: (name, options) => makeRemote(path(`${name}.git`), options),

    /** Writes the config again, with these keys changed. */
    configure(targetKeys = {}, topKeys = {}) {
      Object.assign(site.config.targets[type], typeof targetKeys === 'function' ? targetKeys(site) : targetKeys);
      Object.assign(site.config, typeof topKeys === 'function' ? topKeys(site) : topKeys);
      writeFileSync(site.file, stringify(site.config));
    },

    cli: (...args) => gitroots(['--config', site.file, ...args]),

    /** The core, in this process: much quicker than the command line. It follows `configure`. */
    async engine() {
      const { loadConfig } = await import('../../dist/config/load.js');
      const { createEngine } = await import('../../dist/engine/create.js');
      if (engines.length === 0) engines.push(createEngine(loadConfig(site.file)));
      else engines[0].reconfigure(loadConfig(site.file));
      return engines[0];
    },

    /**
     * Runs a hint to its end and gives the run; by default, what `gitroots sync` does. Most tests commit no pillar, so
     * the warning about that is left out.
     */
    async sync(hint) {
      const run = await (await site.engine()).request({ trigger: 'cli', ...hint }).done;
      return { ...run, warnings: run.warnings.filter(({ code }) => code !== 'pillar_missing') };
    },

    /** What a webhook for these branches does. */
    push: (...branches) => site.sync({ trigger: 'webhook', refs: branches.map((name) => `refs/heads/${name}`) }),

    environments: () =>
      existsSync(site.dir)
        ? readdirSync(site.dir)
            .filter((name) => !name.startsWith('.'))
            .sort()
        : [],
    read: (file) => readFileSync(join(site.dir, file), 'utf8'),
    tree: (environment) => readTree(join(site.dir, environment)),
    restarts: () => (existsSync(path('restarts')) ? readFileSync(path('restarts'), 'utf8').length : 0),
  };
  site.config = {
    state_dir: path('state'),
    targets: {
      [type]: {
        type,
        dir: site.dir,
        sources: [{ remote: site.remote.path }],
        restart: ['sh', '-c', 'echo >> "$0"', path('restarts')],
        restart_interval: 0,
        // No test depends on whether this machine has a parser. Another build may not know the key.
        ...(type !== 'plain' && !process.env.GITROOTS_BIN && { checks: 'off' }),
        ...(type === 'salt' && { config_file: path('roots.conf'), cachedir: path('cache') }),
      },
    },
  };
  site.configure(target, top);
  return site;
}

/** A run's environments as `{ name: action }`, with `:code` behind those that have one. */
export function actions(run) {
  return Object.fromEntries(
    run.environments.map(({ name, action, code }) => [name, code ? `${action}:${code}` : action]),
  );
}
