// Puppetfiles with their readings. test/masters/r10k.test.js holds real r10k to the same cases.

const url = 'https://git.example.com/a.git';
const forge = (fields) => ({ name: 'a', kind: 'forge', owner: 'o', place: 'modules/a', ...fields });
const git = (fields) => ({ name: 'a', kind: 'git', remote: url, place: 'modules/a', ...fields });
const pinned = [forge({ version: '1.2.3' })];
const onMain = [git({ ref: 'main' })];

export const readings = {
  'an empty file': ['', []],
  'owner/name': ["mod 'o/a', '1.2.3'", pinned],
  'owner-name in double quotes': ['mod "o-a" , "1.2.3"', pinned],
  'no version': ["mod 'o/a'", [forge()]],
  'a version of nil': ["mod 'o/a', nil", [forge()]],
  ':latest': ["mod 'o/a',:latest", [forge({ version: 'latest' })]],
  'a pre-release': ["mod 'o/a', '1.0.0-rc.1+b7'", [forge({ version: '1.0.0-rc.1+b7' })]],
  'no space after mod': ["mod'o/a','1.2.3'", pinned],
  parentheses: ["mod(\n  'o/a',\n  '1.2.3',\n)", pinned],
  'parentheses around the name alone': ["mod ('o/a'), '1.2.3'", pinned],
  'a backslash at the end of a line': ["mod \\\n 'o/a' \\\n , '1.2.3'", pinned],
  'comments and empty lines inside a mod': ["mod 'o/a', # why\n\n  # mod 'o/b'\n  '1.2.3' # it's new", pinned],
  'a block comment': ["=begin old\nmod 'o/b'\n=end\nmod 'o/a', '1.2.3'", pinned],
  __END__: ["mod 'o/a', '1.2.3'\n__END__\nmod 'o/b'\nanything", pinned],
  semicolons: ["forge 'forge.example.com'; mod 'o/a', '1.2.3';", pinned],
  'a byte order mark and CRLF': ["\ufeffmod 'o/a',\r\n\t'1.2.3'\r\n", pinned],
  'a version that a missing comma has cut off': ["mod 'o/a'\n  '1.2.3'", [forge()]],
  'hash rockets': [`mod 'a',\n  :git=>'${url}',\n  :ref =>\n 'main'`, onMain],
  labels: [`mod 'a', git:'${url}', branch:\n 'main'`, onMain],
  'quoted labels and symbols': [`mod 'a', 'git': '${url}', :"tag" => 'main'`, onMain],
  braces: [`mod 'a', {\n  :git => '${url}',\n  commit: 'main',\n}`, onMain],
  'a symbol for a ref': [`mod 'a', :git => '${url}', :branch => :main`, onMain],
  'several refs, of which the last wins': [`mod 'a', git: '${url}', tag: 'v1', branch: 'main'`, onMain],
  'an unknown option': [`mod 'a', :git => '${url}', :ref => 'main', :rev => 'x', 'tag' => 'y'`, onMain],
  'a git module with an owner and no ref': [`mod 'o-a', :git => '${url}'`, [git({ owner: 'o' })]],
  'a # in a string': [`mod 'a', :git => "${url}", :ref => "fix#1" + '#{x}'`, [git({ ref: 'fix#1#{x}' })]],
  escapes: [String.raw`mod 'a', git: '${url}', ref: 'it\'s\n' "\"\#{x}\/"`, [git({ ref: 'it\'s\\n"#{x}/' })]],
  ':control_branch': [
    `mod 'a', :git => '${url}', :branch => :control_branch, :default_branch => 'main'`,
    [git({ ref: 'control_branch', default_branch: 'main' })],
  ],
  ':default_branch_override': [
    `mod 'a', git: '${url}', default_branch_override: 'main'`,
    [git({ default_branch_override: 'main' })],
  ],
  exclusion: ["exclusion 'o/a'\nmod 'o/a', '1.2.3'", pinned],
  'type, source and version for git': [`mod 'a', type: 'git', source: '${url}', version: 'main'`, onMain],
  'type and version for the Forge': ["mod 'o/a', :type => :forge, :version => '1.2.3'", pinned],
  'local modules': [
    "mod 'a', :local => true\nmod 'o/b', type: 'local'",
    [
      { name: 'a', kind: 'local', place: 'modules/a' },
      { name: 'b', kind: 'local', owner: 'o', place: 'modules/b' },
    ],
  ],
  'a moduledir, which counts for later modules': [
    "mod 'o/a'\nmoduledir './x/../vendor/'\nmod 'o/b'",
    [forge(), forge({ name: 'b', place: 'vendor/b' })],
  ],
  'an install_path': [`moduledir 'v'\nmod 'a', git: '${url}', install_path: 'data'`, [git({ place: 'data/a' })]],
  'an empty install_path': [`mod 'a', git: '${url}', install_path: ''`, [git({ place: 'a' })]],
  'variables, + and interpolation': [
    `HOST = 'git.example.com'.freeze\n@base="https://#{HOST}"\n@base += '/'\nname = 'a'\n` +
      `mod name, :git => @base +\n  "#{ name + ".#{:git}" }", :ref => 'ma' 'in'`,
    onMain,
  ],
  'a variable that changes': ["v = '1.2'\nw = v + '.3'\nv = '9'\nmod 'o/a', w", pinned],
  'a hash in a variable': [`options = { git: '${url}', ref: 'main' }\nmod 'a', options`, onMain],
};

