// test/masters/r10k.test.js holds real Puppet to the same cases.

export const readable = [
  '',
  '# note\n\nmodulepath = site:modules:$basemodulepath\r\n',
  "config_version = 'scripts/version.sh $environmentpath $environment'\nenvironment_timeout = 5m",
  '  environment_timeout="unlimited"  ',
  'manifest = manifests/site.pp {owner = root, mode = 640}',
  'no_such_setting = $anything',
  '[production]\nenvironment_timeout = never',
];

export const unreadable = [
  ['modulepath modules', /line 1: it is neither/],
  ['\n; note', /line 2: it is neither/],
  ['<<<<<<< HEAD', /line 1: it is neither/],
  ['\u00a0modulepath = modules', /line 1: it is neither/],
  ['\ufeffmodulepath = modules', /byte order mark/],
  ['environment_timeout = 0 # never cache', /environment_timeout must be/],
  ['environment_timeout = 5min', /environment_timeout must be/],
  ['modulepath = modules:${basemodulepath}', /without braces/],
  ['modulepath = modules:$basemodulpath', /cannot use \$basemodulpath/],
  ['modulepath = modules:$modulepath', /cannot use \$modulepath/],
  ['manifest = $config_version\nconfig_version = $manifest', /cannot use \$config_version/],
  ['modulepath = $manifest\nmanifest = $modulepath', /cannot use \$manifest/],
  ['modulepath = ~nobody_here/modules', /home folder/],
  ['modulepath = true', /must be a path/],
];
