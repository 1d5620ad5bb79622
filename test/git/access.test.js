import test from 'ava';
import { parseConfig } from '../../dist/config/load.js';
import { accessTo, publicUrl } from '../../dist/git/access.js';

const configWith = (credentials, remote = '/srv/code.git') =>
  parseConfig(
    JSON.stringify({ credentials, targets: { salt: { type: 'salt', dir: '/srv/x', sources: [{ remote }] } } }),
    '/etc/gitroots/gitroots.yaml',
  );
const tokenFor = (config, url, parent) => accessTo(config, url, parent).env.GITROOTS_GIT_TOKEN;

test('a prefix matches scheme, host, port and whole path segments, and the longest wins', (t) => {
  const config = configWith([
    { url: 'https://git.example.com', token: 'host-token' },
    { url: 'https://git.example.com/team/app', token: 'app-token' },
    { url: 'https://git.example.com/team/', token: 'team-token' },
  ]);
  const expected = {
    'https://git.example.com/team/app.git': 'app-token',
    'https://GIT.example.com:443/team/app/': 'app-token',
    'https://git.example.com/team/apple.git': 'team-token',
    'https://git.example.com/teams/app.git': 'host-token',
    'https://git.example.com/team/../other.git': 'host-token',
    'https://git.example.com/team/%2e%2E/other.git': 'host-token',
    'https://git.example.com/team/x%2f..%2f..%2fother.git': 'host-token',
    'https://git.example.com/team/%252e%252e/other.git': 'host-token',
    'https://git.example.com/team/..;/other.git': 'host-token',
    'https://git.example.com:8443/team/app.git': undefined,
    'http://git.example.com/team/app.git': undefined,
    'https://git.example.com.example.net/team/app.git': undefined,
    'https://git.example.com@example.net/team/app.git': '',
    'https://example.net/git.example.com/team/app.git': undefined,
    'git@git.example.com:team/app.git': undefined,
  };
  t.deepEqual(Object.fromEntries(Object.keys(expected).map((url) => [url, tokenFor(config, url)])), expected);
});

test('each setting comes from the longest prefix that has it', (t) => {
  const config = configWith([
    { url: 'https://', ssl_verify: false, proxy: 'http://proxy.example.com:3128' },
    { url: 'https://git.example.com', ca: 'ca.pem', user: 'deploy' },
    { url: 'https://git.example.com/team', token: 'team-token' },
  ]);
  const { env } = accessTo(config, 'https://git.example.com/team/app.git');
  t.like(env, { GIT_SSL_CAINFO: '/etc/gitroots/ca.pem', GIT_SSL_NO_VERIFY: undefined, GITROOTS_GIT_USER: 'deploy' });
  t.regex(env.GIT_CONFIG_PARAMETERS, /http\.proxy=http:\/\/proxy\.example\.com:3128/);
  t.is(accessTo(config, 'https://example.net/app.git').env.GIT_SSL_NO_VERIFY, '1');
});

test('both spellings of an SSH remote match one prefix, but not for another user or port', (t) => {
  const config = configWith([{ url: 'git@git.example.com:team/', ssh_key: 'key' }]);
  const usesKey = (url) => accessTo(config, url).env.GIT_SSH_COMMAND?.includes('/etc/gitroots/key') ?? false;
  t.true(usesKey('git@git.example.com:team/app.git'));
  t.true(usesKey('ssh://git@git.example.com:22/team/app.git'));
  t.false(usesKey('ssh://git@git.example.com:2222/team/app.git'));
  t.false(usesKey('root@git.example.com:team/app.git'));
  t.false(usesKey('git@git.example.com:other/app.git'));
});

test('the public URL holds no password or token, however it was typed', (t) => {
  for (const login of ['u:pw', 'token', 'u:p@w', 'u:p/w', 'u:p%40w', 'u@example.com:p#w?', ':pw', "u:$&'"]) {
    t.is(publicUrl(`https://${login}@git.example.com:8443/a/b.git`), 'https://git.example.com:8443/a/b.git', login);
  }
  t.is(publicUrl('ssh://git:pw@git.example.com/a.git'), 'ssh://git@git.example.com/a.git');
  for (const url of ['git@git.example.com:a.git', 'https://example.com:8443/a@b.git', '/srv/a@b.git', 'file:///a@b']) {
    t.is(publicUrl(url), url);
  }
});

test('a token typed into a source is found again by the public URL, and goes to no other remote', (t) => {
  const config = configWith([], 'https://deploy:p%40ss@git.example.com/team/app.git');
  t.is(tokenFor(config, 'https://git.example.com/team/app.git'), 'p@ss');
  t.is(tokenFor(config, 'https://git.example.com/team/lib.git', 'https://git.example.com/team/app.git'), undefined);
});

test("a URL from a repository's content is a plain network URL, or local below a local parent", (t) => {
  const config = configWith([]);
  const [remote, local] = ['https://git.example.com/app.git', '/srv/app.git'];
  const untrusted = { code: 'remote_untrusted' };
  for (const url of ['/srv/lib.git', 'file:///srv/lib.git', 'FILE:///srv/lib.git', 'lib.git', './a:b']) {
    t.throws(() => accessTo(config, url, remote), untrusted, url);
    t.notThrows(() => accessTo(config, url, local), url);
  }
  const never = ['ext::true', 'fd::3', '--help', '-x:a', 'ssh://-x/a', 'ssh://-x@example.com/a', 'example.com:-x'];
  for (const url of [...never, 'ssh://example.net%2f@example.com/a', 'other://a/b', 'https://example.com/a\nb', '']) {
    for (const parent of [remote, local]) t.throws(() => accessTo(config, url, parent), untrusted, url);
  }
  for (const url of [
    'git@example.com:a.git',
    'git://example.com/a',
    'ssh://git@[::1]:2222/a',
    'http://u:p@example.com/a',
  ]) {
    t.notThrows(() => accessTo(config, url, remote), url);
  }
});

test('credentials that cannot be meant are config errors', (t) => {
  const refuses = (entry, message) => t.throws(() => configWith([entry]), { code: 'config_invalid', message });
  refuses({ url: 'git.example.com', token: 'abcd' }, /url must be the start of a remote/);
  refuses({ url: 'https://', token: 'abcd' }, /url must name a host/);
  refuses({ url: 'https://u:p@example.com' }, /url must hold no user or token/);
  refuses({ url: 'https://example.com', ssh_key: 'key' }, /ssh_key is for SSH remotes/);
  refuses({ url: 'git@example.com:', token_file: 'token' }, /token_file is for HTTP remotes/);
  refuses({ url: 'ssh://', passphrase_file: 'word' }, /needs the ssh_key/);
});