/** What r10k refuses too: the text, and our message. */
export const mistakes = {
  'a duplicate': ["mod 'o/a'\n\nmod 'p-a', '1.0.0'", /:3: module a is a duplicate of line 1/],
  'a version range': ["\nmod 'o/a', '>= 1.0.0'", /:2: module o\/a: ">= 1.0.0" is no version/],
  "'latest' in quotes": ["mod 'o/a', 'latest'", /:1: .*:latest without quotes/],
  'a version without quotes': ["mod 'o/a', 1.2", /:1: 1.2 must be in quotes/],
  'a Forge module with no owner': ["mod 'a', '1.2.3'", /:1: module a: a Forge module needs its owner/],
  'a name with two hyphens': [`mod 'o-a-b', :git => '${url}'`, /:1: module o-a-b: the name must be/],
  'a name that is a path': [`mod '../a', :git => '${url}'`, /:1: module ..\/a: the name must be/],
  'a version and options': [`mod 'o/a', '1.2.3', :git => '${url}'`, /:1: module o\/a: .*not both/],
  'options of no kind': ["mod 'o/a', :path => '../a'", /:1: module o\/a: its options must include :git/],
  'an install_path that leads out': [
    `mod 'a', git: '${url}', install_path: 'x/../..'`,
    /:1: module a: :install_path "x\/..\/.." must be a relative path that stays inside/,
  ],
  'an absolute install_path': [`mod 'a', git: '${url}', install_path: '/etc'`, /:1: module a: :install_path/],
  'a missing comma between lines': [`mod 'a',\n :git => '${url}'\n :ref => 'x'`, /:3: .*must end in a comma/],
  'a missing comma in a line': [`mod 'a' :git => '${url}'`, /:1: a comma is missing/],
  'a comma too many': ["mod 'o/a', '1.2.3',\nmod 'o/b'", /:2: .*ends in a comma/],
  'a comma at the end of the file': ["mod 'o/a',\n\n", /:1: the file ends before a value/],
  'a missing quote': ["mod 'o/a\nmod 'o/b'", /:1: a string has no closing '/],
  'curly quotes': ['mod ‘o/a’', /:1: the character U\+2018/],
  'a merge conflict': ["mod 'o/a'\n<<<<<<< HEAD\nmod 'o/b'", /:2: .*found "<<<<<<< HEAD"/],
  'an unset variable': ['mod \'a\', :git => "#{base}/a"', /:1: "base" is not a variable/],
  'an open block comment': ["mod 'o/a'\n=begin\nmod 'o/b'", /:2: this =begin has no =end/],
  "librarian-puppet's metadata": ['metadata', /:1: "metadata" is librarian-puppet's/],
};
