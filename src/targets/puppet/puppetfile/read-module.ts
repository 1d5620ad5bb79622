import type { Hash, Value } from './expressions.js';
import { isVersion, type Declared, type ForgeModule, type GitModule, type Module, type WantedRef } from './module.js';
import { Options } from './options.js';
import { insideEnvironment } from './place.js';
import { Refusal } from './scanner.js';
import type { Statement } from './statements.js';

/** Gives a `mod` the meaning that r10k gives it, and names the options that have none. */
export function readModule({ args, line }: Statement, moduledir: string): { module: Module; ignored: string[] } {
  const [title, ...rest] = args;
  if (typeof title !== 'string') throw new Refusal(line, '"mod" needs the module\'s name, in quotes.');
  const hash = optionsOf(rest);
  const options = new Options(hash ?? new Map<string, Value>(), title, line);
  if (hash === undefined) throw options.refuse('give it either a version or options, not both.');
  const [, owner, name] = /^(?:(\w+)[-/])?(\w+)$/.exec(title) ?? [];
  if (name === undefined) throw options.refuse('the name must be "name" or "owner/name", of letters, digits and _.');

  const installPath = options.text('install_path');
  if (installPath !== undefined && insideEnvironment(installPath) === undefined)
    throw options.refuse(`:install_path "${installPath}" must be a relative path that stays inside the environment.`);
  const declared = { name, owner, line, moduledir, installPath, excludeSpec: options.flag('exclude_spec') };
  return { module: byKind(declared, options), ignored: options.ignored() };
}

function optionsOf([first = null, second, ...others]: readonly Value[]): Hash | undefined {
  if (first instanceof Map) return second === undefined ? first : undefined;
  const forge: Hash = new Map<string, Value>([
    [':type', 'forge'],
    [':version', first],
  ]);
  if (second === undefined) return forge;
  // g10k alone takes a third argument.
  const isChecksum = second instanceof Map && second.size === 1 && second.has(':sha256sum');
  return isChecksum && others.length === 0 ? new Map([...forge, ...second]) : undefined;
}

function byKind(declared: Declared, options: Options): Module {
  const type = options.text('type');
  if (options.last('git') !== undefined || type === 'git') return gitModule(declared, options);
  if (options.last('svn') !== undefined || type === 'svn' || type === 'tarball')
    throw options.refuse(`${type ?? 'svn'} modules are not supported. Serve it from git or a Forge.`);
  if (options.flag('local') === true || type === 'local') return { ...declared, kind: 'local' };
  if (type === 'forge') return forgeModule(declared, options);
  throw options.refuse("its options must include :git => 'URL', :local => true, or a :type of git, forge or local.");
}

function forgeModule(declared: Declared, options: Options): ForgeModule {
  const { owner, name } = declared;
  if (owner === undefined) throw options.refuse(`a Forge module needs its owner, as in "owner/${name}".`);
  options.last('source');
  const typed = options.text('version');
  // g10k's word for "no version".
  const version = typed === 'present' && options.isSymbol('version') ? undefined : typed;
  if (version !== undefined && !(options.isSymbol('version') ? version === 'latest' : isVersion(version)))
    throw options.refuse(`"${version}" is no version. Give an exact one such as '1.2.3', or :latest without quotes.`);
  const sha256 = options.text('sha256sum')?.toLowerCase();
  if (sha256 !== undefined && !/^[0-9a-f]{64}$/.test(sha256))
    throw options.refuse(':sha256sum must be 64 hexadecimal digits.');
  return { ...declared, kind: 'forge', owner, version, sha256 };
}

function gitModule(declared: Declared, options: Options): GitModule {
  const remote = options.text(options.last('git', 'source'));
  if (!remote) throw options.refuse("it needs its repository, as in :git => 'URL'.");
  options.last('use_ssh_agent');
  return {
    ...declared,
    kind: 'git',
    remote,
    ref: wantedRef(options),
    defaultBranch: options.text('default_branch'),
    defaultBranchOverride: options.text('default_branch_override'),
    fallbacks: (options.text('fallback')?.split('|') ?? []).map((name) => name.trim()).filter((name) => name !== ''),
    optional: options.g10kFlag('ignore_unreachable'),
  };
}

function wantedRef(options: Options): WantedRef | undefined {
  const key = options.last('ref', 'branch', 'tag', 'commit', 'version') ?? 'ref';
  const name = options.text(key);
  const linked = options.g10kFlag('link');
  if (name === undefined ? linked : name === 'control_branch' && options.isSymbol(key))
    return { kind: 'control_branch', name: 'control_branch' };
  if (name === undefined) return undefined;
  return { kind: key === 'branch' || key === 'tag' || key === 'commit' ? key : 'ref', name };
}
