import { createRequire } from 'node:module';
import { z } from 'zod';
import { path } from '../fields.js';
import { api } from './api.js';

const address = /^(?:(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9_.-]*)):)?(\d{1,5})$/;
const addressHelp = 'must be a host and a port, such as 127.0.0.1:8421, 0.0.0.0:8421 or "[::]:8421"';

/** A port alone is on loopback; `:8421` is on every address, and has no `host`. */
const listen = z
  .string()
  .trim()
  .regex(address, { error: addressHelp, abort: true })
  .transform((value) => {
    const [, ipv6, name = '127.0.0.1', port] = address.exec(value) ?? [];
    return { host: ipv6 ?? (name || undefined), port: Number(port) };
  })
  .refine(({ port }) => port <= 65535, 'must have a port of at most 65535');

const never = /^(off|no|false|never)$/i;

/** `false` once parsed, if it is turned off. */
const schedule = z
  .string()
  .transform((value) => value.trim().split(/\s+/).join(' '))
  .refine((value) => never.test(value) || isCron(value), 'must be a cron expression such as "*/5 * * * *", or off')
  .transform((value) => (never.test(value) ? false : value));

function isCron(expression: string): boolean {
  // Loaded only for a config that has a schedule of its own, as every command reads the config.
  const cron = createRequire(import.meta.url)('node-cron') as typeof import('node-cron');
  return cron.validate(expression);
}

export const daemonKeys = {
  listen: listen.prefault('127.0.0.1:8421').describe('The address and port of the daemon.'),
  schedule: schedule.default('*/5 * * * *').describe('When to resync everything, as a cron expression; or off.'),
  sweep: schedule.default('17 * * * *').describe('When to look for hand edits and clean up; or off.'),
  api,
  tls: z
    .strictObject({
      cert: path.describe('The certificate and its chain, as PEM.'),
      key: path.describe('Its private key, as PEM, without a passphrase.'),
    })
    .optional()
    .describe('Serve HTTPS in place of HTTP.'),
  log_level: z.enum(['debug', 'info', 'warn', 'error']).default('info').describe('The least that the daemon logs.'),
};
