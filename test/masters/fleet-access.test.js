import { execFileSync } from 'node:child_process';
import test from 'ava';
import { nkeys } from '@nats-io/transport-node';
import { scratch, writeFiles } from '../support/scratch.js';
import { join, smallFleet } from './support/member.js';

const root = scratch();
const file = (name, text) => (writeFiles(root, { [name]: text }), `${root}/${name}`);

/** Gives a function that joins a node with these keys, and returns its view of the fleet. */
async function natsWith(t, settings) {
  const { nats, node } = await smallFleet(t, { settings });
  const viewWith = async (fleet) => (await join(t, node('a', { fleet }))).view();
  return { port: nats.servers[0].port, viewWith };
}

function certificate(name) {
  const [cert, key] = [`${root}/${name}.pem`, `${root}/${name}.key`];
  const request = ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '1'];
  const subject = ['-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', [...request, ...subject, '-keyout', key, '-out', cert], { stdio: 'pipe' });
  return { cert, key };
}

test('a token lets a node in, and a wrong one leaves it alone and says why', async (t) => {
  const { viewWith } = await natsWith(t, 'authorization { token: "right-token" }');
  t.true((await viewWith({ token_file: file('token', '\ufeffright-token\r\n') })).connected);
  const { connected, message } = await viewWith({ token: 'wrong-token' });
  t.false(connected);
  t.regex(message, /Authorization Violation/);
});

test('a user needs no more permissions than the docs list', async (t) => {
  const publish = ['gitroots.default.changed', '$JS.API.STREAM.>'].concat(
    ['hints', 'pins', 'nodes', 'leases'].map((kind) => `$KV.gitroots_default_${kind}.>`),
  );
  const permissions = JSON.stringify({ publish, subscribe: ['gitroots.default.changed', '_INBOX.>'] });
  const users = `[{ user: salt, password: "right-password", permissions: ${permissions} }]`;
  const { viewWith } = await natsWith(t, `authorization { users: ${users} }`);
  const view = await viewWith({ user: 'salt', password_file: file('password', 'right-password\n') });
  t.like(view, { connected: true, nodes: [{ name: 'a' }] });
});

test('an NKey seed lets a node in, alone or in a credentials file saved on Windows', async (t) => {
  const user = nkeys.createUser();
  const seed = Buffer.from(user.getSeed()).toString();
  const { viewWith } = await natsWith(t, `authorization { users: [{ nkey: ${user.getPublicKey()} }] }`);
  t.true((await viewWith({ creds_file: file('seed', `${seed}\n`) })).connected);
  const block = (label, text) => [`-----BEGIN ${label}-----`, text, `------END ${label}------`, ''];
  const creds = [...block('NATS USER JWT', 'e30.e30.e30'), ...block('USER NKEY SEED', seed)].join('\r\n');
  t.true((await viewWith({ creds_file: file('creds', creds) })).connected);
  await t.throwsAsync(viewWith({ creds_file: file('nonsense', 'nonsense') }), { code: 'fleet_credentials_invalid' });
});

test('with TLS both sides check the certificate of the other', async (t) => {
  const [server, client] = [certificate('server'), certificate('client')];
  const files = `cert_file: "${server.cert}", key_file: "${server.key}", ca_file: "${client.cert}"`;
  const { port, viewWith } = await natsWith(t, `tls { ${files}, verify: true, timeout: 20 }`);
  const tls = { ca: server.cert, ...client };
  t.true((await viewWith({ tls })).connected);
  t.false((await viewWith({ tls: { ca: server.cert } })).connected);
  t.regex((await viewWith({ tls: client })).message, /self-signed/);
  t.regex((await viewWith({ tls, servers: `tls://localhost:${port}` })).message, /does not match/);
});

test('tls:// never falls back to plain text', async (t) => {
  const { port, viewWith } = await natsWith(t, '');
  t.regex((await viewWith({ servers: `tls://127.0.0.1:${port}` })).message, /tls/);
});
