import { hostname } from 'node:os';
import { z } from 'zod';
import { duration, identifier, oneOrMany, path, text, timeLimit } from '../fields.js';

const isServerUrl = (url: string): boolean => /^(nats|tls)(\+srv)?:\/\/[^/?#]+\/?$/i.test(url) && URL.canParse(url);

const server = z
  .string()
  .trim()
  .transform((url) => (url.includes('://') ? url : `nats://${url}`))
  .refine((url) => !url.includes('@'), {
    error: 'must hold no credentials: use fleet.token_file, or fleet.user and fleet.password_file',
    abort: true,
  })
  .refine((url) => isServerUrl(url) && !url.includes(','), {
    error: 'must be one URL such as nats://nats.example.com:4222, tls://nats.example.com or nats+srv://example.com',
  });

const fleet = z
  .strictObject({
    servers: oneOrMany(server)
      .refine((urls) => urls.length > 0, 'must name at least one NATS server')
      .describe('The NATS servers, tried in this order.'),
    name: z
      .string()
      .regex(/^[A-Za-z0-9_-]{1,64}$/, 'may hold only letters, digits, _ and -, and at most 64 of them')
      .default('default')
      .describe('Nodes with the same name form one fleet.'),
    node: identifier.default(hostname).describe('How this node is called; the host name by default.'),
    token: text.optional().describe('A NATS token.'),
    token_file: path.optional().describe('A file that holds a NATS token.'),
    user: text.optional().describe('A NATS user.'),
    password: text.optional().describe("That user's password."),
    password_file: path.optional().describe("A file that holds that user's password."),
    creds_file: path.optional().describe('A NATS credentials file, or a file that holds an NKey seed.'),
    tls: z
      .strictObject({
        ca: path.optional().describe("The CA of the servers' certificates, as PEM."),
        cert: path.optional().describe("This node's certificate, as PEM."),
        key: path.optional().describe('Its private key, as PEM.'),
      })
      .refine(({ cert, key }) => (cert === undefined) === (key === undefined), 'must have cert and key, or neither')
      .optional()
      .describe('Insist on TLS, with these files.'),
    replicas: z
      .int()
      .min(1)
      .max(5)
      .optional()
      .describe('How many NATS servers keep the state: 3 in a cluster, else 1.'),
    node_timeout: duration
      .refine((seconds) => seconds >= 3 && seconds <= 3600, 'must be between 3s and 1h')
      .default(30)
      .describe('After how long without a word a node is silent, and its restart lease expires.'),
    wait_timeout: timeLimit.default(300).describe('How long /sync?fleet=true waits for the other nodes.'),
  })
  .refine((keys) => (keys.user === undefined) === ((keys.password ?? keys.password_file) === undefined), {
    error: 'must have user together with password or password_file',
  })
  .refine((keys) => [keys.token ?? keys.token_file, keys.user, keys.creds_file].filter(Boolean).length <= 1, {
    error: 'must have only one of token, user and creds_file',
  });

export const fleetKeys = {
  fleet: fleet.optional().describe('Joins this node to other masters, through NATS JetStream.'),
};

export type FleetConfig = z.output<typeof fleet>;
