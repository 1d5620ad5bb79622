import type { Config, TargetConfig } from '../config/schema.js';
import type { Master } from './master.js';
import { createPlainMaster } from './plain/index.js';
import { createPuppetMaster } from './puppet/index.js';
import { createSaltMaster } from './salt/index.js';

export function createMaster(name: string, target: TargetConfig, config: Config): Master {
  switch (target.type) {
    case 'salt':
      return createSaltMaster(name, target);
    case 'puppet':
      return createPuppetMaster(name, target, config);
    case 'plain':
      return createPlainMaster(name, target);
  }
}
