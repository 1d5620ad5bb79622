# shellcheck shell=sh
# The bus of a fleet, a DNS server for SRV records, and certificates for TLS to the bus.
debian nats-server dnsmasq-base openssl
