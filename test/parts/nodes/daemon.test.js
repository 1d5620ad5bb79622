import { appendFileSync, existsSync, readFileSync, statSync } from 'node:fs';
import test from 'ava';
import { Journal } from '../../../dist/parts/nodes/journal.js';
import { startDaemon } from '../../support/daemon.js';
import { openApiChecker } from '../../support/openapi.js';
import { scratch } from '../../support/scratch.js';
import { makeSite } from '../../support/site.js';

const as = (name) => ({ token: `token-of-${name}` });
const tokens = [
  { name: 'reader', role: 'read' },
  { name: 'puppet', role: 'report', targets: 'puppet' },
  { name: 'other', role: 'report', targets: 'other' },
].map((one) => ({ ...one, ...as(one.name) }));

test('reports show in the command, the route, the page and the metrics, and errors only to admins', async (t) => {
  const site = makeSite(t, { type: 'puppet', top: { api: { ...as('admin'), tokens } } });
  site.config.targets.other = { type: 'plain', dir: site.path('other'), sources: [{ remote: site.remote.path }] };
  const one = site.remote.commit('production', { a: '1' });
  const daemon = await startDaemon(t, site);
  const check = openApiChecker();
  const report = (node, more, who = 'puppet') =>
    daemon.post('/reports/puppet', { node, environment: 'production', outcome: 'ok', ...more }, as(who));
  t.deepEqual((await daemon.get('/nodes')).body, { nodes: [], environments: [] });
  t.false(existsSync(site.path('state/nodes.jsonl')));

  const [{ generation }] = (await daemon.get('/status')).body.environments.filter(({ target }) => target === 'puppet');
  const two = site.remote.commit('production', { a: '2' });
  await daemon.post('/sync?wait');
  check('POST', '/reports/puppet', await report('by-time'));
  await report('by-generation', { version: `${generation}_abc ${two}` });
  await report('by-commit', { version: `master1-production-${one.slice(0, 11)}` });
  await report('cached', { outcome: 'cached', version: generation, detail: '\x1b[2J hunter2' });
  await report('<b>lost', { environment: '../production' });
  await report('older', { seconds: 3600, outcome: 'failed', failures: 2 });
  t.like(await report('stranger', {}, 'other'), { status: 400, body: { code: 'unknown_target' } });
  t.like(await report('stranger', { target: 'puppet' }, 'other'), { status: 403 });
  t.like(await report('two\nlines'), { status: 400, body: { code: 'invalid_parameter' } });

  const answer = await daemon.get('/nodes');
  check('GET', '/nodes', answer);
  t.deepEqual(
    answer.body.nodes.map((node) => [node.name, node.commit, node.inferred, node.status, node.current]),
    [
      ['<b>lost', null, false, 'ok', false],
      ['by-commit', one, false, 'ok', false],
      ['by-generation', one, false, 'ok', false],
      ['by-time', two, true, 'ok', true],
      ['cached', two, true, 'failed', true],
      ['older', null, false, 'failed', false],
    ],
  );
  t.regex(answer.body.nodes[4].detail, /hunter2/);
  t.like((await daemon.get('/nodes?environment=mistyped')).body, { code: 'unknown_environment' });
  const tally = `2 of 5 on ${two.slice(0, 7)}, 2 failed`;
  for (const [path, shows] of Object.entries({
    '/nodes?environment=production': 'ran its cached one',
    '/': tally,
    '/?environment=production&target=puppet': '2 of its resources or states failed',
    '/metrics': 'gitroots_nodes_failed{target="puppet"} 2',
  })) {
    const { text } = await daemon.get(path, as('reader'));
    t.true(text.includes(shows), path);
    t.notRegex(text, /hunter2|<b>lost/);
  }

  await daemon.stop('SIGKILL');
  t.notRegex(daemon.stderr(), /hunter2/);
  const { stdout } = await site.cli('nodes', 'production');
  t.regex(stdout, /^cached +puppet\/production +\w{7} \(inferred\) +failed +yes +\d+s\n .*one\. \\x1b\[2J hunter2$/m);
  t.true(stdout.endsWith(`puppet/production: ${tally}\n`));
});

test('the journal forgets silent nodes, outlasts a torn line, and does not grow with the reports', (t) => {
  const file = `${scratch(t)}/nodes.jsonl`;
  const run = (name, days = 0) => ({ target: 'salt', name, time: Date.now() - days * 86_400_000 });
  const names = () => new Journal(file).all().map(({ name }) => name);
  new Journal(file).add([run('quiet', 6.9)]);
  appendFileSync(file, `${JSON.stringify(run('silent', 7.1))}\n{"target":"sa`);
  t.deepEqual(names(), ['quiet']);
  const journal = new Journal(file);
  journal.add([run('busy')]);
  t.deepEqual(names(), ['quiet', 'busy']);
  for (let count = 0; count < 2100; count++) journal.add([run('busy')]);
  t.true(readFileSync(file, 'utf8').split('\n').length < 200);
  t.is(statSync(file).mode & 0o777, 0o600);
});
