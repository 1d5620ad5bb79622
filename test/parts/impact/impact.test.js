import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import test from 'ava';
import fc from 'fast-check';
import { parseConfig } from '../../../dist/config/load.js';
import { mergeRequestsOf } from '../../../dist/parts/impact/comment/merge-requests.js';
import { commentText } from '../../../dist/parts/impact/comment/text.js';
import { compareNode, groupNodes } from '../../../dist/parts/impact/compare.js';
import { takeSample } from '../../../dist/parts/impact/sample.js';
import { summarize } from '../../../dist/parts/impact/summary.js';

const compiled = (declared, more) => ({ status: 'ok', declared, ...more });
const file = (title, parameters) => ({ type: 'File', title, parameters });

test('a sample of 20 has every kind of node, however rare, and is the same in any order', async (t) => {
  const nodes = new Map();
  for (let at = 0; at < 500; at++) nodes.set(`web${at}`, { osfinger: 'Debian-12', role: 'web', serial: at });
  for (let at = 0; at < 10; at++) nodes.set(`ip-10-0-0-${at}`, { osfinger: 'Debian-12', roles: [`role${at}`] });
  nodes.set('web777', { osfinger: 'Rocky-9', role: 'web' });
  const sampleOf = (names) =>
    takeSample({ names: () => names, read: async (name) => ({ name, facts: nodes.get(name) }) }, {});
  const sample = await sampleOf([...nodes.keys()]);
  t.is(sample.length, 20);
  t.deepEqual(
    [...nodes.keys()].slice(500).filter((name) => !sample.includes(name)),
    [],
  );
  t.deepEqual(await sampleOf([...nodes.keys()].reverse()), sample);
});

test("an environment's own name is no change, but a change beside it is", (t) => {
  const side = (name, mode) => compiled([file(`/etc/${name}`, { content: `production-db for ${name}`, mode })]);
  const rename = (text) => text.replaceAll('topic', 'production');
  const compare = (mode) =>
    compareNode('n', summarize(side('production', '0644')), summarize(side('topic', mode), { rename }));
  t.is(compare('0644').status, 'unchanged');
  t.like(compare('0600').changes, [{ resource: 'File[/etc/topic]', change: 'modified', parameters: ['mode'] }]);
});

