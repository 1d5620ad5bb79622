# shellcheck shell=sh
# Shows that the parsers of the built-in checks start no program and open no connection.
debian strace
