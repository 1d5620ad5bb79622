/** The settings of puppet.conf that can stand in a path or a command. Puppet raises an error for an unknown one. */
const variables = new Set(
  `basemodulepath bucketdir ca_name ca_server cadir certdir certname client_datadir clientbucketdir clientyamldir
  codedir confdir config default_manifest deviceconfdir devicedir environment environmentpath factpath graphdir
  hiera_config libdir localedest logdir module_working_dir name node_name_value path plugindest
  pluginfactdest privatedir publicdir reportdir run_mode rundir server server_datadir serverport ssldir statedir vardir
  vendormoduledir yamldir`.split(/\s+/),
);

const pathSettings = ['modulepath', 'manifest', 'config_version'];

/**
 * Why Puppet would raise an error on this environment.conf, if it would. It reads every environment's file to answer
 * a request for the list, so one branch's mistake breaks Foreman and the console for all. What it only warns of passes.
 */
export function faultInEnvironmentConf(text: string): string | undefined {
  if (text.startsWith('\ufeff')) return 'Puppet cannot read the byte order mark at its start. Save it without one.';
  let section = 'main';
  for (const [index, line] of text.split('\n').entries()) {
    const content = trim(line);
    if (content === '' || content.startsWith('#')) continue;
    const heading = /^\[([\p{L}\p{N}_]+)\]$/u.exec(content)?.[1];
    section = heading ?? section;
    const fault = heading === undefined ? faultInSetting(content, section === 'main') : undefined;
    if (fault !== undefined) return `line ${index + 1}: ${fault}`;
  }
  return undefined;
}

function faultInSetting(line: string, isUsed: boolean): string | undefined {
  const [, name, typed] = /^([\p{L}\p{N}_]+)[ \t]*=(.*)$/su.exec(line) ?? [];
  if (name === undefined || typed === undefined) return 'it is neither "setting = value" nor a # comment.';
  const quoted = trim(typed);
  const options = /\{([^{}]+)\}/.exec(quoted);
  if (options?.[1]?.split(',').some((part) => !/^\s*((owner|group)\s*=\s*\w+|mode\s*=\s*\d+)\s*$/.test(part)))
    return `Puppet takes ${options[0]} for file options. Write variables without braces, as in $basemodulepath.`;
  if (!isUsed) return undefined;

  const value = trim(quoted.replace(/^["']|["']$/g, '').replace(options?.[0] ?? '', ''));
  if (name === 'environment_timeout' && !/^(\d+[ydhms]?|unlimited)$/.test(value))
    return 'environment_timeout must be unlimited or a time such as 0, 30s or 5m, with no comment behind it.';
  if (!pathSettings.includes(name)) return undefined;
  if (name === 'modulepath' && /^(true|false)$/i.test(quoted)) return `${name} must be a path. Put it in quotes.`;
  if (/(^|:)~[^/:]/.test(value)) return `${name} names a user's home folder. Write the path in full.`;
  // The three may name each other only where that cannot go round in a circle.
  for (const [, variable = ''] of value.matchAll(/\$(\w+)/g)) {
    if (!variables.has(variable) && !(name === 'config_version' && /^(manifest|modulepath)$/.test(variable)))
      return `${name} cannot use $${variable}. Use $basemodulepath, $codedir, $confdir, $environment or $environmentpath.`;
  }
  return undefined;
}

/** Ruby's white space is ASCII only: a no-break space makes a line unreadable. */
function trim(text: string): string {
  const blank = ' \t\r\f\v';
  let [start, end] = [0, text.length];
  while (start < end && blank.includes(text.charAt(start))) start++;
  while (start < end && blank.includes(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}
