import test from 'ava';
import { stringify } from 'yaml';
import { parseConfig } from '../../../dist/config/load.js';

const run = ['true'];
const target = (type) => ({ type, dir: `/srv/${type}`, sources: [{ remote: '/git' }] });
const parse = (stacks, targets = { puppet: target('puppet') }) =>
  parseConfig(stringify({ stacks, targets }, { aliasDuplicateObjects: false }), '/etc/gitroots/gitroots.yaml');
const image = (root, keys) => ({ image: { root, hostname: 'node1', ...keys } });

const refuses = test.macro((t, stacks, message, targets) => {
  t.throws(() => parse(stacks, targets), { code: 'config_invalid', message });
});

test(
  'a cycle is shown from its start to its start',
  refuses,
  { app: { run, depends_on: 'a' }, a: { run, depends_on: 'b' }, b: { run, depends_on: ['a'] } },
  /yaml:\d+: stacks\.b\.depends_on makes a cycle: a → b → a\.$/,
);
test('a stack cannot depend on itself', refuses, { a: { run, depends_on: 'a' } }, /cycle: a → a/);
test(
  'an unknown dependency is shown with the way to it',
  refuses,
  { app: { run, depends_on: 'data' }, data: { run, depends_on: 'constructor' } },
  /stacks\.data\.depends_on names an unknown stack: app → data → constructor/,
);
test(
  'images that are cloned from each other are a cycle',
  refuses,
  { a: image('/i/a', { clone_from: '/i/b' }), b: image('/i/b', { clone_from: '/i/a' }) },
  /cycle: a → b → a/,
);
test('an unknown target lists the known ones', refuses, { a: { run, target: 'x' } }, /target must name.*: puppet/);
test('with two targets a stack must name one', refuses, { a: { run } }, /a\.target must name/, {
  a: target('plain'),
  b: target('salt'),
});
test('a stack needs something to do', refuses, { a: { path: 'x' } }, /either run or image/);
test('run and image exclude each other', refuses, { a: { run, ...image('/i') } }, /either run or image/);
test('a command is not a shell line', refuses, { a: { run: 'tofu apply' } }, /no shell is run/);
test('a command is not half a list of commands', refuses, { a: { run: ['a', ['b']] } }, /list of such lists/);
test('a path cannot leave the environment', refuses, { a: { run, path: '../x' } }, /must stay inside/);
test('an image root of / is refused however it is spelled', refuses, { a: image('/srv/..//') }, /root must not be \//);
test('an image cannot hold the environments', refuses, { a: image('/srv') }, /overlap the dir of puppet/);
test('an image cannot hold the state', refuses, { a: image('/var') }, /must not hold state_dir/);
test('two stacks cannot share an image', refuses, { a: image('/i'), b: image('/i/b') }, /overlap the image of b/);
test('an image is not inside its base', refuses, { a: image('/i/a', { clone_from: '/i' }) }, /overlap clone_from/);
test('an image has one environment', refuses, { a: { ...image('/i'), environment: '*' } }, /must be one name/);
test('a host name cannot be an option', refuses, { a: image('/i', { hostname: '--help' }) }, /must be a host name/);
test('a plain target has no agent', refuses, { a: image('/i') }, /salt or puppet/, { p: target('plain') });
test('an image does not silently lose pillar', refuses, { a: image('/i') }, /would miss pillar/, {
  salt: { ...target('salt'), pillar: ['a', 'b'], git_pillar: {} },
});

test('run is one command or several, whose programs are found from the stack, and whose numbers are text', (t) => {
  const { stacks } = parse({ a: { run: ['./apply', 1] }, b: { run: [['tofu', 'init'], [true]] } });
  t.deepEqual(stacks.a.run, [['./apply', '1']]);
  t.deepEqual(stacks.b.run, [['tofu', 'init'], ['true']]);
});
