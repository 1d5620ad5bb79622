import type { Config, TargetConfig } from '../config/schema.js';
import type { Master } from './master.js';
import { createPlainMaster } from './plain/index.js';
import { createPuppetMaster } from './puppet/index.js';
import { createSaltMaster } from './salt/index.js';
import type { Setup } from './setup.js';

export type TargetType = TargetConfig['type'];

interface Kind<Target extends TargetConfig = TargetConfig> {
  createMaster(name: string, target: Target, config: Config): Master;
  /** Loaded on demand, as a sync needs none of it. */
  setup?(): Promise<{ readonly setup: Setup<Target> }>;
}

const kinds: { readonly [Target in TargetConfig as Target['type']]: Kind<Target> } = {
  salt: { createMaster: createSaltMaster, setup: () => import('./salt/setup.js') },
  puppet: { createMaster: createPuppetMaster, setup: () => import('./puppet/setup.js') },
  plain: { createMaster: createPlainMaster },
};

const kindOf = (type: TargetType): Kind => kinds[type];

export const typesWithSetup = Object.entries(kinds).flatMap(([type, kind]) => ('setup' in kind ? [type] : []));

export function createMaster(name: string, target: TargetConfig, config: Config): Master {
  return kindOf(target.type).createMaster(name, target, config);
}

export async function loadSetup(type: TargetType): Promise<Setup | undefined> {
  return (await kindOf(type).setup?.())?.setup;
}
