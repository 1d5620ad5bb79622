// Each case is [what is wrong, the file, its text, the line that the checks name]. A case with no line is one that only
// a compile can find: the checks let it pass. docs/checks.md lists those kinds.

/** A fault that the parser gives no line for. */
export const anywhere = 0;

const state = (id) => `${id}:\n  test.nop: []\n`;

/** Each file is below `states/`. */
export const salt = [
  ['an unclosed bracket', 'bracket.sls', 'a:\n  test.nop: [\nb: ]]\n', 3],
  ['a tab', 'tab.sls', 'a:\n\ttest.nop: []\n', 2],
  ['bad indentation', 'indent.sls', 'a:\n    test.nop: []\n  b: 1\n', 3],
  ['a duplicate id', 'twice.sls', state('a') + state('a'), 3],
  ['a duplicate id and CRLF', 'crlf.sls', (state('a') + state('a')).replaceAll('\n', '\r\n'), 3],
  ['a duplicate id after a Jinja comment', 'comment.sls', `{# why #}\n${state('a')}${state('a')}`, 4],
  ['an unknown alias', 'alias.sls', 'a: *nowhere\n', 1],
  ['a Python tag', 'tag.sls', 'a: !!python/object/apply:os.getcwd []\n', 1],
  ['two documents', 'documents.sls', `${state('a')}---\n${state('b')}`, 3],
  ['a control character', 'control.sls', 'a: \x01\n', anywhere],
  ['Latin-1', 'latin.sls', Buffer.from(`${state('a')}# caf\xe9\n`, 'latin1'), 3],
  ['an if with no end', 'endif.sls', `${state('a')}{% if true %}\n`, 3],
  ['an unknown tag', 'unknown.sls', '\n{% iff true %}{% endif %}\n', 2],
  ['an unclosed expression', 'expression.sls', 'a: {{ 1 + }}\n', 1],
  ['load_yaml with no name', 'load.sls', '{% load_yaml %}{% endload %}\n', 1],
  ['Jinja under #!yaml', 'plain.sls', '#!yaml\n{% set a = 1 %}\n', 2],
  ['Jinja under #!yaml_jinja', 'old.sls', '#!yaml_jinja\n{% if %}\n', 2],
  ['JSON', 'json.sls', '#!json\n{"a": }\n', 2],
  ['#!py', 'python.sls', '#!py\ndef run(:\n  return {}\n', 2],
  ['#!pyobjects', 'objects.sls', '#!pyobjects\nTest.nop("a"\n', 2],
  ['a module', '_modules/broken.py', 'def answer():\nreturn 42\n', 2],

  ['an undefined variable', 'undefined.sls', 'a: {{ nowhere }}\n'],
  ['an unknown filter', 'filter.sls', 'a: {{ 1 | nowhere }}\n'],
  ['YAML that Jinja renders', 'rendered.sls', `{% for _ in [1, 2] %}\n${state('a')}{% endfor %}\n`],
  ['a missing include', 'include.sls', 'include: [nowhere]\n'],
  ['a list of states', 'list.sls', '- a\n'],
];

/** Odd, but Salt renders them. */
export const goodSalt = {
  'extensions.sls': `{% load_yaml as x %}a: 1{% endload %}{% for i in [1] %}{% do x.update({}) %}{% break %}{% endfor %}\n${state('a')}`,
  'branches.sls': `{% if true %}\n${state('b')}{% else %}\n${state('b')}{% endif %}\n`,
  'raw.sls': '{% raw %}\nc:\n  test.nop: [{name: "{{ x }}"}]\n{% endraw %}\n',
  'bom.sls': `\ufeff${state('d')}`.replaceAll('\n', '\r\n'),
  'merge.sls': 'e:\n  test.nop: [&one {mode: 0644}]\nf:\n  test.nop: [{<<: *one}]\n',
  'script.sls': `#!/usr/bin/env salt\n${state('g')}`,
  'empty.sls': '',
  'code.sls': '#!py\ndef run():\n    return {"h": {"test.nop": [{"name": "{% "}]}}\n',
};

const site = 'manifests/site.pp';
const inModule = (path) => `site/m/${path}`;
const hiera = (rest) => `version: 5\n${rest}\n`;
const lookup = "notify { String(lookup('a', undef, undef, 0)): }\n";

