# shellcheck shell=sh
# A real forge, and certificates; for the git hook, its linter and a DNS server with both clients.
debian openssl shellcheck dnsmasq-base bind9-dnsutils bind9-host
conda gitea gitea
