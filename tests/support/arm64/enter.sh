#!/bin/sh
# enter.sh ROOT WRITABLE... -- COMMAND...
#
# Runs an arm64 command in ROOT as user 2000, who has no capabilities and may write only to the
# WRITABLE folders. Start it under `unshare --map-root-user --mount`, on Linux 6.7 or later: qemu is
# then registered for that namespace alone. Nothing forks, so signals reach the command.
set -eu

their_path=$PATH
PATH=/usr/bin:/bin
root=$1
shift

mount -n -t binfmt_misc none /proc/sys/fs/binfmt_misc
cat /usr/lib/binfmt.d/qemu-aarch64.conf > /proc/sys/fs/binfmt_misc/register

mount -n --bind "$root" "$root"
while [ "$1" != -- ]; do
  mount -n --bind "$root$1" "$root$1"
  shift
done
shift
for node in null zero urandom; do
  mount -n --bind "/dev/$node" "$root/dev/$node"
done
mount -n --rbind /proc "$root/proc"
mount -n --bind "$root.cpuinfo" "$root/proc/cpuinfo"
mount -n -o remount,bind,ro "$root"

PATH=$their_path
exec /usr/bin/unshare --map-user=2000 --map-group=2000 --root="$root" --wd=/ -- "$@"
