import { createHmac } from 'node:crypto';
import test from 'ava';
import fc from 'fast-check';
import { hintFor } from '../../dist/triggers/forges/hint.js';
import { matchRemotes } from '../../dist/triggers/forges/match.js';
import { receive } from '../../dist/triggers/forges/receive.js';

const secret = 'sésame: ouvre';
const signingKey = Buffer.from('twenty-four bytes of key');
const secrets = ['the old one', secret, `whsec_${signingKey.toString('base64')}`];
const ours = 'git@forge.test:ops/salt.git';
const remotes = ['git@forge.test:ops/pillar.git', ours];
const main = 'refs/heads/main';

const hmac = (key, content) => createHmac('sha256', key).update(content).digest('hex');
const token = (key) => ({ 'x-gitlab-token': Buffer.from(key).toString('latin1') });
const basic = (key) => ({ authorization: `Basic ${Buffer.from(`anyone:${key}`).toString('base64')}` });
const signed = (name, prefix) => (key, body) => ({ [name]: prefix + hmac(key, body) });

function deliver(headers, body) {
  const push = receive({ headers, body: Buffer.from(body) }, secrets);
  return 'ignored' in push ? push : hintFor(push, remotes);
}

const project = { git_ssh_url: ours, path_with_namespace: 'ops/salt' };
const repository = { clone_url: 'https://forge.test/ops/salt.git', full_name: 'ops/salt' };
const gitlab = (event) => [{ 'x-gitlab-event': event }, token];
const github = (event) => [{ 'x-github-event': event }, signed('x-hub-signature-256', 'sha256=')];
const gitea = (event, brand = 'gitea') => [
  { [`x-${brand}-event`]: event, 'x-github-event': event },
  signed(`x-${brand}-signature`, ''),
];
const bitbucket = (event, prove = signed('x-hub-signature', 'sha256=')) => [{ 'x-event-key': event }, prove];
const azure = [{}, basic];
const dataCenter = { repository: { slug: 'salt', project: { key: 'OPS' } }, changes: [{ ref: { id: main } }] };

const headersOf = ([headers, prove], key, content) => ({ ...headers, ...prove(key, content) });

function send(sender, payload, key = secret) {
  const body = JSON.stringify(payload);
  return deliver(headersOf(sender, key, body), body);
}

const pushes = {
  'a GitLab push': [gitlab('Push Hook'), { project, ref: 'refs/heads/a/b' }, ['refs/heads/a/b']],
  'a GitLab tag': [gitlab('Tag Push Hook'), { project, ref: 'refs/tags/v1' }, ['refs/tags/v1']],
  'a GitLab system push': [gitlab('System Hook'), { event_name: 'push', project, ref: main }, [main]],
  'a GitLab repository update': [
    gitlab('System Hook'),
    {
      event_name: 'repository_update',
      project,
      changes: [main, 'refs/notes/x', 'refs/tags/v1'].map((ref) => ({ ref })),
    },
    [main, 'refs/tags/v1'],
  ],
  'a GitHub push': [github('push'), { repository, ref: main }, [main]],
  'a GitHub tag': [github('create'), { repository, ref: 'v1', ref_type: 'tag' }, ['refs/tags/v1']],
  'a Gitea deletion': [gitea('delete'), { repository, ref: 'a/b', ref_type: 'branch' }, ['refs/heads/a/b']],
  'a Forgejo push': [gitea('push', 'forgejo'), { repository, ref: main }, [main]],
  'a Bitbucket Cloud push': [
    bitbucket('repo:push'),
    {
      repository: { full_name: 'ops/salt' },
      push: {
        changes: [
          { new: null, old: { type: 'branch', name: 'main' } },
          { old: null, new: { type: 'tag', name: 'v1' } },
        ],
      },
    },
    [main, 'refs/tags/v1'],
  ],
  'a signed Bitbucket Data Center push': [bitbucket('repo:refs_changed'), dataCenter, [main]],
  'a Bitbucket Data Center push with a password': [bitbucket('repo:refs_changed', basic), dataCenter, [main]],
  'an Azure DevOps push': [
    azure,
    {
      eventType: 'git.push',
      resource: { refUpdates: [{ name: main }], repository: { name: 'salt', project: { name: 'ops' } } },
    },
    [main],
  ],
};

for (const [name, [sender, payload, refs]] of Object.entries(pushes)) {
  test(`${name} is a hint for its remote and refs with any of the secrets, and refused without`, (t) => {
    for (const key of secrets) t.deepEqual(send(sender, payload, key), { trigger: 'webhook', remotes: [ours], refs });
    for (const key of ['', 'wrong', secret.slice(0, -1)]) t.is(t.throws(() => send(sender, payload, key)).status, 401);
    t.is(t.throws(() => send([sender[0], () => ({})], payload)).status, 401);
  });
}

