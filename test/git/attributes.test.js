import test from 'ava';
import { isLfs, noAttributes, withAttributes } from '../../dist/git/attributes.js';
import { git } from '../support/remote.js';
import { scratch, writeFiles } from '../support/scratch.js';

const patterns =
  String.raw`*.bin /top.* a/*.bin a/** **/b/x.bin a/**/x.bin a/ a * ** ?.bin [xy].bin [!x].bin [^x].bin *.[Bb][Ii][Nn]
  x[[:space:]]y.bin "x\040y.bin" "\303\251.bin" é.bin (1).bin *(1).bin {x,y}.bin x|y x+.bin @(x).bin \#x \!x !x \[x\].bin a**.bin **.bin
  a/*/x.bin .* x.BIN $x ^x \*.bin *.tar.gz /* /a/b *.* [a-c]/x.bin ./x.bin x[`.split(/\s+/);
const names = [
  'x.bin',
  'y.bin',
  'x.BIN',
  'top.txt',
  'x y.bin',
  'é.bin',
  '(1).bin',
  '1.bin',
  '{x,y}.bin',
  'x|y',
  'x',
  'x+.bin',
  'xx.bin',
  '#x',
  '!x',
  '[x].bin',
  '.bin',
  '$x',
  '^x',
  '*.bin',
  'a.tar.gz',
  'ab.bin',
  'a',
  'x.',
  'x[',
];
const paths = ['', 'a/', 'a/b/', 'b/', 'c/a/', '.d/'].flatMap((folder) => names.map((name) => folder + name));

function gitSays(root, files, asked) {
  git(root, ['init', '--quiet', '--template=']);
  writeFiles(root, files);
  const fields = git(root, ['check-attr', '-z', '--stdin', 'filter'], asked.join('\0')).split('\0');
  return asked.filter((_, at) => fields[at * 3 + 2] === 'lfs');
}

test('each pattern picks the files that git picks', (t) => {
  const files = Object.fromEntries(
    patterns.map((pattern, at) => [`p${at}/.gitattributes`, `${pattern} filter=lfs -text\r\n`]),
  );
  const picked = gitSays(
    scratch(t),
    files,
    patterns.flatMap((_, at) => paths.map((path) => `p${at}/${path}`)),
  );
  for (const [at, pattern] of patterns.entries()) {
    const attributes = withAttributes(noAttributes, `p${at}`, files[`p${at}/.gitattributes`]);
    const ours = paths.map((path) => `p${at}/${path}`).filter((path) => isLfs(attributes, path));
    t.deepEqual(
      ours,
      picked.filter((path) => path.startsWith(`p${at}/`)),
      pattern,
    );
  }
});

test('later lines, deeper files and macros count as they do in git', (t) => {
  const top = '# all\n[attr]big filter=lfs -diff\n\t*.bin  big\ny.bin -filter\nx.bin text\n1.bin big filter=other\n';
  const inner = 'x.bin !filter\ny.bin big\n';
  const asked = ['x.bin', 'y.bin', '1.bin', 'a/x.bin', 'a/y.bin', 'a/z.bin'];
  const above = withAttributes(noAttributes, '', top);
  const ours = asked.filter((path) => isLfs(path.startsWith('a/') ? withAttributes(above, 'a', inner) : above, path));
  t.deepEqual(ours, gitSays(scratch(t), { '.gitattributes': top, 'a/.gitattributes': inner }, asked));
  t.deepEqual(ours, ['x.bin', 'a/y.bin', 'a/z.bin']);
});
