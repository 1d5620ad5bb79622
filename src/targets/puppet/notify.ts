import type { FlushConfig, PuppetTarget } from '../../config/sections/puppet.js';
import { Failure, messageOf } from '../../system/errors.js';
import type { Service } from '../../system/srv/service.js';
import type { Master } from '../master.js';

/** Flushes each server's cache. If that fails for the local server, asks for a restart. */
export function createNotify({ flush, restart }: PuppetTarget): Master['notify'] {
  if (flush === undefined) return () => Promise.resolve('restart');
  const findServers = serverFinder(flush);
  return async (environments, warn) => {
    const { flushServer } = await import('./flush.js');
    const urls = await findServers();
    const results = await Promise.allSettled(urls.map((url) => flushServer(url, environments, flush)));
    const faults = results.flatMap((result) => (result.status === 'rejected' ? [messageOf(result.reason)] : []));
    if (faults.length === 0) return 'flushed';
    // A restart here would do nothing for a server that DNS named, so that flush stays pending.
    if (restart === undefined || urls[0] !== flush.url) throw new Failure('flush_failed', faults.join(' '));
    warn({ code: 'flush_failed', message: `${faults.join(' ')} It is restarted instead.` });
    return 'restart';
  };
}

export function serverFinder({ url, srv_domain: domain }: FlushConfig): () => Promise<string[]> {
  const noRecord = { host: '', port: 0 };
  const name = `_x-puppet._tcp.${domain}`;
  let service: Service | undefined;
  return async () => {
    if (domain !== undefined) service ??= (await import('../../system/srv/service.js')).srvService(name, noRecord);
    const servers = (await service?.all())?.filter(({ host }) => host !== noRecord.host) ?? [];
    if (servers.length > 0) return servers.map(({ host, port }) => `https://${host}:${port}`);
    if (url !== undefined) return [url];
    throw new Failure('flush_failed', `DNS has no record of ${name}. Add one, or set flush.url.`);
  };
}
