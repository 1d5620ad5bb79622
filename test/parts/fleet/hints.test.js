import test from 'ava';
import { createOutbox, hintsIn } from '../../../dist/parts/fleet/hints.js';
import { keyOf, nodeKey } from '../../../dist/parts/fleet/messages.js';
import { respell } from '../../../dist/parts/fleet/respell.js';

const self = { process: 'me' };
const engine = { config: { targets: { salt: {} } }, remotes: () => ['ours'] };
const refs = ['refs/heads/main'];

function heard(messages, firstRevision = 6) {
  const entries = messages.map((message, at) => {
    return { key: 'hint', revision: firstRevision + at, text: JSON.stringify({ from: 'other', ...message }) };
  });
  return JSON.parse(JSON.stringify(hintsIn(entries, 5, engine, self, { warn() {} })));
}

test('a hint keeps its remotes only if they are spelled as ours', (t) => {
  t.deepEqual(
    heard([
      { remotes: ['ours'], refs },
      { remotes: ['theirs'], refs },
    ]),
    [
      { trigger: 'fleet', remotes: ['ours'], refs },
      { trigger: 'fleet', refs },
    ],
  );
});

test('a hint from the bus can neither adopt nor force a prune', (t) => {
  t.deepEqual(heard([{ adopt: true, forcePrune: true, trigger: 'cli' }]), [{ trigger: 'fleet' }]);
});

test('our own hints, and those for targets that we lack, are passed over', (t) => {
  t.deepEqual(heard([{ from: 'me' }, { target: 'puppet' }, { target: 'constructor' }]), []);
});

test('a gap in the hints means a full resync', (t) => {
  t.deepEqual(heard([{ refs }], 7), [{ trigger: 'fleet' }]);
});

test('hints stay pending until NATS has taken them, and a long backlog becomes one full resync', async (t) => {
  const outbox = createOutbox(self);
  const sent = [];
  const session = (put) => ({ hints: { kv: { put } }, ring() {} });
  for (let count = 0; count < 33; count++) outbox.add({ trigger: 'webhook', refs });
  await t.throwsAsync(outbox.send(session(() => Promise.reject(new Error('timeout')))));
  t.true(outbox.hasPending());
  await outbox.send(session((_, text) => sent.push(JSON.parse(text))));
  t.deepEqual(sent, [{ from: 'me' }]);
  t.false(outbox.hasPending());
});

test('any name makes a key that NATS takes, and names that look alike stay apart', (t) => {
  const keys = ['a/b', 'a_b', 'a.b', 'a>b', 'größe', '*'].map((name) => keyOf('salt', name));
  const all = [...keys, ...['a.example.com', 'a..b', 'a.b', 'a.', 'a'].map(nodeKey)];
  for (const key of all) t.regex(key, /^[\w=-]+(\.[\w=-]+)*$/);
  t.is(new Set(all).size, all.length);
});

test("a pin's sources become ours by their place in the list, and its modules stay as they are", (t) => {
  const layers = [
    { kind: 'source', remote: 'B' },
    { kind: 'source', remote: 'a' },
    { kind: 'module', remote: 'B' },
  ];
  const remotes = (theirs, ours) => respell({ layers }, theirs, ours).layers.map(({ remote }) => remote);
  t.deepEqual(remotes(['a', 'B'], ['a', 'b']), ['b', 'a', 'B']);
  t.deepEqual(remotes(['a', 'B'], ['a', 'x', 'b']), ['B', 'a', 'B']);
});
