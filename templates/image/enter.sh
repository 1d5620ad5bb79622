#!/bin/sh
# PID 1 of an image's build. gitroots starts it in new namespaces, so none of these mounts is seen outside.
set -eu
root=$1 hostname=$2 init=$3 code=$4 environment=$5 inputs=$6 support=$7 policy=$8 config=$9
shift 9
if [ $$ != 1 ]; then
  echo 'This is run by gitroots, in namespaces of its own.' >&2
  exit 125
fi
# Not the failed step's own code, which could be one that means success for the agent.
trap 'echo "Could not set up the mounts of $root." >&2; exit 125' EXIT
umask 022

read_only() {
  mount -n -o bind,ro "$1" "$2"
}

mkdir -p "$root/proc" "$root/sys" "$root/dev" "$root/run"
mount -n --bind "$root" "$root" # Package managers look for the mount that holds /.
mount -n -t proc -o nosuid,nodev,noexec proc "$root/proc"
printf %s "$hostname" >"$root/proc/sys/kernel/hostname"
printf %s "$init" >"$root/proc/1/comm"
# The kernel is this machine's, and a role's sysctl settings are not meant for it.
for name in sys sysrq-trigger irq bus; do
  if [ -e "$root/proc/$name" ]; then read_only "$root/proc/$name" "$root/proc/$name"; fi
done
mount -n -t sysfs -o ro,nosuid,nodev,noexec sysfs "$root/sys"

# A /dev of its own: no disks for a boot loader to find, and nothing of this machine's to remove.
mount -n -t tmpfs -o mode=755,nosuid tmpfs "$root/dev"
for device in 'null c 1 3' 'zero c 1 5' 'full c 1 7' 'random c 1 8' 'urandom c 1 9' 'tty c 5 0'; do
  # shellcheck disable=SC2086
  mknod -m 666 "$root/dev/${device%% *}" ${device#* }
done
for link in fd:/proc/self/fd stdin:fd/0 stdout:fd/1 stderr:fd/2 ptmx:pts/ptmx; do
  ln -s "${link#*:}" "$root/dev/${link%:*}"
done
mkdir "$root/dev/pts"
mkdir -m 1777 "$root/dev/shm"
mount -n -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts "$root/dev/pts"

build=$root/run/gitroots
mount -n -t tmpfs -o mode=755,nosuid,nodev tmpfs "$root/run"
mkdir -m 1777 "$root/run/lock"
mkdir -p "$build/environments/$environment" "$build/support"
printf %s "$config" >"$build/minion"
install -m 600 "$inputs" "$build/inputs.json"
read_only "$code" "$build/environments/$environment"
read_only "$support" "$build/support"
read_only "$policy" "$policy"

trap - EXIT
# No exec: with PID 1 outside of it, tools such as systemctl and ischroot see that they are in a chroot.
setpriv --bounding-set -sys_module,-sys_time,-sys_boot,-sys_rawio,-net_admin chroot "$root" "$@" </dev/null || exit
