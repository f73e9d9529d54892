#!/usr/bin/env bash
# Run a command while a one-node Slurm listens on the loopback address, and then remove that Slurm.
set -euo pipefail

# The executor drops SLURM_CONF inside jobs, so the files must be in Slurm's own folder.
folder=/etc/slurm
host=$(hostname -s)

refuse() { echo "$0: $1" >&2; exit 2; }

[ $# -gt 0 ] || refuse "give the command to run."
for file in "$folder"/{slurm,cgroup}.conf /etc/slurm-llnl/slurm.conf /run/slurm/conf/slurm.conf; do
    [ ! -e "$file" ] || refuse "$file exists. Use a machine without a Slurm configuration."
done
[ -z "${SLURM_CONF:-}${SLURM_CONF_SERVER:-}" ] || refuse "the environment names another Slurm."
[ "$(id -u)" = 0 ] || refuse "Slurm's daemons need root."
for program in slurmctld slurmd sbatch munged mungekey; do
    command -v $program >/dev/null || refuse "install slurmctld, slurmd, slurm-client and munge."
done
[ "$(getent ahostsv4 "$host" | awk 'NR == 1 {print $1}')" = 127.0.0.1 ] ||
    refuse "'$host' must resolve to 127.0.0.1, or Slurm would listen on the network."

state=$(mktemp -d)
daemons=()
clean_up() {
    set +e
    [ ${#daemons[@]} -lt 3 ] || timeout 10 scancel --partition=test
    kill "${daemons[@]}" 2>/dev/null
    wait
    rm -rf "$folder/slurm.conf" "$folder/cgroup.conf" "$state"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

chmod 755 "$state"
echo "CgroupPlugin=cgroup/v1" >"$folder/cgroup.conf"
cat >"$folder/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MinJobAge=600
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=$(free -m | awk '/^Mem/ {print $2}')
PartitionName=test Nodes=ALL Default=YES State=UP
CONF

mungekey --create --keyfile="$state/munge.key"
munged --foreground --socket="$state/munge.socket" --key-file="$state/munge.key" \
    --pid-file="$state/munged.pid" --seed-file="$state/munged.seed" 2>>"$state/log" &
daemons+=($!)
sleep 1
for daemon in slurmctld slurmd; do
    $daemon -D >>"$state/log" 2>&1 &
    daemons+=($!)
done
for _ in $(seq 30); do
    [ "$(sinfo --noheader --format=%t 2>/dev/null)" != idle ] || { "$@"; exit; }
    sleep 1
done
cat "$state/log" >&2
refuse "the node did not come up."