test('a body is verified as it was sent, and before it is parsed', (t) => {
  const sender = github('push');
  const body = `{ "ref" : "${main}" }\n`;
  t.deepEqual(deliver(headersOf(sender, secret, body), body).refs, [main]);
  t.is(t.throws(() => deliver(headersOf(sender, secret, body), body.trim())).status, 401);
  t.is(t.throws(() => deliver(headersOf(sender, 'wrong', '{'), '{')).status, 401);
  t.is(t.throws(() => deliver(headersOf(sender, secret, '{'), '{')).status, 400);
});

test('GitHub signs a form, and Gitea the JSON inside it; plain JSON may be called a form too', (t) => {
  const json = JSON.stringify({ ref: 'refs/heads/a+b&c' });
  const form = new URLSearchParams({ payload: json }).toString();
  const type = { 'content-type': 'application/x-www-form-urlencoded; charset=utf-8' };
  for (const [sender, content, body] of [
    [github('push'), form, form],
    [gitea('push'), json, form],
    [gitlab('Push Hook'), json, json],
  ]) {
    t.deepEqual(deliver({ ...type, ...headersOf(sender, secret, content) }, body).refs, ['refs/heads/a+b&c']);
  }
});

test("GitLab's signing token is taken for five minutes, among other signatures too", (t) => {
  const body = JSON.stringify({ ref: main });
  const headersFor = (age, key = signingKey) => {
    const time = String(Math.round(Date.now() / 1000) - age);
    const signature = createHmac('sha256', key).update(`msg-1.${time}.${body}`).digest('base64');
    const standard = { 'webhook-id': 'msg-1', 'webhook-timestamp': time };
    return { ...standard, 'x-gitlab-event': 'Push Hook', 'webhook-signature': `v1,b3RoZXI= v1,${signature}` };
  };
  for (const age of [0, 200, -200]) t.deepEqual(deliver(headersFor(age), body).refs, [main]);
  for (const headers of [
    headersFor(400),
    headersFor(-400),
    headersFor(0, 'wrong'),
    { ...headersFor(0), 'webhook-id': '2' },
  ]) {
    t.is(t.throws(() => deliver(headers, body)).status, 401);
  }
  t.is(t.throws(() => receive({ headers: headersFor(0, ''), body: Buffer.from(body) }, ['whsec_'])).status, 401);
});

test('other events are ignored, and only a Data Center ping needs no secret', (t) => {
  for (const [sender, payload] of [
    [gitlab('Merge Request Hook'), { project }],
    [gitlab('System Hook'), { event_name: 'user_create' }],
    [gitlab('System Hook'), { object_kind: 'merge_request', project }],
    [gitlab('Pipeline Hook'), { object_attributes: { status: 'running', ref: 'main' } }],
    [github('status'), { state: 'pending', repository }],
    [github('status'), { state: 'success', context: 'gitroots/master1/salt/base', repository }],
    [github('check_suite'), { action: 'requested', repository }],
    [gitlab('Push Hook'), { project, ref: 'refs/merge-requests/1/head' }],
    [github('ping'), { repository }],
    [gitea('issues'), { repository }],
    [bitbucket('pr:opened'), dataCenter],
    [bitbucket('diagnostics:ping', () => ({})), {}],
    [azure, { eventType: 'build.complete' }],
  ]) {
    t.deepEqual(Object.keys(send(sender, payload)), ['ignored']);
  }
  t.is(t.throws(() => send(github('ping'), {}, 'wrong')).status, 401);
  t.is(t.throws(() => send(bitbucket('diagnostics:ping'), {}, 'wrong')).status, 401);
});

test('the end of a CI run names its repository, and is no push', (t) => {
  for (const [sender, payload] of [
    [gitlab('Pipeline Hook'), { object_attributes: { status: 'failed', ref: 'main' }, project }],
    [github('check_suite'), { action: 'completed', repository }],
    [github('workflow_run'), { action: 'completed', workflow_run: { conclusion: 'failure' }, repository }],
    [gitea('status'), { state: 'success', context: 'tests', repository }],
  ]) {
    t.deepEqual(Object.keys(send(sender, payload)), ['ignored', 'ciEnded']);
  }
});

