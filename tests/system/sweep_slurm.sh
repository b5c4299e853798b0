# shellcheck shell=bash
# Sweeps on a real Slurm of one node, for `make check-slurm`. It needs root and Debian's slurm-wlm.
# Its daemons live in namespaces of their own, where loopback is the only network, and they end with this script.
if [ $$ -ne 1 ]; then
    exec unshare --net --uts --pid --mount-proc --fork --kill-child bash "$0"
fi
# shellcheck source=sweep_lib.sh
. "$(dirname "$0")/sweep_lib.sh"
build naps

# Slurm resolves names only where there is an IPv4 address besides 127.0.0.1.
ip link set lo up && ip address add 127.0.0.2/8 dev lo && hostname localhost && mkdir slurm || exit 1
export SLURM_CONF=$PWD/slurm/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$PWD/slurm/munge.socket
StateSaveLocation=$PWD/slurm/state
SlurmdSpoolDir=$PWD/slurm/spool
SlurmctldPidFile=$PWD/slurm/slurmctld.pid
SlurmdPidFile=$PWD/slurm/slurmd.pid
SlurmctldLogFile=$PWD/slurm/slurmctld.log
SlurmdLogFile=$PWD/slurm/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES
END
mungekey --create --keyfile slurm/munge.key &&
    munged --force --key-file "$PWD/slurm/munge.key" --socket "$PWD/slurm/munge.socket" --pid-file "$PWD/slurm/munged.pid" \
        --log-file "$PWD/slurm/munged.log" --seed-file "$PWD/slurm/munged.seed" 2>err &&
    slurmctld && slurmd
check "Slurm's node comes up" eventually prints '^idle$' sinfo --noheader --format=%T
[ -s out ] || exit 1

check "3 x 3 points give the numbers of nine single runs" nine_points_agree --slurm --dir 'nine 100%'
check "nine points run as nine tasks of one array" \
    same "$(scontrol --oneliner show jobs | grep -c 'ArrayJobId=1 .*JobState=COMPLETED')" 9

queue_is_empty() {
    run squeue --noheader && [ "$status" -eq 0 ] && [ ! -s out ]
}
sweep=(rmasim sweep --slurm --dir kept --vary 'us=1,2,3')
command=(-- run -np 1 "${exact[@]}" ./naps '{us}')
mkfifo deck-2
"${sweep[@]}" -j 1 "${command[@]}" >out 2>err &
eventually grep -qs '^2 ' started
kill $!
wait $!
check "an interrupt ends the sweep" same $? 143
check "an interrupted sweep cancels its array" eventually queue_is_empty
check "the processes of a cancelled array end" eventually naps_ended

rm deck-2 started
run "${sweep[@]}" --detach --sbatch=--hold "${command[@]}"
check "--detach submits what is left" grep -q 'Submitted 2 runs' err
check "a second sweep keeps out of the folder" fails 125 'still at work' "${sweep[@]}" "${command[@]}"
scontrol release "$(jq -r .slurm_job kept/sweep.json)"
eventually queue_is_empty
run rmasim sweep --gather kept --csv k.csv
check "--gather has all points" same "$status $(column simulated_seconds k.csv) $(wc -l <started)" "0 1e-06 2e-06 3e-06 2"
check "sbatch's refusal is passed on" \
    fails 125 'sbatch failed: .*partition' "${sweep[@]}" --reuse none --sbatch=--partition=absent "${command[@]}"
