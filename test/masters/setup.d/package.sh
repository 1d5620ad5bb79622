# shellcheck shell=sh
# The packagers and their checkers, and a master with no Node on it, which the tests boot with systemd-nspawn.
debian rpm cpio umoci mmdebstrap lintian systemd-container acl zsh fish man-db
[ -f "$GITROOTS_TOOLS/image-base.tar" ] || ../../packaging/image-base "$GITROOTS_TOOLS/image-base.tar"

if [ ! -d "$GITROOTS_TOOLS/master" ]; then
  # shellcheck disable=SC1091
  . ./setup.d/stacks.sh
  update_lists
  master=$(mktemp -d "$GITROOTS_TOOLS/master.XXXXXX")
  cp -a "$GITROOTS_TOOLS/image/." "$master"
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb $(REPO_URI) bookworm main' 'Label: Debian' 'Codename: bookworm' | head -n 1 \
    >"$master/etc/apt/sources.list"
  wanted='puppetserver r10k git openssh-server acl dbus polkitd sudo curl'
  chroot "$master" sh -c "apt-get update -qq && apt-get install -qq --no-install-recommends --download-only $wanted"
  # The packages' scripts run Puppet, so they get no network.
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive unshare --net --mount --uts --pid --fork --kill-child --root="$master" --mount-proc \
    apt-get install -qq --no-install-recommends -o Dpkg::Options::=--force-unsafe-io $wanted >/dev/null
  rm "$master"/var/cache/apt/archives/*.deb
  : >"$master/etc/apt/sources.list"
  mv "$master" "$GITROOTS_TOOLS/master"
fi
