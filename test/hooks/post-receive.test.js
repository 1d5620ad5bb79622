import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { listener, never } from '../support/listener.js';
import { freePort, until } from '../support/scratch.js';
import { change, hookFile, hookedRemote } from './support.js';

const quiet = { code: 0, output: '' };

test.serial('one request carries every ref of a push, whatever its name', async (t) => {
  const daemon = await listener(t);
  const remote = hookedRemote(t, [`${daemon.url}/`]);
  const branches = ['main', 'feature/a/b', 'say"hi"', "it's", '$(id)`id`;&%s', 'größe/日本', 'no\u00a0break'];
  const { code, output } = await remote.push(...branches);
  t.is(code, 0);
  t.notRegex(output, /remote:/);
  t.is(daemon.requests.length, 1);
  const [{ path, headers, body }] = daemon.requests;
  t.is(path, '/webhook');
  t.like(headers, { 'x-gitlab-token': 'hook-secret', 'x-gitroots-hook': 'repository' });
  t.like(body, { event_name: 'repository_update', project: { disk_path: remote.path } });
  t.deepEqual(body.refs.toSorted(), branches.map((name) => `refs/heads/${name}`).sort());
  t.deepEqual(
    body.changes.find(({ ref }) => ref === 'refs/heads/main'),
    { before: '0'.repeat(40), after: remote.tip('main'), ref: 'refs/heads/main' },
  );
});

test.serial('the request names the account that pushed', async (t) => {
  const daemon = await listener(t);
  await hookedRemote(t, [daemon.url]).feed(undefined, { GL_USERNAME: 'ma"ria' });
  t.is(daemon.requests[0].body.user_username, 'ma"ria');
});

test.serial('thousands of refs go in one request, and too many for one are left out', async (t) => {
  const daemon = await listener(t);
  const remote = hookedRemote(t, [daemon.url]);
  const lines = (length) => Array.from({ length }, (_, n) => change(`refs/heads/b${n}`)).join('');
  t.deepEqual(await remote.feed(lines(5000)), quiet);
  t.deepEqual(await remote.feed(lines(50_001)), quiet);
  t.deepEqual(
    daemon.requests.map(({ body }) => body.changes.length),
    [5000, 0],
  );
});

test.serial('a secret file reads the same with a BOM, CRLF, blank lines or no line end', async (t) => {
  const daemon = await listener(t);
  const remote = hookedRemote(t, [daemon.url]);
  const secret = 'a"b\\n $HOME %s #c';
  for (const saved of [secret, `\ufeff${secret}\r\n`, `\r\n \t${secret} \r\n\r\n`]) {
    writeFileSync(join(remote.root, 'the secret'), saved);
    t.deepEqual(await remote.feed(), quiet);
    t.is(daemon.requests.pop().headers['x-gitlab-token'], secret);
  }
});

test.serial('daemons that hang or are down keep neither the others nor the push waiting', async (t) => {
  const hanging = [await listener(t, never), await listener(t, never)];
  const working = await listener(t);
  const down = `127.0.0.1:${await freePort()}`;
  const remote = hookedRemote(t, [...hanging.map(({ url }) => url), `http://user:password@${down}`, working.url]);
  const { code, output } = await remote.push('main');
  t.is(code, 0);
  await until(() => [...hanging, working].every(({ requests }) => requests.length === 1));
  t.regex(output, /no answer within 3 s|timed out/);
  t.true(output.includes(`gitroots: ${down} was not told of this push: curl: (7)`));
  t.false(output.includes('password'));
});

test.serial('the secret is in the arguments and environment of no program that the hook starts', async (t) => {
  const daemon = await listener(t);
  const remote = hookedRemote(t, [daemon.url]);
  const [bin, seen] = [join(remote.root, 'bin'), join(remote.root, 'seen')];
  mkdirSync(bin);
  // These are all that it can find, and each notes how it was started.
  for (const name of ['awk', 'curl', 'git', 'sed', 'sleep']) {
    const spy = `#!/bin/sh\nPATH='${process.env.PATH}'\necho "${name} $* $(env)" >>'${seen}'\nexec ${name} "$@"\n`;
    writeFileSync(join(bin, name), spy, { mode: 0o755 });
  }
  t.deepEqual(await remote.feed(undefined, { PATH: bin, secret: 'exported by the caller' }), quiet);
  t.is(daemon.requests[0].headers['x-gitlab-token'], 'hook-secret');
  t.regex(readFileSync(seen, 'utf8'), /^curl -q/m);
  t.notRegex(readFileSync(seen, 'utf8'), /hook-secret/);
});

test.serial('a refusal or a missing setting is explained, and the hook still exits 0', async (t) => {
  const daemon = await listener(t, (_, count) => (count === 1 ? 401 : 503));
  const remote = hookedRemote(t, [daemon.url]);
  const says = async (pattern) => {
    const { code, output } = await remote.feed();
    t.is(code, 0);
    t.regex(output, pattern);
  };
  await says(/refused the secret/);
  await says(/answered HTTP 503\.\n$/);
  remote.git('config', 'gitroots.url', 'salt.example.com');
  await says(/must start with http/);
  rmSync(join(remote.root, 'the secret'));
  await says(/the secret is missing, empty or not readable/);
  remote.git('config', '--unset', 'gitroots.url');
  await says(/set gitroots.url/);
});

test.serial('pushes to wikis and snippets are not sent', async (t) => {
  const daemon = await listener(t);
  const remote = hookedRemote(t, [daemon.url]);
  for (const env of [{ GL_REPOSITORY: 'wiki-7' }, { GL_REPOSITORY: 'snippet-7' }, { GITEA_REPO_IS_WIKI: 'true' }]) {
    t.deepEqual(await remote.feed(undefined, env), quiet);
  }
  t.is(daemon.requests.length, 0);
});

test.serial("a hook that GitLab runs for all projects does not claim to be one repository's own", async (t) => {
  const daemon = await listener(t);
  const env = { GL_REPOSITORY: 'project-7', GL_PROJECT_PATH: 'ops/wiki-server' };
  for (const at of ['custom_hooks/post-receive.d/gitroots', 'infra.git/custom_hooks/post-receive.d/gitroots']) {
    const remote = hookedRemote(t, [], { at });
    // The wrapper that the docs give.
    writeFileSync(join(remote.root, 'config'), `[gitroots]\nurl = ${daemon.url}\n`);
    writeFileSync(
      join(remote.root, at),
      `#!/bin/sh\nexport GIT_CONFIG_GLOBAL='${remote.root}/config'\n. '${hookFile}'\n`,
    );
    await remote.feed(undefined, env);
  }
  t.deepEqual(
    daemon.requests.map(({ headers, body }) => [headers['x-gitroots-hook'], body.project.path_with_namespace]),
    [
      [undefined, 'ops/wiki-server'],
      ['repository', 'ops/wiki-server'],
    ],
  );
});
