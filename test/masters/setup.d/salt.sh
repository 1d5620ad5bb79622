# shellcheck shell=sh
# Salt's master and minion: the newest release of each supported series.
debian python3 python3-venv python3-dev gcc openssl

# install_salt FOLDER VERSION [PACKAGE…]
install_salt() {
  venv=$GITROOTS_TOOLS/$1
  salt_version=$2
  shift 2
  [ "$(cat "$venv/version" 2>/dev/null)" != "$salt_version" ] || return 0
  /usr/bin/python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-deps "salt==$salt_version"
  # Salt asks for the very latest release of each library, which a mirror may not have yet. So the bounds are left out.
  "$venv/bin/python" -c 'import importlib.metadata as m; print(*m.requires("salt"), sep="\n")' |
    sed -E '/extra ==/d; s/^([[:alnum:]._-]+)[^;]*/\1/' >"$venv/libraries"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-warn-conflicts -r "$venv/libraries" "$@"
  echo "$salt_version" >"$venv/version"
}

# pygit2 is for gitfs and git_pillar, which cannot open a repository with 1.21.
install_salt salt 3008.7 pygit2==1.18.2
install_salt salt-3007 3007.17
install_salt salt-3006 3006.30
