# shellcheck shell=sh
# The benchmark's peers. Salt comes from salt.sh, the first 24 modules from puppet.sh, nats-server from fleet.sh.
debian g10k r10k

# 16 more real modules, which make 40.
puppet_modules bench-modules \
  aboe-chrony arioch-redis puppetlabs-translate camptocamp-openssl camptocamp-postfix duritong-sysctl \
  pcfens-filebeat puppetlabs-mongodb puppetlabs-rabbitmq puppetlabs-selinux-core puppetlabs-tftp \
  rodjek-logrotate saz-rsyslog theforeman-dns voxpupuli-collectd voxpupuli-corosync
