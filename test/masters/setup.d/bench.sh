# shellcheck shell=sh
# The benchmark's peers. Salt comes from salt.sh, the first 24 modules from puppet.sh, nats-server from fleet.sh.
debian g10k r10k

# 16 more real modules, which make 40.
if [ ! -d "$GITROOTS_TOOLS/bench-modules" ]; then
  [ -n "${lists_are_fresh:-}" ] || apt-get update -qq
  lists_are_fresh=1
  unpacked=$(mktemp -d)
  chmod 777 "$unpacked"
  (
    cd "$unpacked" || exit
    # shellcheck disable=SC2046
    apt-get download -qq $(printf 'puppet-module-%s ' \
      aboe-chrony arioch-redis puppetlabs-translate camptocamp-openssl camptocamp-postfix duritong-sysctl \
      pcfens-filebeat puppetlabs-mongodb puppetlabs-rabbitmq puppetlabs-selinux-core puppetlabs-tftp \
      rodjek-logrotate saz-rsyslog theforeman-dns voxpupuli-collectd voxpupuli-corosync)
    for package in ./*.deb; do dpkg-deb --extract "$package" root; done
    cp -RL root/usr/share/puppet/modules.available modules
  )
  mv "$unpacked/modules" "$GITROOTS_TOOLS/bench-modules"
  rm -rf "$unpacked"
fi
