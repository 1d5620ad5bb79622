# shellcheck shell=sh
# The bus of a fleet, a DNS server for SRV records, and certificates for TLS to the bus.
debian nats-server dnsmasq-base openssl

# Debian's NATS is too old for handshake_first, so a new one is built from its source.
if [ ! -x "$GITROOTS_TOOLS/nats-new/bin/nats-server" ]; then
  command -v go >/dev/null || conda go go-nocgo
  PATH="$PATH:$GITROOTS_TOOLS/go/bin" GOBIN="$GITROOTS_TOOLS/nats-new/bin" CGO_ENABLED=0 \
    go install github.com/nats-io/nats-server/v2@v2.14.10
fi
