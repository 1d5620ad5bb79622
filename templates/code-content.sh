#!/bin/sh
# puppetserver's code-content-command. Written by "gitroots static-catalogs".
set -eu
environmentpath=ENVIRONMENTPATH

environment=$1 code_id=$2 file=$3

fail() {
  echo "gitroots: $1" >&2
  exit 1
}

serve_from() {
  root=$(readlink -e -- "$1") || return 0
  path=$(readlink -e -- "$root/$file") || fail "$environment has no file $file at $code_id."
  case $path in "$root"/*) exec cat -- "$path" ;; esac
  fail "$file leads out of $environment."
}

case $environment in '' | *[!A-Za-z0-9_]*) fail "$environment is not the name of an environment." ;; esac
case $code_id in
unversioned) ;;
*[!A-Za-z0-9_-]* | _* | *_) fail "$code_id is not a code_id from gitroots." ;;
esac

IFS=:
set -f
for dir in $environmentpath; do
  generations=$dir/.gitroots/generations
  if [ "$code_id" = unversioned ]; then
    serve_from "$dir/$environment"
  elif [ -d "$generations" ]; then
    serve_from "$generations/${code_id%_*}"
    # Another server compiled the catalog, or the same tree has been built again since.
    record=$(find "$generations" -maxdepth 1 -name '*.json' \
      -exec grep -l "\"fingerprint\": *\"${code_id#*_}\"" {} + | head -n 1)
    [ -z "$record" ] || serve_from "${record%.json}"
  fi
done
fail "$code_id of $environment is no longer on this server. Raise keep or grace if agents still use catalogs so old."