test('no password is in a summary, and no Sensitive value even where values are asked for', (t) => {
  const secrets = fc.stringMatching(/^[A-Z]{4}["\\$&*[\]]{0,3}[A-Z]{4}$/);
  const holds = (summary, secret) => JSON.stringify(summary).includes(secret.slice(0, 4));
  const property = fc.property(secrets, (secret) => {
    const declared = [file(`/x/${secret}`, { content: `a=${secret}`, list: [{ inner: secret }] })];
    const words = { reason: `Cannot use ${secret}`, notes: [secret] };
    t.false(holds(summarize(compiled(declared, { ...words, data: { db: { root_password: secret } } })), secret));
    t.false(holds(summarize(compiled(declared, { ...words, sensitive: [secret] }), { withValues: true }), secret));
    t.true(holds(summarize(compiled(declared)), secret));
  });
  fc.assert(property, { seed: 19, numRuns: 50 });
});

test('nodes with the same result are one group, and failures come first', (t) => {
  const [before, after] = ['a', 'b'].map((content) => summarize(compiled([file('/x', { content })])));
  const broken = summarize({ status: 'failed', reason: 'No such class.' });
  const results = { a: after, b: before, c: after, d: broken };
  const nodes = Object.entries(results).map(([name, to]) => compareNode(name, before, to, 'base'));
  t.deepEqual(
    groupNodes(nodes).map(({ status, names }) => `${status} ${names.join()}`),
    ['failed d', 'changed a,c', 'unchanged b'],
  );
  t.like(compareNode('e', broken, after, 'base'), {
    status: 'unchecked',
    reason: 'It compiles, but there is nothing to compare it with. In base: No such class.',
  });
});

test("a comment has titles only if asked, no reason and no node's name, and a title stays text", (t) => {
  const changes = [{ type: 'Exec', resource: 'Exec[` @all\n/merge | <b>]', change: 'added' }];
  const side = (environment) => ({ environment, commit: 'a'.repeat(40) });
  const nodes = [
    { name: 'web1', status: 'changed', changes, notes: [] },
    { name: 'web2', status: 'changed', changes, notes: [] },
    { name: 'web3', status: 'failed', changes: [], reason: 'hunter2', notes: [] },
  ];
  const impact = { from: side('production'), to: side('topic'), behind: 2, left_out: 40, nodes };
  const counts = commentText(impact, false);
  t.regex(counts, /A sample of 3 nodes: 1 failed, 2 changed\. It leaves out 40\./);
  t.regex(counts, /2 commits behind `production`/);
  t.true(counts.includes('| `Exec` | 1 | 0 | 0 | 2 |'));
  t.notRegex(counts, /@all|hunter2|web\d/);
  t.true(commentText(impact, true).includes('| `Exec[  @all /merge   <b>]` | added | 2 |'));
});

// These stand-ins follow GitLab's merge request and notes APIs, and GitHub's for pulls and issue comments.
const forges = {
  gitlab: {
    list: '/api/v4/projects/ops%2Fsalt/merge_requests?state=opened',
    request: (iid, source) => ({
      iid,
      source_branch: 'topic',
      target_branch: 'main',
      source_project_id: source,
      project_id: 1,
    }),
    writes: [
      'POST /api/v4/projects/ops%2Fsalt/merge_requests/7/notes',
      'PUT /api/v4/projects/ops%2Fsalt/merge_requests/7/notes/12',
    ],
  },
  github: {
    list: '/api/v3/repos/ops/salt/pulls?state=open',
    request: (number, id) => ({
      number,
      head: { ref: 'topic', repo: id && { id } },
      base: { ref: 'main', repo: { id: 1 } },
    }),
    writes: ['POST /api/v3/repos/ops/salt/issues/7/comments', 'PATCH /api/v3/repos/ops/salt/issues/comments/12'],
  },
};

for (const [forge, { list, request, writes }] of Object.entries(forges)) {
  test(`${forge}: forks are passed over, and the newest marked comment is the one to rewrite`, async (t) => {
    const written = [];
    const comments = [
      { id: 12, body: 'MARK new' },
      { id: 13, body: '> MARK' },
      { id: 11, body: 'MARK old' },
    ];
    const server = createServer(async (message, response) => {
      const { method, url } = message;
      if (method !== 'GET') written.push([`${method} ${url}`, JSON.parse(await text(message)).body]);
      const isComments = url.startsWith(`${writes[0].split(' ')[1]}?`);
      response.end(
        JSON.stringify(
          url.startsWith(list) ? [request(7, 1), request(8, 2), request(9, null)] : isComments ? comments : {},
        ),
      );
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    t.teardown(() => server.close());
    const project = {
      forge: { forge, url: `http://127.0.0.1:${server.address().port}`, token: 'a-token' },
      path: ['ops', 'salt'],
    };
    const requests = mergeRequestsOf(project, new AbortController().signal);
    const open = await requests.open();
    t.deepEqual(
      open.map(({ number, branch, into }) => [number, branch, into]),
      [[7, 'topic', 'main']],
    );
    await requests.add(open[0], 'one');
    await requests.rewrite(open[0], (await requests.findComment(open[0], 'MARK')).id, 'two');
    t.deepEqual(written, [
      [writes[0], 'one'],
      [writes[1], 'two'],
    ]);
  });
}

test('comments without a forge are a mistake in the config', (t) => {
  const target = { type: 'salt', dir: '/srv/x', sources: [{ remote: '/srv/x.git' }], impact: { comment: 'counts' } };
  t.throws(() => parseConfig(JSON.stringify({ targets: { salt: target } }), '/etc/gitroots.yaml'), {
    message: /impact\.comment.*needs a forge/,
  });
});
