import { execFileSync } from 'node:child_process';
import test from 'ava';
import { nkeys } from '@nats-io/transport-node';
import { scratch, until, writeFiles } from '../support/scratch.js';
import { join, smallFleet } from './support/member.js';
import { newNats } from './support/nats.js';

const root = scratch();
const file = (name, text) => (writeFiles(root, { [name]: text }), `${root}/${name}`);

/** Gives a function that joins a node with these keys, and returns its view of the fleet. */
async function natsWith(t, settings, program) {
  const { nats, node } = await smallFleet(t, { settings, program });
  const viewWith = async (fleet) => (await join(t, node('a', { fleet }))).view();
  return { port: nats.servers[0].port, viewWith };
}

function certificate(name, more = '') {
  const [cert, key] = [`${root}/${name}.pem`, `${root}/${name}.key`];
  const request = ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '1'];
  const subject = ['-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1' + more];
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

test('a server with handshake_first is joined over TLS, and its certificate is checked', async (t) => {
  const { cert, key } = certificate('first', ',DNS:localhost');
  const settings = `tls { cert_file: "${cert}", key_file: "${key}", handshake_first: true, timeout: 20 }`;
  const { port, viewWith } = await natsWith(t, settings, newNats);
  t.true((await viewWith({ tls: { ca: cert } })).connected);
  t.true((await viewWith({ tls: { ca: cert }, servers: `tls://localhost:${port}` })).connected);
  t.regex((await viewWith({ servers: `tls://127.0.0.1:${port}` })).message, /self-signed/);
  t.regex((await viewWith({})).message, /handshake_first needs tls:/);
});

for (const [version, program] of [
  ['an old', undefined],
  ['a new', newNats],
]) {
  test(`an account with max_bytes_required is joined on ${version} server, if it has room`, async (t) => {
    const account = (name, size) =>
      `${name} { jetstream { max_file: ${size}, max_bytes_required: true }, users: [{ user: ${name}, password: "a-password" }] }`;
    const { viewWith } = await natsWith(
      t,
      `accounts { ${account('big', '25MB')}, ${account('small', '8MB')} }`,
      program,
    );
    t.like(await viewWith({ user: 'big', password: 'a-password' }), { connected: true, nodes: [{ name: 'a' }] });
    t.regex((await viewWith({ user: 'small', password: 'a-password' })).message, /no room .* bucket on 127/);
  });
}

test('a node that stays alone for a new reason logs that reason too', async (t) => {
  const { nats, node } = await smallFleet(t, { settings: 'authorization { token: "right-token" }', node_timeout: 3 });
  await nats.stop();
  const { logs } = await join(t, node('a'));
  await nats.start();
  await until(() => logs.some((line) => /Authorization Violation/.test(line)));
  t.regex(logs[0], /ECONNREFUSED/);
});
