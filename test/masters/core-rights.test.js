import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { gitEnv } from '../support/remote.js';
import { actions, makeSite } from '../support/site.js';

const run = (program, args, options) =>
  execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe', ...options }).trim();

test('owner and group apply to all that is created, and the group keeps other users out', async (t) => {
  const site = makeSite(t, { target: { owner: 'nobody', group: 'daemon' } });
  chmodSync(site.root, 0o755);
  site.remote.commit('main', { 'states/a': '1', 'states/l': { link: 'a' }, 'pillar/p': 'secret' });
  await site.sync();
  site.remote.commit('main', { 'states/a': '2' });
  await site.sync();
  await (await site.engine()).rollback('base', { trigger: 'cli' });
  t.is(run('find', [site.dir, site.path('roots.conf'), '!', '(', '-user', 'nobody', '-group', 'daemon', ')']), '');
  t.is(statSync(`${site.dir}/.gitroots`).mode & 0o777, 0o750);
  const readAs = (gid) => spawnSync('cat', [`${site.dir}/base/pillar/p`], { uid: 4242, gid, encoding: 'utf8' }).stdout;
  t.deepEqual([readAs(1), readAs(4242)], ['secret', '']);
});

for (const key of ['validate', 'after'])
  test(`${key} commands see dir read-only`, async (t) => {
    const site = makeSite(t, { type: 'plain' });
    site.remote.commit('main', { a: '1' });
    await site.sync();
    site.configure({ [key]: [['sh', '-c', 'echo spoiled > "$0/main/a"', site.dir]] });
    site.remote.commit('main', { b: '1' });
    t.regex((await site.sync()).errors[0].message, /Read-only file system/);
    t.is(site.read('main/a'), '1');
  });

for (const format of ['ssh', 'gpg']) {
  test(`a protected environment takes only commits signed by a listed ${format} key`, async (t) => {
    const site = makeSite(t, { type: 'plain', target: (s) => ({ signed_by: { [format]: s.path('signers') } }) });
    const env = { ...process.env, ...gitEnv, GNUPGHOME: site.path('gnupg') };
    mkdirSync(env.GNUPGHOME, { mode: 0o700 });
    t.teardown(() => spawnSync('gpgconf', ['--kill', 'gpg-agent'], { env }));
    const makeKey = (name) => {
      if (format === 'ssh') run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', site.path(name)]);
      else
        run('gpg', ['--batch', '--passphrase', '', '--quick-generate-key', `${name}@example.com`, 'ed25519'], { env });
      return format === 'ssh' ? site.path(name) : `${name}@example.com`;
    };
    const [listed, other] = ['listed', 'other'].map(makeKey);
    const signers =
      format === 'ssh'
        ? `listed@example.com ${readFileSync(`${listed}.pub`, 'utf8')}`
        : run('gpg', ['--armor', '--export', listed], { env });
    writeFileSync(site.path('signers'), signers);
    const pushSigned = (key, v) => {
      site.remote.commit('main', { v });
      const args = [
        '-c',
        `gpg.format=${format === 'ssh' ? 'ssh' : 'openpgp'}`,
        'commit-tree',
        `-S${key}`,
        '-m',
        v,
        'main^{tree}',
      ];
      site.remote.git('update-ref', 'refs/heads/main', run('git', args, { cwd: site.remote.path, env }));
    };

    site.remote.commit('main', { v: 'unsigned' });
    site.remote.branch('dev');
    t.deepEqual(actions(await site.sync()), { main: 'failed:unsigned_commit', dev: 'created' });
    pushSigned(listed, 'listed');
    t.like(actions(await site.sync()), { main: 'created' });
    pushSigned(other, 'other');
    t.like(actions(await site.sync()), { main: 'failed:unsigned_commit' });
    t.is(site.read('main/v'), 'listed');
  });
}
