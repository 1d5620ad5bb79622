import test from 'ava';
import { tablesOf } from '../../../dist/parts/fleet/tables.js';
import { viewOf } from '../../../dist/parts/fleet/view.js';

const fleet = { name: 'default', node: 'a' };
const at = (minute) => new Date(minute * 60_000).toISOString();
const failure = { code: 'fetch_failed', message: 'The remote is down.' };

/** `environments` maps a name to its commit, the minute when it went live, and its content if that is not the commit. */
function peer(node, environments, { live = true, ran = 10, errors = [], target = 'salt' } = {}) {
  const entries = Object.entries(environments).map(([name, [commit, minute, content = commit]]) => {
    return { target, name, commit, content, live_at: at(minute), pinned: false };
  });
  const targets = [{ name: target, last_run_at: at(ran), restart_owed: false, errors }];
  return { live, report: { node, at: at(ran), done: 0, targets, environments: entries } };
}

const lagging = (...peers) => viewOf(fleet, peers).lagging;

test('nodes that have the same content agree', (t) => {
  const view = viewOf(fleet, [peer('a', { base: ['new', 1] }), peer('b', { base: ['new', 2] })]);
  t.like(view, { ok: true, environments: [{ name: 'base', commit: 'new', lagging: [] }] });
});

test('those who switched earlier lag, even if they are the majority', (t) => {
  const old = { base: ['old', 1] };
  t.deepEqual(lagging(peer('a', old), peer('b', { base: ['new', 2] }), peer('c', old)), ['a', 'c']);
});

test('a node lags if only one of its modules differs', (t) => {
  t.deepEqual(lagging(peer('a', { base: ['same', 1, 'x'] }), peer('b', { base: ['same', 2, 'y'] })), ['a']);
});

test('a missing environment is a lag if it is new, and a lead if it was removed', (t) => {
  t.deepEqual(lagging(peer('a', {}, { ran: 1 }), peer('b', { dev: ['x', 2] })), ['a']);
  t.deepEqual(lagging(peer('a', {}, { ran: 3 }), peer('b', { dev: ['x', 2] })), ['b']);
});

test('a node that cannot fetch is not believed, however lately it ran', (t) => {
  t.deepEqual(lagging(peer('a', {}, { ran: 9, errors: [failure] }), peer('b', { dev: ['x', 2] })), ['a']);
});

test('a silent node makes no other lag, but the fleet is not ok', (t) => {
  const view = viewOf(fleet, [peer('a', { base: ['x', 1] }), peer('b', { base: ['y', 2] }, { live: false })]);
  t.like(view, { ok: false, silent: ['b'] });
  t.deepEqual(view.lagging, []);
});

test('nodes are compared only on the targets that they share', (t) => {
  t.true(viewOf(fleet, [peer('a', { base: ['x', 1] }), peer('b', { base: ['y', 2] }, { target: 'puppet' })]).ok);
});

test('in a large fleet only the nodes that differ get a column', (t) => {
  const peers = Array.from({ length: 100 }, (_, n) => peer(`n${n}`, { base: n === 42 ? ['old', 1] : ['new', 2] }));
  const [nodes, matrix] = tablesOf(viewOf(fleet, peers));
  t.is(nodes.rows.length, 100);
  t.deepEqual(matrix.columns, ['Environment', 'Newest', 'n42']);
  t.deepEqual(matrix.rows[0][2], { text: 'old lags', tone: 'bad' });
});

test('a node that is too old to know freezes is named while one is in force', (t) => {
  const [a, old] = ['a', 'old'].map((name) => peer(name, { base: ['new', 1] }));
  a.report.targets[0].frozen = false;
  t.like(viewOf(fleet, [a, old]), { ok: true, nodes: [{ obeys_freezes: true }, { obeys_freezes: false }] });
  a.report.targets[0].frozen = true;
  const view = viewOf(fleet, [a, old]);
  t.like(view, { ok: false, ignoring_freeze: ['old'] });
  t.is(tablesOf(view)[0].note.text, 'Too old to obey the freeze: old.');
});
