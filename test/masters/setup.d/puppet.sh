# shellcheck shell=sh
debian puppetserver puppet-agent r10k openssl

puppet_modules puppet-modules \
  puppetlabs-apache puppetlabs-apt puppetlabs-augeas-core puppetlabs-concat puppetlabs-cron-core \
  puppetlabs-firewall puppetlabs-haproxy puppetlabs-host-core puppetlabs-inifile puppetlabs-mailalias-core \
  puppetlabs-mount-core puppetlabs-mysql puppetlabs-ntp puppetlabs-postgresql puppetlabs-rsync \
  puppetlabs-sshkeys-core puppetlabs-stdlib puppetlabs-vcsrepo puppetlabs-xinetd camptocamp-kmod \
  camptocamp-systemd puppet-archive saz-memcached saz-ssh
