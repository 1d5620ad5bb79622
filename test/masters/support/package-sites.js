import { bootMachine } from './machine.js';

export const salt = `${process.env.GITROOTS_TOOLS}/salt`;
const puppetserver = 'etc/puppet/puppetserver';

/** Debian's puppetserver, still starting, with a root-owned tree that r10k has deployed over SSH. */
export async function r10kSite(release) {
  const machine = await bootMachine({
    files: {
      'etc/puppet/puppet.conf': `[main]\ncertname = master.example.com\ncertificate_revocation = false
[server]\nenvironment_timeout = unlimited\nversioned_environment_dirs = true\n`,
      'etc/default/puppetserver': 'JAVA_ARGS="-Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xverify:none"\n',
      [`${puppetserver}/conf.d/tests.conf`]: `product.check-for-updates: false\ndropsonde.enabled: false
jruby-puppet: { max-active-instances: 1, compile-mode: off }`,
      'etc/puppetlabs/r10k/r10k.yaml': `:cachedir: /var/cache/r10k
:postrun: [touch, /var/tmp/postrun]
:git: { private_key: /root/.ssh/id_ed25519 }
:sources:
  :main: { remote: 'git@git.example.com:control.git', basedir: /etc/puppet/code/environments }
`,
      'etc/cron.d/r10k': '*/5 * * * * root r10k deploy environment --modules\n',
    },
    binds: [`${release}:/media/release`],
  });
  // puppetserver's own CA would take a minute to make its keys.
  await machine.run(`cp /media/release/*.deb .
    cd /var/lib/puppet/ssl; mkdir -p certs private_keys
    new='openssl req -x509 -newkey rsa:2048 -nodes -days 2'
    $new -subj /CN=ca -keyout /root/ca.key -out certs/ca.pem
    $new -subj /CN=master.example.com -keyout private_keys/master.example.com.pem -out certs/master.example.com.pem \\
      -CA certs/ca.pem -CAkey /root/ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:master.example.com
    printf '[ca]\\ndefault_ca = own\\n[own]\\ndatabase = /dev/null\\n' >/root/ca.conf
    openssl ca -config /root/ca.conf -gencrl -crldays 2 -md sha256 -cert certs/ca.pem -keyfile /root/ca.key -out crl.pem
    chown -R puppet: .; chmod 750 private_keys; chmod 640 private_keys/*
    cd /${puppetserver}
    sed -i '/analytics/d' services.d/bootstrap.cfg
    sed -i 's/^[^#].*certificate-authority-service$/#&/; s/^#\\(.*disabled-service\\)/\\1/; s/^#\\(.*watch-service\\)/\\1/' services.d/ca.cfg
    systemctl start --no-block puppetserver`);

  const remote = machine.addRemote('control.git', { head: 'production' });
  remote.commit('production', {
    'manifests/site.pp': "notify { 'one': }\n",
    'environment.conf': 'modulepath = site\n',
  });
  remote.branch('staging');
  remote.branch('old_branch');
  await machine.run(`ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519
    cat .ssh/id_ed25519.pub >/home/git/.ssh/authorized_keys
    ssh-keyscan git.example.com >.ssh/known_hosts
    r10k deploy environment --modules && rm /var/tmp/postrun`);
  remote.remove('old_branch');

  const catalog = () =>
    machine.run(`cd /var/lib/puppet/ssl; curl -sS --cacert certs/ca.pem --cert certs/master.* --key private_keys/master.* \\
      -H 'Accept: application/json' 'https://master.example.com:8140/puppet/v3/catalog/master.example.com?environment=production'`);
  return { machine, remote, catalog };
}

/** A Salt master that runs as the user salt, and serves a repository through gitfs and git_pillar. It is still starting. */
export async function gitfsSite(release) {
  const quiet = 'metadata_server_grains: false\nenable_fqdns_grains: false\nenable_gpu_grains: false\n';
  const machine = await bootMachine({
    files: {
      'etc/salt/master': `# Ours.\nuser: salt\ncachedir: /var/cache/own-salt\nauto_accept: true\nworker_threads: 3\n${quiet}
fileserver_backend:\n  - gitfs\n`,
      'etc/salt/master.d/git.conf': `gitfs_base: main
gitfs_remotes:
  - file:///home/git/states.git:
      - root: salt
ext_pillar:
  - git:
      - main file:///home/git/states.git:
          - env: base
          - root: pillar
timeout: 20
`,
      'etc/salt/minion': `id: web\nmaster: 127.0.0.1\nacceptance_wait_time: 1\nrandom_reauth_delay: 1\n${quiet}`,
      'etc/gitconfig': '[safe]\ndirectory = *\n',
      'etc/systemd/system/salt-master.service': `[Service]\nExecStart=${salt}/bin/salt-master\nRestart=on-failure\nTimeoutStopSec=5\n`,
    },
    binds: [`${release}:/media/release`, salt],
  });
  const remote = machine.addRemote('states.git');
  remote.commit('main', {
    'salt/top.sls': 'base: {}\n',
    'salt/motd': 'one',
    'pillar/top.sls': "base: { '*': [data] }\n",
    'pillar/data.sls': 'colour: blue\n',
  });
  await machine.run(`cp /media/release/*.deb .
    ln -s ${salt}/bin/salt* /usr/local/bin
    rm -r /${puppetserver}
    useradd --system --user-group --create-home salt
    install -d -o salt -g salt -m 750 /var/cache/own-salt /etc/salt/pki/master /var/log/salt
    chgrp salt /etc/salt/master; chmod 640 /etc/salt/master
    systemctl start salt-master`);

  /** Asks the running master, as a minion. */
  const call = async (words) => JSON.parse(await machine.run(`salt-call --out=json -l quiet ${words}`)).local;
  return { machine, remote, call };
}

/** Sends what GitLab would, with the secret that setup has made. */
export function sendWebhook(machine, url, branch) {
  const push = JSON.stringify({ object_kind: 'push', ref: `refs/heads/${branch}`, project: { git_ssh_url: url } });
  return machine.run(`curl -fsS http://127.0.0.1:8421/webhook -H "X-Gitlab-Token: $(cat /etc/gitroots/webhook.secret)" \\
    -H 'X-Gitlab-Event: Push Hook' -H 'Content-Type: application/json' -d '${push}'`);
}
