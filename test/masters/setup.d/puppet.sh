# shellcheck shell=sh
debian puppetserver puppet-agent r10k openssl

# Real modules to deploy. They are unpacked, not installed, so that they stay off the system's module path.
if [ ! -d "$GITROOTS_TOOLS/puppet-modules" ]; then
  [ -n "${lists_are_fresh:-}" ] || apt-get update -qq
  lists_are_fresh=1
  unpacked=$(mktemp -d)
  chmod 777 "$unpacked"
  (
    cd "$unpacked" || exit
    # shellcheck disable=SC2046
    apt-get download -qq $(printf 'puppet-module-%s ' \
      puppetlabs-apache puppetlabs-apt puppetlabs-augeas-core puppetlabs-concat puppetlabs-cron-core \
      puppetlabs-firewall puppetlabs-haproxy puppetlabs-host-core puppetlabs-inifile puppetlabs-mailalias-core \
      puppetlabs-mount-core puppetlabs-mysql puppetlabs-ntp puppetlabs-postgresql puppetlabs-rsync \
      puppetlabs-sshkeys-core puppetlabs-stdlib puppetlabs-vcsrepo puppetlabs-xinetd camptocamp-kmod \
      camptocamp-systemd puppet-archive saz-memcached saz-ssh)
    for package in ./*.deb; do dpkg-deb --extract "$package" root; done
    cp -RL root/usr/share/puppet/modules.available modules
  )
  mv "$unpacked/modules" "$GITROOTS_TOOLS/puppet-modules"
  rm -rf "$unpacked"
fi
