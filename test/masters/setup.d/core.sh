# shellcheck shell=sh
# Signed commits, and the lint of shell scripts.
debian openssh-client gpg gpg-agent shellcheck

# The tests of installing run without a network, from npm's cache: this fills it.
trial=$(mktemp -d)
npm install --silent --no-audit --no-fund --prefix "$trial" "git+file://$(git rev-parse --show-toplevel)"
rm -rf "$trial"
