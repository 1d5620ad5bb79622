# shellcheck shell=sh
# A browser for the status page, promtool, systemd's own checkers, polkit with its bus, and certificates.
debian chromium prometheus systemd polkitd dbus-daemon dbus-bin python3 openssl
