import test from 'ava';
import fc from 'fast-check';
import { makeSite } from '../support/site.js';

// Enough files that spares are used, and names that turn files into folders and back.
const ballast = Object.fromEntries(Array.from({ length: 55 }, (_, n) => [`ballast/${n}`, `${n}`]));
const branch = fc.constantFrom('main', 'a', 'a/b', 'c');
const content = fc.constantFrom('1', '2', { executable: '1' }, { link: 'nowhere' }, null);
const edits = fc.array(fc.tuple(fc.constantFrom('x', 'x/y', 'x/y/z', 'w', 'ballast', 'ballast/7'), content), {
  minLength: 1,
  maxLength: 3,
});
const event = fc.record({
  kind: fc.constantFrom('push', 'push', 'force', 'delete'),
  branch,
  edits,
  // How many events later each copy of its hint arrives. None means that it is lost.
  delays: fc.array(fc.nat(3), { maxLength: 2 }),
});

function committed(remote, name) {
  const entries = remote
    .git('ls-tree', '-r', name)
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(/\s/));
  const known = new Map();
  const read = (id, path) =>
    path.startsWith('ballast/') && path !== 'ballast/7'
      ? path.slice(8)
      : (known.get(id) ?? known.set(id, remote.git('cat-file', 'blob', id)).get(id));
  return Object.fromEntries(
    entries.map(([mode, , id, path]) => [path, mode === '120000' ? { link: read(id, path) } : read(id, path)]),
  );
}

test('whatever becomes of the hints, after one full sync each directory equals its branch', async (t) => {
  const property = fc.asyncProperty(fc.array(event, { minLength: 8, maxLength: 12 }), async (events) => {
    const site = makeSite(t, { type: 'plain', target: { keep: 1, grace: 0 } });
    const { remote } = site;
    const root = remote.commit('main', ballast);
    const branches = new Set(['main']);
    const remove = (name) => branches.delete(name) && remote.remove(name);
    const engine = await site.engine();
    const arrivals = events.map(() => []);
    await site.sync({ trigger: 'startup' });

    for (const [at, { kind, branch, edits, delays }] of events.entries()) {
      if (kind === 'delete' && branch !== 'main') remove(branch);
      else {
        remove({ a: 'a/b', 'a/b': 'a' }[branch]);
        remote.commit(
          branch,
          Object.fromEntries(edits),
          kind === 'force' || !branches.has(branch) ? { from: root } : {},
        );
        branches.add(branch);
      }
      for (const delay of delays) arrivals[at + delay]?.push(branch);
      const runs = arrivals[at].map(
        (name) => engine.request({ trigger: 'webhook', refs: [`refs/heads/${name}`] }).done,
      );
      if (at % 2 === 0) await Promise.all(runs);
    }

    t.like(await site.sync({ trigger: 'schedule' }), { errors: [], drift: [] });
    t.deepEqual(site.environments(), [...branches].map((name) => name.replace('/', '_')).sort());
    for (const name of branches) t.deepEqual(site.tree(name.replace('/', '_')), committed(remote, name));
  });
  await fc.assert(property, { seed: 20_261, numRuns: 10, endOnFailure: true });
});
