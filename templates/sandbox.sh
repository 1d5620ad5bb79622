#!/bin/sh
# sandbox.sh SCRATCH [OUTSIDE INSIDE]… -- COMMAND…
# Runs as root of new namespaces. Makes a read-only root folder that holds only these paths, and runs COMMAND in it.
# Unless SCRATCH is empty, that path is a writable folder in memory.
set -eu

# If memory runs out, the kernel ends the sandbox and not the master.
echo 1000 >/proc/self/oom_score_adj

# Every machine has /sys, and nothing that the sandbox is given lies below it.
root=/sys/sandbox
mount -n -t tmpfs -o size=1m,mode=755 sandbox /sys
umask 022
scratch=$1
shift
mkdir -p "$root$scratch"
while [ "$1" != -- ]; do
  # A file below an earlier mount is the real one, and must not be touched.
  if [ -d "$1" ]; then mkdir -p "$root$2"; elif [ ! -e "$root$2" ]; then mkdir -p "$root${2%/*}" && touch "$root$2"; fi
  mount -n --rbind "$1" "$root$2"
  shift 2
done
shift

# A mount does not pass "ro" on to those below it.
while read -r _ _ _ _ escaped _; do
  case $escaped in "$root"/*) mount -n -o remount,bind,ro "$(printf %b "$escaped")" ;; esac
done </proc/self/mountinfo
[ -z "$scratch" ] || mount -n -t tmpfs -o size=512m,nosuid,nodev scratch "$root$scratch"
mount -n -o remount,bind,ro /sys

# This shell stays the namespace's first process. When it ends, the kernel ends all others, whatever they have done.
chroot "$root" "$@" || exit
