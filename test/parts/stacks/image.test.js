import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { resolveInside } from '../../../dist/parts/stacks/image/inside.js';
import { lendFiles } from '../../../dist/parts/stacks/image/lend.js';
import { readTree, scratch, writeFiles } from '../../support/scratch.js';
import { makeStackSite, outcomes } from '../../support/stacks.js';

test('an unfit image is refused before anything is made beside it', async (t) => {
  const images = scratch(t);
  const at = (path) => join(images, path);
  writeFiles(images, { 'base/usr/bin/puppet': '', 'bare/etc/x': '', 'data/precious': '', 'odd/usr/bin/puppet': '' });
  symlinkSync('/', at('machine'));
  symlinkSync(at('base/usr/bin'), at('bare/bin')); // Inside the image, this leads nowhere.
  symlinkSync('/dev', at('odd/dev'));
  const before = readTree(images);
  const image = (root, base) => ({ image: { root: at(root), hostname: 'n1', ...(base && { clone_from: at(base) }) } });
  const stacks = () => ({
    machine: image('machine'),
    bare: image('bare'),
    missing: image('missing'),
    odd: image('odd'),
    data: image('data', 'base'),
  });
  const site = makeStackSite(t, stacks, { type: 'puppet', files: { 'manifests/site.pp': '' } });
  t.deepEqual(outcomes(await site.apply({ all: true })), [
    'machine/production failed:image_invalid',
    'bare/production failed:agent_missing',
    'missing/production failed:image_missing',
    'odd/production failed:image_invalid',
    'data/production failed:image_in_the_way',
  ]);
  t.deepEqual(readTree(images), before);
  t.deepEqual(readdirSync(images).sort(), ['bare', 'base', 'data', 'machine', 'odd']);
});

test('no symlink leads out of an image', (t) => {
  const root = scratch(t);
  mkdirSync(join(root, 'usr'));
  for (const [name, target] of Object.entries({
    etc: '/etc2',
    'usr/up': '../../../..',
    lib: 'usr/lib',
    loop: 'loop',
  })) {
    symlinkSync(target, join(root, name));
  }
  t.is(resolveInside(root, '/etc/passwd'), join(root, 'etc2/passwd'));
  t.is(resolveInside(root, '/usr/up/lib/x'), join(root, 'usr/lib/x'));
  t.throws(() => resolveInside(root, '/loop/x'), { code: 'image_invalid' });
});

test("what a build borrows is given back, unless the code has made it the image's own", (t) => {
  const root = scratch(t);
  writeFiles(root, { 'etc/facter/facter.conf': 'own', 'usr/sbin/policy-rc.d': 'own' });
  symlinkSync('/run/resolver', join(root, 'etc/resolv.conf'));
  const before = readTree(root);
  const takeBack = lendFiles(root, 'puppet');
  t.regex(readTree(root)['usr/sbin/policy-rc.d'], /exit 101/);
  writeFileSync(join(root, 'etc/facter/facter.conf'), 'managed');
  takeBack();
  t.deepEqual(readTree(root), { ...before, 'etc/facter/facter.conf': 'managed' });
  t.false(existsSync(join(root, 'etc/puppetlabs')));
});
