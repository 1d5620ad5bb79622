import test from 'ava';
import { chatText } from '../../../dist/parts/notifications/chat-text.js';
import { Outbox } from '../../../dist/parts/notifications/outbox.js';
import { post } from '../../../dist/system/post.js';
import { restAskedBy } from '../../../dist/system/rate-limit.js';
import { statusRequest } from '../../../dist/parts/notifications/status-request.js';
import { projectOn } from '../../../dist/plan/forges.js';
import { registerSecret } from '../../../dist/system/secrets.js';
import { listener, never } from '../../support/listener.js';
import { until } from '../../support/scratch.js';

const forge = (kind, url, more) => ({ forge: kind, url, token: 'forge-token', ...more });
const failed = {
  commit: 'abc',
  branch: 'a/b',
  context: 'c',
  isLive: false,
  description: `why\n🔥 ${'x'.repeat(500)} end`,
};

test('a remote is on a forge by its host, and its path names the project', (t) => {
  const gitlab = forge('gitlab', 'https://git.test/lab/', { remote_host: 'alias' });
  for (const remote of ['https://git.test/lab/a/b/c.git', 'git@git.test:a/b/c', 'ssh://git@alias:2222/a/b/c.git/']) {
    t.deepEqual(projectOn(gitlab, remote), ['a', 'b', 'c']);
  }
  for (const remote of ['git@other.test:a/b', 'https://git.test/a/b', 'https://git.test:444/lab/a/b', '/srv/a/b']) {
    t.is(projectOn(gitlab, remote), undefined);
  }
  for (const path of ['../user', '%2e%2e/user', 'a/b/issues', 'a%2Fb/issues']) {
    t.is(projectOn(forge('github', 'https://git.test'), `https://git.test/${path}`), undefined);
  }
});

test('each forge gets its own route, header and words, within its limits', (t) => {
  const request = (kind, url) => statusRequest(forge(kind, url), ['a', 'b?'], failed);
  t.like(request('gitlab', 'https://git.test/lab/'), {
    url: 'https://git.test/lab/api/v4/projects/a%2Fb%3F/statuses/abc',
    headers: { 'private-token': 'forge-token' },
    body: { state: 'failed', ref: 'a/b', name: 'c' },
  });
  t.like(request('github', 'https://github.com'), {
    url: 'https://api.github.com/repos/a/b%3F/statuses/abc',
    headers: { authorization: 'Bearer forge-token' },
    body: { state: 'failure', context: 'c' },
  });
  t.is(request('github', 'https://git.test').url, 'https://git.test/api/v3/repos/a/b%3F/statuses/abc');
  t.is(request('forgejo', 'https://git.test').url, 'https://git.test/api/v1/repos/a/b%3F/statuses/abc');
  t.is(request('gitlab', 'https://git.test').body.description.length, 255);
  t.regex(request('github', 'https://git.test').body.description, /^(?=.{140}$)why \? x+…x+ end$/);
});

test("in chat, users' text can neither mention, link nor leave its code block, and holds no secret", (t) => {
  registerSecret('registered-secret');
  const message = '```\n<!channel> @here <https://x.test|click> & \x1b[31mregistered-secret\x1b[0m';
  t.is(
    chatText('master', [{ key: 'salt/a`<b>', code: 'x', message }], [], { environments: [] }),
    ":x: `salt/a'&lt;b&gt;` on `master` failed:\n```\n'''\n" +
      '&lt;!channel&gt; @\u200bhere &lt;https://x.test|click&gt; &amp; ***\n```',
  );
});

test('a chat message stays within what Mattermost takes, however much has failed', (t) => {
  const long = '&'.repeat(5000);
  const news = Array.from({ length: 200 }, () => ({ key: long, code: 'x', message: long }));
  const text = chatText('master', news, Array(200).fill(long), { environments: [] });
  t.true(text.length < 16_383);
  t.regex(text, /195 more failed/);
  const results = [{ target: 't', name: long, moved: Array(200).fill({ name: 'a', from: '1', to: '2' }) }];
  const few = news.slice(0, 5).map((one) => ({ ...one, key: `t/${long}` }));
  t.true(chatText('master', few, [], { environments: [] }, results).length < 16_383);
});

test('a conflict is tried again; a refusal is not, and a redirect is not followed', async (t) => {
  const elsewhere = await listener(t);
  const server = await listener(t, (_, count) => [409, 201, 401, [307, '', { location: elsewhere.url }]][count - 1]);
  const send = () => post({ url: server.url, body: {} }, new AbortController().signal);
  await send();
  await t.throwsAsync(send, { message: /HTTP 401 \(the token is wrong/ });
  await t.throwsAsync(send, { message: /HTTP 307/ });
  t.is(server.requests.length, 4);
  t.is(elsewhere.requests.length, 0);
});

test('a server that hangs is left when gitroots stops', async (t) => {
  const server = await listener(t, never);
  const stop = new AbortController();
  const sent = post({ url: server.url, body: {} }, stop.signal);
  await until(() => server.requests.length === 1);
  stop.abort();
  await t.throwsAsync(sent, { message: /had not answered/ });
});

test('at a rate limit, the status and those behind it wait for as long as the server asks', async (t) => {
  const times = [];
  const server = await listener(t, () => (times.push(performance.now()) === 1 ? [403, '', { 'retry-after': 1 }] : 201));
  const outbox = new Outbox((reason) => t.fail(reason));
  for (const name of ['a', 'b']) outbox.add(name, (signal) => post({ url: server.url, body: { name } }, signal));
  await outbox.close(60_000);
  t.deepEqual(
    server.requests.map(({ body }) => body.name),
    ['a', 'a', 'b'],
  );
  t.true(times[1] - times[0] > 990);
});

test("each of GitHub's ways to name a rate limit is told from a bad token", async (t) => {
  const rest = (statusCode, headers, ...body) => restAskedBy({ statusCode, headers, body });
  const date = new Date(1_000_000).toUTCString();
  const used = (remaining) => ({ date, 'x-ratelimit-remaining': remaining, 'x-ratelimit-reset': '1090' });
  t.is(await rest(403, used('0')), 90_000);
  t.is(await rest(403, used('12'), '{"message":"You have exceeded a secondary rate limit."}'), 60_000);
  t.is(await rest(403, used('12'), '{"message":"Resource not accessible by personal access token"}'), undefined);
  t.is(await rest(429, { date, 'retry-after': new Date(1_005_000).toUTCString() }), 5000);
  t.is(await rest(429, { 'retry-after': '999999' }), 3_600_000);

  let count = 0;
  const server = await listener(t, () => [403, '', { 'retry-after': ++count === 4 ? 7 : 0 }]);
  await t.throwsAsync(post({ url: server.url, body: {} }, new AbortController().signal), {
    message: 'it answered HTTP 403 (its rate limit is reached, for another 7 s)',
  });
});
