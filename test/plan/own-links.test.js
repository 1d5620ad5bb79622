import test from 'ava';
import { actions, makeSite } from '../support/site.js';

const link = (target) => ({ link: target });
const leftOut = ({ warnings }) =>
  Object.fromEntries(warnings.flatMap(({ message }) => [/symlink "(.*)" is left out: (.*?)\./.exec(message).slice(1)]));

/** A site whose sources all come from its one remote. */
function siteWith(t, files, sources, keys) {
  const site = makeSite(t);
  site.remote.commit('main', files);
  site.configure({ sources: sources.map((source) => ({ remote: site.remote.path, ...source })), ...keys });
  return site;
}

test('a link out of the root is served as what it leads to in its repository, and follows a push to that', async (t) => {
  const files = {
    'shared/motd': 'one',
    'shared/alias': link('motd'),
    'shared/back': link('../salt/top.sls'),
    'salt/top.sls': 'top',
    'salt/motd': link('../shared/motd'),
    'salt/a/chain': link('../../shared/alias'),
    'salt/folder': link('../shared'),
    'salt/through': link('folder/motd'),
    'salt/round-trip': link('../salt/top.sls'),
    'salt/inside': link('top.sls'),
  };
  const site = siteWith(t, files, [{ root: 'salt', mount: 'states' }]);
  t.deepEqual((await site.sync()).warnings, []);
  const expected = (motd) => ({
    ...Object.fromEntries(
      ['motd', 'a/chain', 'folder/motd', 'folder/alias', 'through'].map((path) => [`states/${path}`, motd]),
    ),
    ...Object.fromEntries(['top.sls', 'folder/back', 'round-trip'].map((path) => [`states/${path}`, 'top'])),
    'states/inside': link('top.sls'),
  });
  t.deepEqual(site.tree('base'), expected('one'));
  site.remote.commit('main', { 'shared/motd': 'two' });
  t.deepEqual(actions(await site.push('main')), { base: 'updated' });
  t.deepEqual(site.tree('base'), expected('two'));
});

test('a link that leaves its repository, leads nowhere, makes a cycle or reaches pillar is left out', async (t) => {
  const files = {
    'secrets/db.sls': 'secret',
    'secrets/more': link('../vault'),
    'vault/key': 'secret',
    'shared/fine': 'fine',
    'shared/leak': link('../secrets/db.sls'),
    'shared/again': link('../salt/app/folder'),
    'shared/loop': link('../salt/app/loop'),
    'salt/app/folder': link('../../shared'),
    'salt/app/loop': link('../../shared/loop'),
    'salt/app/up': link('../..'),
    'salt/app/out': link('../../../pillar/db.sls'),
    'salt/app/nowhere': link('../../missing'),
    'salt/app/direct': link('../../secrets/db.sls'),
    'salt/app/by-alias': link('../../vault/key'),
    'salt/app/all': link('../../secrets'),
    'salt/app/plain': link('../../public'),
    'public/fine': 'fine',
    'public/leak': link('../secrets/db.sls'),
    'public/host': link('/etc/hostname'),
  };
  // Pillar is no layer of base here, but it is as secret there.
  const pillar = { root: 'secrets', mount: 'pillar', applies_to: { exclude: ['base'] } };
  const site = siteWith(t, files, [{ root: 'salt', mount: 'states/a/b' }, pillar]);
  const [cycle, secret, outside] = [
    'it makes a cycle',
    'it leads from states into pillar',
    'it leads outside its repository',
  ];
  const reasons = leftOut(await site.sync());
  t.deepEqual(site.tree('base'), { 'states/a/b/app/folder/fine': 'fine', 'states/a/b/app/plain/fine': 'fine' });
  t.deepEqual(
    Object.fromEntries(Object.entries(reasons).map(([path, reason]) => [path.replace('states/a/b/app/', ''), reason])),
    {
      up: secret,
      loop: cycle,
      'folder/again': cycle,
      'folder/loop': cycle,
      out: outside,
      'plain/host': outside,
      direct: secret,
      'by-alias': secret,
      all: secret,
      'folder/leak': secret,
      'plain/leak': secret,
      nowhere: 'its repository has nothing at the place that it names',
    },
  );
});

test("a link leads to its own repository's file even where an earlier layer hides that", async (t) => {
  const files = {
    'first/motd': 'first',
    'second/motd': 'second',
    'second/link': link('motd'),
    'second/out': link('/x'),
  };
  const sources = ['first', 'second'].map((root) => ({ root, mount: 'states' }));
  const site = siteWith(t, files, sources, { symlinks: 'keep' });
  await site.sync();
  t.deepEqual(site.tree('base'), { 'states/motd': 'first', 'states/link': 'second', 'states/out': link('/x') });
});
