# shellcheck shell=sh
# Puppet is the oracle for tasks and types, and puppet-strings, which Bolt calls, for plans.
debian puppetserver puppet-agent puppet-strings openssl openssh-server openssh-client

# Every module of Debian's that holds a task (none holds a plan), and those with the most type aliases.
# They are unpacked, not installed, so that they stay off the system's module path.
if [ ! -d "$GITROOTS_TOOLS/task-modules" ]; then
  [ -n "${lists_are_fresh:-}" ] || apt-get update -qq
  lists_are_fresh=1
  debs=$(mktemp -d)
  chmod 777 "$debs"
  for module in puppetlabs-apache puppetlabs-postgresql voxpupuli-collectd puppetlabs-stdlib icann-tea camptocamp-systemd; do
    (cd "$debs" && apt-get download -qq "puppet-module-$module" && dpkg-deb --extract "puppet-module-$module"_*.deb .)
    mkdir -p "$debs/modules"
    cp -RL "$debs/usr/share/puppet/modules.available/$module" "$debs/modules/${module#*-}"
  done
  mv "$debs/modules" "$GITROOTS_TOOLS/task-modules"
  rm -rf "$debs"
fi
