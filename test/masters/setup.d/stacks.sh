# shellcheck shell=sh
# OpenTofu, and a base image that holds Debian's Puppet and a file: repository with one small service.
conda tofu opentofu
debian debootstrap dpkg-dev util-linux mount

if [ ! -d "$GITROOTS_TOOLS/image" ]; then
  update_lists
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Codename: bookworm' | head -n 1)
  [ -n "$mirror" ] || { echo 'apt has no source for Debian 12 (bookworm).' >&2 && exit 1; }
  # A new folder each time, so that nothing has to be removed; what debootstrap mounts ends with its namespace.
  image=$(mktemp -d "$GITROOTS_TOOLS/image.XXXXXX")
  chmod 755 "$image"
  mkdir -p "$image/usr/sbin" "$image/etc/facter" "$image/etc/puppetlabs/facter" "$image/srv/packages"
  printf '#!/bin/sh\nexit 101\n' >"$image/usr/sbin/policy-rc.d"
  chmod 755 "$image/usr/sbin/policy-rc.d"
  echo 'facts : { blocklist : [ "EC2", "ec2_metadata", "ec2_userdata", "gce", "az_metadata", "cloud" ] }' |
    tee "$image/etc/facter/facter.conf" >"$image/etc/puppetlabs/facter/facter.conf"
  unshare --mount --uts --pid --fork --kill-child --mount-proc \
    debootstrap --variant=minbase --include=puppet-agent,systemd,python3 bookworm "$image" "$mirror" >/dev/null
  (cd "$image/srv/packages" && apt-get -qq -o APT::Sandbox::User=root download at && dpkg-scanpackages . >Packages)
  echo 'deb [trusted=yes] file:/srv/packages ./' >"$image/etc/apt/sources.list"
  # Each build copies the image, so it pays to keep it small.
  (cd "$image" && rm -rf --one-file-system var/cache/apt/archives/*.deb var/lib/apt/lists/*_* usr/share/doc usr/share/locale)
  chroot "$image" apt-get update -qq
  mv "$image" "$GITROOTS_TOOLS/image"
fi