/** The last item is the site.pp that makes Puppet read the file. */
export const puppet = [
  ['an unclosed brace', site, "\nnotify { 'a':\n", anywhere],
  ['a missing comma', site, "notify { 'a':\n  name => 1\n  message => 2 }\n", 3],
  ['an unclosed quote', site, "\n$a = 'b\n", 2],
  ['a byte order mark', site, "\ufeffnotify { 'a': }\n", anywhere],
  ['two faults', site, '$1 = 1\n$2 = 2\n', 1],
  ['a plan in a manifest', site, 'plan a() {}\n', 1],
  ['a class', inModule('manifests/init.pp'), 'class m (\n  $a $b) {}\n', 2, 'include m'],
  ['a class in the wrong file', inModule('manifests/init.pp'), '\nclass other {}\n', 2, 'include m'],
  ['a resource outside a class', inModule('manifests/init.pp'), "class m {}\nnotify { 'a': }\n", 2, 'include m'],
  ['a function', inModule('functions/f.pp'), 'function m::f() {\n  1 + }\n', 2, 'm::f()'],
  ['a type', inModule('types/t.pp'), 'type M::T = Enum[,]\n', 1, 'notice(1 =~ M::T)'],
  ['EPP', inModule('templates/t.epp'), 'a\n<%= $a + %>\n', 2, "notice(epp('m/t.epp'))"],
  ['ERB', inModule('templates/t.erb'), 'a\n<%= 1 ) %>\n', 2, "notice(template('m/t.erb'))"],
  ['ERB with no end', inModule('templates/t.erb'), '<% if true -%>\na\n', anywhere, "notice(template('m/t.erb'))"],
  ['Ruby', inModule('lib/puppet/functions/m/f.rb'), '\ndef a(1); end\n', 2, 'm::f()'],
  ['YAML', 'data/common.yaml', 'a: 1\n b: 2\n', 2, lookup],
  ['an unknown alias', 'data/common.yaml', 'a: *nowhere\n', anywhere, lookup],
  ['a date', 'data/common.yaml', 'a: 2024-01-01\n', anywhere, lookup],
  ['JSON data', 'data/common.json', '{"a": }\n', anywhere, lookup],
  ['YAML in hiera.yaml', 'hiera.yaml', hiera('\thierarchy: []'), anywhere, lookup],
  ['a key of hiera.yaml', 'hiera.yaml', hiera('hierachy: []'), anywhere, lookup],
  ['two ways to find data', 'hiera.yaml', hiera('hierarchy: [{name: a, path: a, glob: b}]'), anywhere, lookup],
  ['metadata.json', inModule('metadata.json'), '{"name": "a-m",}\n', anywhere, 'include m'],

  ['an unknown class', site, 'include nowhere\n'],
  ['an unknown parameter', site, "notify { 'a': nowhere => 1 }\n"],
  ['a duplicate resource', site, "notify { 'a': }\nnotify { 'a': }\n"],
  ['a duplicate attribute', site, "notify { 'a':\n  message => 1,\n  message => 2 }\n"],
  ['a missing key', site, "notice(lookup('nowhere'))\n"],
];

/** What each of Puppet's cases starts from. It compiles, though some of it is odd, and some broken but no code. */
export const goodPuppet = {
  [site]: `include m\n${lookup}notice(template('m/odd.erb'))\n`,
  'hiera.yaml': hiera(`defaults: {datadir: data, data_hash: yaml_data}
hierarchy: [{name: a, path: common.yaml}, {name: b, path: common.json, data_hash: json_data}]`),
  'data/common.yaml': '\ufeffb: &b \r\n  c: :symbol\r\nd: *b\r\nd: twice\r\n',
  'data/empty.yaml': '',
  '.gitlab-ci.yml': 'a: !reference [b, c]\nd: *nowhere\n',
  [inModule('manifests/init.pp')]: 'class m {}\n',
  [inModule('plans/init.pp')]: "plan m() { apply('all') { notify { 'a': } } }\n",
  [inModule('templates/odd.erb')]: '<%- [1].each do |a| next -%>\r\n<% end %><%% <%# ( %>',
  [inModule('files/a.pp')]: '{',
  [inModule('examples/a.pp')]: '{',
  [inModule('spec/fixtures/modules/n/manifests/init.pp')]: '{',
};
