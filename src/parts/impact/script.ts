import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import type { z } from 'zod';
import { impactDefaults } from '../../config/sections/impact.js';
import { storePath } from '../../store/index.js';
import { runCommand } from '../../system/command.js';
import { Failure } from '../../system/errors.js';
import { parseJson } from '../../system/files.js';
import { runSandboxed } from '../../system/sandbox.js';
import { withTemporaryFolder } from '../../system/temporary.js';
import { builtInTemplate } from '../../targets/template.js';
import type { Compiled, CompiledTarget, Request } from './compiler.js';

export interface Script {
  readonly interpreter: string;
  /** The interpreter's arguments. The script lies in templates/impact/. */
  readonly command: readonly string[];
  readonly input: object;
  /** The paths that the master's settings name. */
  readonly reads: readonly string[];
  /** Of each line that it prints: one for each node. */
  readonly answer: z.ZodType<Compiled>;
}

/** Salt reads meminfo as it loads, and finds libcrypto through ldconfig. */
const system = [
  '/sbin/ldconfig',
  '/proc/meminfo',
  '/etc/passwd',
  '/etc/group',
  '/etc/os-release',
  '/etc/alternatives',
  '/usr/local/lib',
  '/var/lib/gems',
];
const mostBytes = 2 ** 28;

/** Runs a script that compiles a branch's code. */
export async function runScript(script: Script, target: CompiledTarget, request: Request): Promise<Compiled[]> {
  const { interpreter, command, input, reads, answer } = script;
  const { nodes, signal, isUrgent, onNode } = request;
  const { sandbox, read } = target.impact ?? impactDefaults;
  const templates = builtInTemplate('impact');
  const argv = [...(isUrgent ? [] : ['nice']), interpreter, ...command];
  const options = {
    input: JSON.stringify(input),
    timeout: target.command_timeout,
    keep: mostBytes,
    signal,
    onOutput(chunk: Buffer, stream: string) {
      for (let at = 0; stream === 'stdout' && (at = chunk.indexOf('\n', at) + 1) > 0;) onNode?.();
    },
  };
  const store = ['generations', 'modules'].map((folder) => storePath(target.dir, folder));
  const paths = [...system, ...installationOf(interpreter), templates, ...store, ...reads, ...read].filter(existsSync);
  const mounts = Object.fromEntries(paths.sort().map((path) => [path, path]));
  // Without /proc, a program cannot find the libraries that lie beside it, as a bundled Python's do.
  const env = { LD_ORIGIN_PATH: dirname(realpathSync(interpreter)) };

  const { ok, ending, stdout, stderr } = await (sandbox
    ? runSandboxed(argv, { ...options, mounts, env, hasScratch: true }).catch(nameWayOut)
    : withTemporaryFolder((cwd) =>
        runCommand(['env', '-i', `PATH=${process.env.PATH}`, 'LANG=C.UTF-8', `HOME=${cwd}`, `TMPDIR=${cwd}`, ...argv], {
          ...options,
          cwd,
        }),
      ));
  signal.throwIfAborted();
  const lines = stdout.split('\n');
  const lastWords = stderr.trim().split('\n').at(-1)?.slice(0, 300);
  const reason = `${interpreter} ${ok ? 'gave no answer' : ending}. ${lastWords}`.trim();
  return nodes.map((_, at) => answer.safeParse(parseJson(lines[at] ?? '')).data ?? { status: 'unchecked', reason });
}

/** The folders that an interpreter outside /usr needs, such as a virtual environment and the Python behind it. */
function installationOf(interpreter: string): string[] {
  const prefixes = [interpreter, realpathSync(interpreter)].map((path) => dirname(dirname(path)));
  return prefixes.filter((prefix) => prefix !== '/' && prefix !== '/usr');
}

function nameWayOut(error: Failure): never {
  const way = 'With "sandbox: false" under the target\'s "impact", a branch\'s code runs without one.';
  throw new Failure(error.code, `${error.message} ${way}`);
}
