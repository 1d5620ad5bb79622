import { z } from 'zod';
import { isHttp, parseAddress } from '../../plan/address.js';
import { path, text } from '../fields.js';

const sshKeys = ['ssh_key', 'passphrase_file', 'known_hosts'] as const;
const httpKeys = ['token', 'token_file', 'ca', 'ssl_verify', 'proxy'] as const;

const entry = z.strictObject({
  url: text.describe('The remotes that it is for: a URL prefix, or a bare scheme such as ssh:// for all of that kind.'),
  user: text.optional().describe('The user name, where the URL has none.'),
  ssh_key: path.optional().describe('SSH: the private key.'),
  passphrase_file: path.optional().describe("SSH: a file that holds the key's passphrase."),
  known_hosts: path.optional().describe("SSH: the file of trusted host keys, in place of the user's and the system's."),
  token: text.optional().describe('HTTP: the token or password.'),
  token_file: path.optional().describe('HTTP: a file that holds the token or password.'),
  ca: path.optional().describe('HTTPS: a PEM file of the certificate authorities to trust.'),
  ssl_verify: z.boolean().optional().describe("HTTPS: if false, the server's certificate is not checked."),
  proxy: text.optional().describe('HTTP: the proxy, such as http://proxy.example.com:3128, or "none".'),
});

export type Credential = z.output<typeof entry>;

export const credentialsKeys = {
  credentials: z
    .array(entry.superRefine(check))
    .default([])
    .describe('How to reach sources, submodules and modules. For each setting, the longest matching prefix wins.'),
  ssh_sharing: z.boolean().default(true).describe('Whether to keep one SSH connection open for each host and key.'),
};

function check(credential: Credential, context: z.RefinementCtx): void {
  const refuse = (key: keyof Credential, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  const address = parseAddress(credential.url);
  if (address === undefined || address.scheme === 'git') {
    return refuse('url', 'must be the start of a remote, such as https://git.example.com/ or git@git.example.com:');
  }
  const http = isHttp(address);
  if (http && address.userinfo !== '') refuse('url', 'must hold no user or token: use the keys user and token_file');
  for (const key of http ? sshKeys : httpKeys) {
    if (credential[key] !== undefined) refuse(key, `is for ${http ? 'SSH' : 'HTTP'} remotes, and this url is not one`);
  }
  if (address.host === '' && (credential.token ?? credential.token_file) !== undefined) {
    refuse('url', 'must name a host, or anyone who can push could have the token sent to a server of their own');
  }
  if (credential.token !== undefined && credential.token_file !== undefined) {
    refuse('token', 'cannot be given together with token_file');
  }
  if (credential.passphrase_file !== undefined && credential.ssh_key === undefined) {
    refuse('passphrase_file', 'needs the ssh_key that it unlocks');
  }
}
