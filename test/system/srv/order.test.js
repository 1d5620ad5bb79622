import { createHash } from 'node:crypto';
import test from 'ava';
import { orderRecords } from '../../../dist/system/srv/order.js';

const draws = 10_000;
const record = (host, weight, priority = 0) => ({ host, port: 1, weight, priority });

function seeded(seed) {
  let count = 0;
  return () => createHash('sha256').update(`${seed}:${count++}`).digest().readUInt32BE(0) / 2 ** 32;
}

/** Checks how often each host comes at `place`, to within four standard deviations. */
function assertShares(t, records, expected, place = 0) {
  const random = seeded(2782);
  const picks = Array.from({ length: draws }, () => orderRecords(records, random)[place].host);
  for (const [host, share] of Object.entries(expected)) {
    const seen = picks.filter((pick) => pick === host).length / draws;
    t.true(Math.abs(seen - share) <= 4 * Math.sqrt((share * (1 - share)) / draws), `${host}: ${seen}, not ${share}`);
  }
}

test('servers are picked in proportion to their weights', (t) => {
  assertShares(t, [record('a', 60), record('b', 30), record('c', 10)], { a: 0.6, b: 0.3, c: 0.1 });
});

test('small weights do not favour the record that is listed first', (t) => {
  assertShares(t, [record('a', 1), record('b', 3)], { a: 0.25, b: 0.75 });
});

test('the second choice is drawn by weight from those that are left', (t) => {
  assertShares(t, [record('a', 2), record('b', 1), record('c', 1)], { a: 1 / 3, b: 1 / 3, c: 1 / 3 }, 1);
});

test('a weight of zero keeps a very small chance', (t) => {
  assertShares(t, [record('a', 99), record('b', 0)], { a: 0.99, b: 0.01 });
});

test('servers that all weigh zero are equally likely', (t) => {
  assertShares(t, [record('a', 0), record('b', 0), record('c', 0)], { a: 1 / 3, b: 1 / 3, c: 1 / 3 });
});

test('priority comes before any weight, and no record is lost', (t) => {
  const records = [record('last', 65535, 100), record('first', 0, 9), record('second', 1, 10)];
  for (const point of [0, 0.5, 1 - 2 ** -53]) {
    t.deepEqual(
      orderRecords(records, () => point).map(({ host }) => host),
      ['first', 'second', 'last'],
    );
  }
});
