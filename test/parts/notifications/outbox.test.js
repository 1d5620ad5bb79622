import { once } from 'node:events';
import test from 'ava';
import { Outbox } from '../../../dist/parts/notifications/outbox.js';
import { until } from '../../support/scratch.js';

test('a full outbox drops its oldest notifications and says so; a notification that fails holds up no other', async (t) => {
  const [done, complaints] = [[], []];
  const outbox = new Outbox((reason) => complaints.push(reason), 3);
  for (const name of ['a', 'b', 'c', 'd']) outbox.add(name, async () => void done.push(name));
  outbox.add('c', () => Promise.reject(new Error('the newer c failed')));
  t.deepEqual(done, []);
  await outbox.close(60_000);
  t.deepEqual(done, ['b', 'd']);
  t.deepEqual(complaints, ['the newer c failed', '1 could not be sent in time']);
});

test('closing ends a notification that hangs, and counts those behind it', async (t) => {
  const complaints = [];
  const outbox = new Outbox((reason) => complaints.push(reason));
  let started = false;
  outbox.add('hangs', (signal) => ((started = true), once(signal, 'abort')));
  outbox.add('waits', async () => t.fail());
  await until(() => started);
  await outbox.close(0);
  t.deepEqual(complaints, ['1 could not be sent in time']);
});
