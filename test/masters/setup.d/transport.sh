# shellcheck shell=sh
debian openssh-server openssh-client git-lfs openssl
