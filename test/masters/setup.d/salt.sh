# shellcheck shell=sh
# Salt's master and minion, with pygit2 for gitfs and git_pillar.
# Salt's gitfs cannot open a repository with pygit2 1.21.
debian python3 python3-venv python3-dev gcc openssl
salt_version=3008.2
if [ "$(cat "$GITROOTS_TOOLS/salt/version" 2>/dev/null)" != "$salt_version" ]; then
  /usr/bin/python3 -m venv --clear "$GITROOTS_TOOLS/salt"
  "$GITROOTS_TOOLS/salt/bin/pip" install --quiet --disable-pip-version-check "salt==$salt_version" pygit2==1.18.2
  echo "$salt_version" >"$GITROOTS_TOOLS/salt/version"
fi