test("an unknown project is a hint for all remotes, unless the hook is the whole forge's", (t) => {
  const payload = { event_name: 'push', project: { git_ssh_url: 'git@forge.test:web/salt.git' }, ref: main };
  const forAll = { trigger: 'webhook', refs: [main] };
  t.deepEqual(send(gitlab('Push Hook'), payload), forAll);
  t.deepEqual(send([{ 'x-gitlab-event': 'System Hook', 'x-gitroots-hook': 'repository' }, token], payload), forAll);
  t.regex(send(gitlab('System Hook'), payload).ignored, /no source or module/);
});

test('refs that cannot be read, or too many, ask for all refs', (t) => {
  const allRefs = { trigger: 'webhook', remotes: [ours] };
  const illegal = [
    'a..b',
    'a:refs/heads/b',
    '*',
    'a b',
    'a\nb',
    'a.lock',
    '',
    '.a',
    '\ufffd',
    'a@{1}',
    'x'.repeat(5000),
  ];
  for (const ref of [undefined, 7, 'main', '--upload-pack=x', ...illegal.map((name) => `refs/heads/${name}`)]) {
    t.deepEqual(send(gitlab('Push Hook'), { project, ref }), allRefs);
  }
  const many = Array.from({ length: 1001 }, (_, n) => ({ refId: `refs/heads/${n}` }));
  t.deepEqual(send(bitbucket('repo:refs_changed'), { ...dataCenter, changes: many }), allRefs);
  t.deepEqual(send(bitbucket('mirror:repo_synchronized'), { ...dataCenter, refLimitExceeded: true }), allRefs);
  t.deepEqual(send(gitlab('Push Hook'), { text: 'from a template' }), { trigger: 'webhook' });
});

test('a repository is found under each spelling of its URL', (t) => {
  const found = (names, remote) => matchRemotes({ urls: [], ...names }, [remote]).length === 1;
  const web = { urls: ['https://forge.test/Ops/salt'], project: 'Ops/salt' };
  const azureWeb = { urls: ['https://org@dev.azure.com/org/My%20Ops/_git/salt'], project: 'My Ops/salt' };
  for (const [names, remote] of [
    [web, 'alias:ops/salt'],
    [web, 'ssh://git@forge.test:2222/ops/salt.git/'],
    [web, 'https://forge.test/scm/ops/salt.git'],
    [azureWeb, 'git@ssh.dev.azure.com:v3/org/My%20Ops/salt'],
    [azureWeb, 'https://org.visualstudio.com/DefaultCollection/My%20Ops/_git/salt'],
    [{ folder: '/srv/git/salt.git' }, 'file:///srv/git/salt.git'],
    [{ folder: '/srv/salt/.git' }, '/srv/salt'],
    [{ folder: '/home/git/salt.git' }, 'git@host:~/salt.git'],
  ]) {
    t.true(found(names, remote), remote);
  }
  for (const remote of [
    'git@forge.test:devops/salt.git',
    'git@forge.test:ops/salt2.git',
    'git@forge.test:ops/salt/x',
  ]) {
    t.false(found(web, remote), remote);
  }
});

test('whatever a field holds, a hint names only remotes in use and branches or tags', (t) => {
  const spoil = (value, choices, junk) => {
    if (choices.next().value === 0) return junk;
    if (value === null || typeof value !== 'object') return value;
    if (Array.isArray(value)) return value.map((item) => spoil(item, choices, junk));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, spoil(item, choices, junk)]));
  };
  const cases = [
    fc.constantFrom(...Object.values(pushes)),
    fc.infiniteStream(fc.nat(5)),
    fc.jsonValue({ maxDepth: 1 }),
  ];
  const property = fc.property(...cases, ([sender, payload], choices, junk) => {
    const hint = send(sender, spoil(payload, choices, junk));
    t.true((hint.remotes ?? []).every((remote) => remotes.includes(remote)));
    t.true((hint.refs ?? []).every((ref) => /^refs\/(heads|tags)\/[^\s:*]+$/.test(ref)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('each forge names who pushed', (t) => {
  for (const [name, fields] of Object.entries({
    'a GitLab push': { user_name: 'Maria Diaz', user_username: 'maria' },
    'a GitHub push': { sender: { login: 'maria' } },
    'a Forgejo push': { pusher: { login: 'maria' } },
    'a Bitbucket Cloud push': { actor: { nickname: 'maria' } },
    'a signed Bitbucket Data Center push': { actor: { name: 'maria' } },
    'an Azure DevOps push': { resource: { pushedBy: { uniqueName: 'maria' } } },
  })) {
    const [sender, payload] = pushes[name];
    const body = JSON.stringify({ ...payload, ...fields });
    t.is(receive({ headers: headersOf(sender, secret, body), body: Buffer.from(body) }, secrets).pusher, 'maria', name);
  }
});
