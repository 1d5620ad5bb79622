import type { Config } from '../config/schema.js';
import { UsageError } from '../errors.js';

export function printFleetStatus(config: Config, _options: { readonly json?: boolean }): Promise<void> {
  return Promise.reject(new UsageError('fleet_not_configured', `${config.file} has no fleet. Set fleet.servers.`));
}
