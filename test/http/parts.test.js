import test from 'ava';
import { initialState } from '../../dist/daemon/state.js';
import { pageRoute } from '../../dist/daemon/routes/page.js';
import { syncRoutes } from '../../dist/daemon/routes/sync.js';
import { scratch } from '../support/scratch.js';

const nothing = () => ({ ok: true, targets: [], environments: [], freezes: [], runs: [] });

test("the page shows a part's table as text, also when another part fails", async (t) => {
  const table = { title: '<i>', columns: ['"node"'], rows: [[{ text: '<b>one', tone: 'warn' }]] };
  const parts = [{ tables: () => Promise.reject(new Error('The bus is down.')) }, {}, { tables: () => [table] }];
  const { body } = await pageRoute(
    {
      engine: { config: { state_dir: scratch(t) }, work: () => [], audit: { read: () => [] } },
      parts,
      state: initialState([]),
    },
    nothing,
  ).handle({
    caller: {},
    parameters: {},
    headers: {},
  });
  t.true(body.includes('<h2>&lt;i&gt;</h2>'));
  t.true(body.includes('<td class="warn" data-column="&quot;node&quot;">&lt;b&gt;one</td>'));
  t.true(body.includes('The bus is down.'));
});

test('a node that lags fails a sync that waits for the fleet, and no other', async (t) => {
  const engine = { request: () => ({ id: 'one', done: Promise.resolve({ id: 'one', ok: true }) }) };
  const fleet = { ok: false, lagging: ['second'] };
  const [sync] = syncRoutes({ engine, parts: [{}, { awaitFleet: async () => fleet }] });
  t.like(await sync.handle({ parameters: { wait: true, fleet: true } }), { status: 500, body: { ok: false, fleet } });
  t.like(await sync.handle({ parameters: { wait: true } }), { status: 200, body: { ok: true, fleet: undefined } });
});
