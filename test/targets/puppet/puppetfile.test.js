import { join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { describe } from '../../../dist/targets/puppet/puppetfile/describe.js';
import { parsePuppetfile } from '../../../dist/targets/puppet/puppetfile/index.js';
import { placeOf } from '../../../dist/targets/puppet/puppetfile/place.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { gitroots } from '../../support/site.js';
import { mistakes, readings } from './puppetfile-cases.js';

const parse = (text) => parsePuppetfile(Buffer.from(text), 'Puppetfile');
const refuses = (t, text, message) => t.throws(() => parse(text), { code: 'puppetfile_invalid', message });
const reading = (text) =>
  parse(text).modules.map((module) =>
    JSON.parse(JSON.stringify({ ...describe(module), install_path: undefined, place: placeOf(module) })),
  );

for (const [title, [text, modules]] of Object.entries(readings))
  test(`it reads ${title}`, (t) => t.deepEqual(reading(text), modules));

for (const [title, [text, message]] of Object.entries(mistakes))
  test(`it refuses ${title}, with the line`, (t) => void refuses(t, text, message));

test('Ruby that would have to be run is refused at its own line', (t) => {
  for (const ruby of [
    "if true\n mod 'o/b'\nend",
    "mod 'o/b' unless false",
    "mod 'o/b', ENV['VERSION'] || '1.0.0'",
    "mod 'o/b', '1.0.0'.strip",
    'mod \'o/b\', "#{`true`}"',
    'mod "o/#@name"',
    'mod "o/\\x62"',
    "%w[b c].each { |name| mod 'o/' + name }",
    'def github(name)\nend',
    "require 'yaml'",
    "x ||= 'b'",
    "mod 'o/b', true ? '1.0.0' : '2.0.0'",
    "mod 'o/b', <<~VERSION\n1.0.0\nVERSION",
    "  .then { mod 'o/b' }",
  ])
    refuses(t, `mod 'o/a'\n${ruby}\nmod 'an unclosed string`, /^Puppetfile:2: /);
});

test('svn and tarball modules are refused by name', (t) => {
  refuses(t, "mod 'a', :svn => 'https://svn.example.com/a'", /module a: svn modules are not supported/);
  refuses(t, "mod 'a', type: 'tarball', source: 'https://example.com/a.tgz'", /tarball modules are not supported/);
});

test("it reads g10k's additions", (t) => {
  const sum = 'ab'.repeat(32);
  const { forge, modules, warnings } = parse(`forge.baseUrl http://forge.example.com/
forge.cacheTtl 50m
mod 'a', :git => 'u', :link => 'true', :fallback => 'dev| qa |', :ignore-unreachable => true, :use_ssh_agent => true
mod 'b', :git => 'u', :link => 'false'
mod 'o/c', :present, :sha256sum => '${sum}'`);
  t.is(forge, 'http://forge.example.com/');
  t.like(modules, [
    { ref: { kind: 'control_branch' }, fallbacks: ['dev', 'qa'], optional: true },
    { ref: undefined, optional: false },
    { version: undefined, sha256: sum },
  ]);
  t.deepEqual(warnings, []);
});

test("'control_branch' in quotes is an ordinary branch", (t) => {
  t.is(parse("mod 'a', git: 'u', branch: 'control_branch'").modules[0].ref.kind, 'branch');
});

test('what has no effect is warned of', (t) => {
  t.deepEqual(parse("mod 'a', :git => 'u', :brnach => 'x'\nmod 'o/b'\n '1.0.0'").warnings, [
    'Puppetfile:1: module a: :brnach is ignored: no such option applies.',
    'Puppetfile:3: this value is ignored. Should the line before it end in a comma?',
  ]);
});

test('other encodings and line ends read like a clean file, as long as the strings survive', (t) => {
  const text = "# für\nmod 'o/a',\n  '1.2.3'\n";
  const saved = [Buffer.from(text, 'latin1'), Buffer.from(`\ufeff${text}`, 'utf16le'), text.replaceAll('\n', '\r')];
  for (const bytes of saved) t.deepEqual(reading(bytes), reading(text));
  refuses(t, Buffer.from("mod 'a', git: 'u', ref: 'für'", 'latin1'), /:1: a string is not UTF-8/);
});

test('a file cannot use up the memory or the stack', (t) => {
  refuses(t, `a = 'x'\n${'a = a + a\n'.repeat(60)}`, /:14: a string is longer than 4096/);
  refuses(t, `a = 'x'\n${'a = "#{a}#{a}"\n'.repeat(60)}`, /:14: a string is longer than 4096/);
  for (const opening of ['(', '{', '"#{', ':"#{']) refuses(t, `mod ${opening.repeat(50_000)}`, /nested too deeply/);
  refuses(t, '#'.repeat(2 ** 20 + 1), /larger than the limit of 1 MB/);
});

test('any damage to a file gives a reading or a refusal with a line', (t) => {
  const texts = [...Object.values(readings), ...Object.values(mistakes)].map(([text]) => text);
  const piece = fc.oneof(
    fc.constantFrom(...'\'"\\#{}(),:;+=\n\r '.split(''), '=>', '#{', 'mod ', '\n=begin\n', 'nil', '__proto__'),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), piece), { maxLength: 4 });
  fc.assert(
    fc.property(fc.constantFrom(...texts), edits, (original, changes) => {
      const text = changes.reduce((all, [at, cut, put]) => {
        const start = at % (all.length + 1);
        return all.slice(0, start) + put + all.slice(start + cut);
      }, original);
      try {
        return parse(text).modules.every(({ name }) => /^\w+$/.test(name));
      } catch (error) {
        return error.code === 'puppetfile_invalid' && /^Puppetfile:\d+: /.test(error.message);
      }
    }),
    { seed: 4, numRuns: 4000 },
  );
  t.pass();
});

test('the command prints the reading with no config, and exits 1 on a mistake', async (t) => {
  const root = scratch(t);
  writeFiles(root, { good: "mod 'o/a', :latest\nmod 'b', :git => 'u', :install_path => '.'", bad: '\nmod a' });
  const [json, table, bad] = await Promise.all([
    gitroots(['puppetfile', join(root, 'good'), '--json']),
    gitroots(['puppetfile', join(root, 'good')]),
    gitroots(['puppetfile', join(root, 'bad'), '--json']),
  ]);
  t.deepEqual(JSON.parse(json.stdout), {
    modules: [
      { name: 'a', kind: 'forge', owner: 'o', version: 'latest' },
      { name: 'b', kind: 'git', remote: 'u', install_path: '.' },
    ],
  });
  t.regex(table.stdout, /^a +forge o\/a +latest +modules\/a$/m);
  t.like(bad, { code: 1, stdout: '' });
  t.regex(bad.stderr, /bad:2: "a" is not a variable/);
});
