# shellcheck shell=sh
# Puppet is the oracle for tasks and types, and puppet-strings, which Bolt calls, for plans.
debian puppetserver puppet-agent puppet-strings openssl openssh-server openssh-client

# Every module of Debian's that holds a task (none holds a plan), and those with the most type aliases.
puppet_modules task-modules \
  puppetlabs-apache puppetlabs-postgresql voxpupuli-collectd puppetlabs-stdlib icann-tea camptocamp-systemd
# On a module path, a folder's name has no owner in front.
for module in "$GITROOTS_TOOLS"/task-modules/*-*; do
  [ ! -d "$module" ] || mv "$module" "${module%/*}/${module##*-}"
done
