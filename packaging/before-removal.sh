# shellcheck shell=sh
# The environments, the config, the state and the user all stay: the master goes on serving what is live.
if [ -d /run/systemd/system ]; then systemctl stop gitroots.service || true; fi
if command -v systemctl >/dev/null; then systemctl disable gitroots.service || true; fi
