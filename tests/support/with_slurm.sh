#!/bin/sh
# Runs a command beside a Slurm of one node, which lives in ./slurm. Start it in a network namespace.
set -eu

ip link set lo up
# Slurm's lookups find nothing on a machine that has only a loopback address.
ip address add 192.0.2.1/32 dev lo

here=$PWD/slurm
mkdir "$here"
head -c 128 /dev/urandom > "$here/munge.key"
chmod 600 "$here/munge.key"
export SLURM_CONF="$here/slurm.conf"
cat > "$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$here/munge.socket
StateSaveLocation=$here/state
SlurmdSpoolDir=$here/spool
SlurmctldPidFile=$here/slurmctld.pid
SlurmdPidFile=$here/slurmd.pid
ProctrackType=proctrack/linuxproc
JobCompType=jobcomp/filetxt
JobCompLoc=$here/jobs.log
SlurmdParameters=config_overrides
NodeName=node NodeAddr=127.0.0.1 NodeHostname=$(hostname -s) CPUs=1
PartitionName=all Nodes=node Default=YES
END

started=""
trap 'kill $started; wait' EXIT
start() {
  "$@" >> "$here/daemons.log" 2>&1 &
  started="$started $!"
}
wait_until() {
  for _ in $(seq 300); do
    ! "$@" || return 0
    sleep 0.1
  done
  cat "$here/daemons.log" >&2
  return 1
}
node_is_idle() { [ "$(sinfo --noheader --format=%t)" = idle ]; }

start /usr/sbin/munged --foreground --force --socket="$here/munge.socket" --key-file="$here/munge.key" \
  --pid-file="$here/munge.pid" --seed-file="$here/munge.seed"
wait_until test -S "$here/munge.socket"
start /usr/sbin/slurmctld -D
start /usr/sbin/slurmd -D -N node
wait_until node_is_idle
"$@"
wait_until node_is_idle
