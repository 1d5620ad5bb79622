import type { Config, TargetConfig } from '../config/schema.js';
import type { Checks } from './checks.js';
import type { Master } from './master.js';
import { createPlainMaster } from './plain/index.js';
import { puppetChecks } from './puppet/checks/index.js';
import { createPuppetMaster } from './puppet/index.js';
import { saltChecks } from './salt/checks/index.js';
import { createSaltMaster } from './salt/index.js';
import type { Setup } from './setup.js';

export type TargetType = TargetConfig['type'];

interface Kind<Target extends TargetConfig = TargetConfig> {
  createMaster(name: string, target: Target, config: Config): Master;
  createChecks?(target: Target): Checks;
  /** Loaded on demand, as a sync needs none of it. */
  setup?(): Promise<{ readonly setup: Setup<Target> }>;
}

const kinds: { readonly [Target in TargetConfig as Target['type']]: Kind<Target> } = {
  salt: { createMaster: createSaltMaster, createChecks: saltChecks, setup: () => import('./salt/setup.js') },
  puppet: { createMaster: createPuppetMaster, createChecks: puppetChecks, setup: () => import('./puppet/setup.js') },
  plain: { createMaster: createPlainMaster },
};

const kindOf = (type: TargetType): Kind => kinds[type];

export const typesWithSetup = Object.entries(kinds).flatMap(([type, kind]) => ('setup' in kind ? [type] : []));

export function createMaster(name: string, target: TargetConfig, config: Config): Master {
  return kindOf(target.type).createMaster(name, target, config);
}

/** `undefined` if the target has no built-in checks, or they are off. */
export function createChecks(target: TargetConfig): Checks | undefined {
  return 'checks' in target && target.checks !== 'off' ? kindOf(target.type).createChecks?.(target) : undefined;
}

export async function loadSetup(type: TargetType): Promise<Setup | undefined> {
  return (await kindOf(type).setup?.())?.setup;
}
