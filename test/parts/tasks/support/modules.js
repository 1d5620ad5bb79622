const json = JSON.stringify;
const script = '#!/bin/sh\n';

/** One of each thing that the task and plan specs allow or forbid. The oracle test gives the same to real Puppet. */
export const modules = {
  'environment.conf': '# Ours first.\nmodulepath = site:vendor/*:modules:$basemodulepath\n',
  'site/kit/tasks/init.sh': script,
  'site/kit/tasks/bare': script,
  'site/kit/tasks/empty.sh': script,
  'site/kit/tasks/empty.json': '',
  'site/kit/tasks/hidden.sh': script,
  'site/kit/tasks/hidden.json': json({ private: true }),
  'site/kit/tasks/multi.rb': 'puts 1\n',
  'site/kit/tasks/multi.json': json({
    description: 'Says <b>hello</b>',
    extensions: { kept: ['as', 'written'] },
    parameters: {
      name: { type: 'String[1]', description: 'Who' },
      key: { type: 'String', sensitive: true, default: 'hunter2' },
    },
    implementations: [
      { name: 'multi.rb', requirements: ['puppet-agent'], files: ['helper/lib/puppet_x/help.rb'] },
      { name: 'hidden.sh', requirements: ['shell'], files: ['helper/scripts/prepare.sh'] },
    ],
    files: ['helper/files/', 'kit/tasks/init.sh'],
  }),
  'site/kit/tasks/notes.md': 'No task',
  'site/kit/tasks/settings.conf': 'No task',
  'site/kit/tasks/Upper.sh': script,
  'site/kit/tasks/with-dash.sh': script,
  'site/kit/tasks/two.dots.sh': script,
  'site/kit/tasks/deep/nested.sh': script,
  'modules/kit/tasks/shadowed.sh': script,
  'modules/not-a-module/tasks/init.sh': script,
  'vendor/one/extra/tasks/init.sh': script,
  'elsewhere/lost/tasks/init.sh': script,
  'modules/helper/files/a.txt': 'a\n',
  'modules/helper/files/.hidden': 'hidden\n',
  'modules/helper/files/sub/b.txt': 'ü\n',
  'modules/helper/files/z.txt': '',
  'modules/helper/lib/puppet_x/help.rb': '# help\n',
  'modules/helper/scripts/prepare.sh': script,
  'modules/helper/manifests/init.pp': 'class helper {}\n',
  ...broken({
    syntax: '{"description": ',
    absent: json({ files: ['helper/files/none'] }),
    climbs: json({ files: ['helper/files/../manifests/init.pp'] }),
    mount: json({ files: ['helper/manifests/init.pp'] }),
    module: json({ files: ['nowhere/files/a'] }),
    slash: json({ files: ['helper/files/sub'] }),
    list: json({ files: 'helper/files/a.txt' }),
    missing: json({ implementations: [{ name: 'none.sh' }] }),
  }),
  'modules/bad/tasks/alone.json': '{}',
  'modules/bad/tasks/twice.sh': script,
  'modules/bad/tasks/twice.py': script,
  'modules/bad/tasks/sound.sh': script,

  'site/kit/plans/init.pp': `# Not this comment.

# @summary Rolls out
#   a release
#
# One machine at a time.
#
# @param targets Where to go,
#   in order.
#
#   A second paragraph.
# @param [Integer] untyped
#   Typed here only.
# @param gone No longer there.
# @example
#   bolt plan run kit
plan kit (
  TargetSpec $targets, # a comment, with a ) in it
  Pattern[/^[a,)]+$/] $tag = 'a,)',
  Hash[String, Array[Integer]] $sizes = { 'a' => [1, 4 / 2], 'b' => [6 / 3] },
  Sensitive[String] $password = Sensitive("x\${pick($tag, "),")}"),
  $untyped = undef,
) {
  $text = @(END)
    An odd " quote
    END
}
`,
  'site/kit/plans/init.yaml': 'description: Loses to init.pp\nsteps: []\n',
  'site/kit/plans/steps/drain.pp': '# Drains one.\n# @api private\nplan kit::steps::drain {}\n',
  'site/kit/plans/simple.yaml': `description: In YAML
parameters:
  count: { type: Integer, default: 2, description: How many }
  force: { type: Boolean, default: no }
  anything:
steps: []
`,
  'modules/bad/plans/misnamed.pp': 'plan other::name() {}\n',
  'modules/bad/plans/unclosed.pp': 'plan bad::unclosed(String $a = "x) {}\n',
  'modules/bad/plans/torn.yaml': 'parameters: [\n',
};

function broken(metadata) {
  return Object.fromEntries(
    Object.entries(metadata).flatMap(([name, text]) => [
      [`modules/bad/tasks/${name}.json`, text],
      [`modules/bad/tasks/${name}.sh`, script],
    ]),
  );
}

/** The files of the task `demo::<name>`. */
export function shellTask(name, body, metadata) {
  return {
    [`modules/demo/tasks/${name}.sh`]: `${script}${body}\n`,
    ...(metadata && { [`modules/demo/tasks/${name}.json`]: json(metadata) }),
  };
}
