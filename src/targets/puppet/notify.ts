import type { PuppetTarget } from '../../config/sections/puppet.js';
import { messageOf } from '../../errors.js';
import type { Notified, Warn } from '../master.js';

export async function notify(config: PuppetTarget, environments: readonly string[], warn: Warn): Promise<Notified> {
  if (config.flush?.url === undefined) return 'restart';
  const { flushServer } = await import('./flush.js');
  try {
    await flushServer(config.flush.url, environments, config.flush);
    return 'flushed';
  } catch (error) {
    if (config.restart === undefined) throw error;
    warn({ code: 'flush_failed', message: `${messageOf(error)} It is restarted instead.` });
    return 'restart';
  }
}
