# shellcheck shell=sh
getent passwd gitroots >/dev/null ||
  useradd --system --user-group --home-dir /var/lib/gitroots --shell /usr/sbin/nologin --comment 'gitroots daemon' gitroots
if command -v systemd-tmpfiles >/dev/null; then systemd-tmpfiles --create gitroots.conf || true; fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  # A daemon that was stopped stays stopped.
  systemctl try-restart gitroots.service || true
fi
[ -e /etc/gitroots/gitroots.yaml ] || echo 'To start, run: sudo gitroots setup'
