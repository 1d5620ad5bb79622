import type { Config, TargetConfig } from '../../config/schema.js';
import { UsageError } from '../../system/errors.js';
import type { CompiledTarget, Compiler, FactCache } from './compiler.js';
import { puppetCompiler } from './puppet/compiler.js';
import { puppetFacts } from './puppet/facts.js';
import { saltCompiler } from './salt/compiler.js';
import { saltGrains } from './salt/grains.js';

export function requireMaster(name: string, target: TargetConfig | undefined): CompiledTarget {
  if (target?.type === 'salt' || target?.type === 'puppet') return target;
  throw new UsageError('impact_unavailable', `The target ${name} has no nodes: it is neither Salt nor Puppet.`);
}

export function compilerOf(config: Config, target: CompiledTarget): Compiler {
  return target.type === 'salt' ? saltCompiler(target) : puppetCompiler(target, config.state_dir);
}

export function masterCacheOf(target: CompiledTarget): FactCache {
  return target.type === 'salt' ? saltGrains(target) : puppetFacts(target);
}
