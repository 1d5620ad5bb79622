interface Cause {
  readonly code: string;
  /** Matches a line that git, git-lfs, curl or ssh prints. */
  readonly sign: RegExp;
  readonly explain: (facts: { readonly keyscan: string; readonly path: string }) => string;
}

/** Why a remote could not be read. The first that matches counts: one fault often prints the signs of later ones too. */
export const causes: readonly Cause[] = [
  {
    code: 'disk_full',
    sign: /^(?!remote:).*(No space left on device|Disk quota exceeded|Out of diskspace)/i,
    explain: () => 'the disk that holds state_dir is full. Free some space; the next run goes on.',
  },
  {
    code: 'ssh_missing',
    sign: /cannot run ssh|\bssh: (command )?not found/,
    explain: () => 'ssh was not found. Install the OpenSSH client.',
  },
  {
    code: 'host_key_changed',
    sign: /REMOTE HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY|Host key for .* has changed/,
    explain: ({ keyscan }) =>
      "the server's host key has changed, so this may not be your server. " +
      `Once its admin has confirmed the new key, replace the line in known_hosts with that of "${keyscan}".`,
  },
  {
    code: 'host_key_unknown',
    sign: /Host key verification failed|host key is known for/,
    explain: ({ keyscan }) =>
      `the server's host key is not known. Check the output of "${keyscan}" against the fingerprint that its admin ` +
      'publishes, and add it to known_hosts: the file named in credentials, or else ~/.ssh/known_hosts.',
  },
  {
    code: 'ssh_key_unusable',
    sign: /^Load key |^no such identity|Identity file .* not accessible/,
    explain: () => 'the SSH key cannot be used. It must be a private key that only this user can read (chmod 600).',
  },
  {
    code: 'ssh_key_refused',
    sign: /Permission denied \([a-z,-]+\)|Too many authentication failures/,
    explain: () =>
      'the server refused the SSH key. Add its public half to the repository as a deploy key, ' +
      'or correct ssh_key (and passphrase_file, if it has one) in credentials.',
  },
  {
    code: 'proxy_refused',
    sign: /(response|HTTP code|returned error:) 407|from proxy after CONNECT|CONNECT tunnel failed|Proxy Authentication Required/,
    explain: () => 'the proxy refused the connection. Check proxy in credentials, or the https_proxy variable.',
  },
  {
    code: 'certificate_untrusted',
    sign: /certificate (problem|verif|subject name)|SSL certificate|SSL CA cert|error setting certificate|error adding trust anchors|SSL: no alternative|x509:/i,
    explain: () =>
      "the server's certificate is not trusted. For a private CA, name its PEM file as ca in credentials; " +
      "otherwise check the certificate's names and dates.",
  },
  {
    code: 'token_missing',
    sign: /could not read (Username|Password)|Git credentials for .* not found/,
    explain: () =>
      'the server asks for a login, and no token matches this URL, or the one that it redirects to. ' +
      'Check the URL, and add an entry with token_file to credentials.',
  },
  {
    code: 'token_refused',
    sign: /Authentication failed for|returned error: 40[13]|Authorization error|Authentication required/,
    explain: () =>
      'the server refused the user or token. Check that the token has not expired and may read this repository.',
  },
  {
    code: 'dubious_ownership',
    sign: /detected dubious ownership|unsafe repository/,
    explain: ({ path }) =>
      `git does not read a repository that another user owns. To trust it, run "git config --system --add safe.directory ${path}".`,
  },
  {
    code: 'repository_not_found',
    sign: /does not appear to be a git repository|repository ('.*' )?(not found|does not exist)|could not be found|not exported|Cannot find repository|is this a git repository\?|returned error: 4(04|10)/i,
    explain: () => 'there is no such repository, or this login may not see it. Check the URL and the access rights.',
  },
  {
    code: 'remote_unreachable',
    sign: /Could(n't| not) (resolve|connect)|unable to (look up|connect)|Failed to connect|Connection (refused|reset|closed|timed out)|No route to host|Network is unreachable|kex_exchange_identification|server .* not responding|returned error: (429|5\d\d)|unable to access 'http|RPC failed; (curl|HTTP (429|5))|dial tcp|unable to handle this request due to load/i,
    explain: () => 'the server cannot be reached, or is down. Check the URL and the network; the next run tries again.',
  },
];
