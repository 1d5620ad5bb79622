#!/bin/sh
# puppetserver's code-id-command. Written by "gitroots static-catalogs".
set -eu
environmentpath=ENVIRONMENTPATH

IFS=:
set -f
for dir in $environmentpath; do
  [ -d "$dir/$1" ] || continue
  generation=$(readlink "$dir/$1") || break
  case $generation in */.gitroots/generations/*) ;; *) break ;; esac
  # The generation's name is this server's own. Its fingerprint is the same wherever the same commits are built.
  fingerprint=$(sed -n 's/.*"fingerprint": *"\([0-9a-f]*\)".*/\1/p' "$generation.json")
  echo "${generation##*/}_$fingerprint"
  exit
done
# An error here would fail each catalog of an environment that gitroots does not manage.
echo unversioned
