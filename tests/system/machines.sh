#!/bin/bash
# The profiles of real machines give published costs: docs/accuracy.md credits them.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
build script
build lock_rate
build collective_times
build window_times

cat >torus.xml <<'XML'
<platform version="4.1">
  <cluster id="torus" prefix="node-" suffix="" radical="0-4095" speed="10Gf" bw="50Gbps" lat="0.1us"
           topology="TORUS" topo_parameters="16,16,16" sharing_policy="SPLITDUPLEX"/>
</platform>
XML

# fompi MICROSECONDS DESCRIPTION RANKS CALLS...
fompi() {
    check "foMPI: $2 takes $1 us" \
        measures "$1" 10 rmasim run -np "$3" --platform torus.xml --profile fompi --compute none --quiet \
        ./script "${@:4}"
}

# Rank 1 is the origin, as rank 0 has the leader's word.
fompi 5.4 'exclusive lock' 2 '' '[ exclusive 0 ] unlock 0'
fompi 4.0 'unlock of an exclusive lock' 2 '' 'exclusive 0 [ unlock 0 ]'
fompi 2.7 'shared lock' 2 '' '[ shared 0 ] unlock 0'
fompi 0.4 'unlock of a shared lock' 2 '' 'shared 0 [ unlock 0 ]'
fompi 2.7 'lock_all' 2 '' '[ lock-all ] unlock-all'
fompi 0.4 'unlock_all' 2 '' 'lock-all [ unlock-all ]'
fompi 5.4 "the leader's own exclusive lock" 2 '[ exclusive 1 ] unlock 1' ''
fompi 76 '1000 flushes' 2 '' 'shared 0 [ times 1000 flush 0 ] unlock 0'
fompi 17 '1000 syncs' 2 '' 'shared 0 [ times 1000 sync ] unlock 0'
# In a ring with two neighbours each.
fompi 0.7 post 16 '[ post both ] start both complete wait'
fompi 0.7 start 16 'post both [ start both ] complete wait'
fompi 0.7 complete 16 'post both start both [ complete ] wait'
fompi 1.8 wait 16 'post both start both complete [ wait ]'
for log2 in ${FENCE_LOG2:-1 4 8}; do
    fompi $((29 * log2)) "10 fences on 2^$log2 ranks" $((1 << log2)) 'fence [ times 10 fence ]'
done

# coolmuc2 NANOSECONDS PERCENT DESCRIPTION RANKS RANKS_ON_A_HOST ARGUMENT...
coolmuc2() {
    check "CoolMUC-2: a lock and its unlock take $1 ns for $3" \
        measures "$1" "$2" rmasim run -np "$4" --ppn "$5" --platform coolmuc2 --profile coolmuc2 \
        --set "net.latency-scale=${scale:-1}" --compute none --quiet ./lock_rate "${@:6}"
}
coolmuc2 1116 2 "the lock's home alone" 2 2 300 0
coolmuc2 2264 2 'a rank of its host alone' 2 2 600 1
coolmuc2 16108 2 'a rank of another host alone' 2 1 4000 1
scale=0.52 coolmuc2 10774 2 'a rank of another host alone, in a fast job' 2 1 4000 1
coolmuc2 1194 10 '28 contending ranks of one host' 28 28 1000
coolmuc2 5879 20 '15 contending ranks on each of two hosts' 30 15 3000

# Noctua 2 and GKE, at 8 bytes: a put and an accumulate under a lock, and a put with a flush.
machine() {
    check "$1: $3 takes $2 us" \
        measures "$2" 5 rmasim run -np 2 --platform "$1" --profile "$1" --compute none --quiet ./script "${@:4}" ''
}
machine noctua2 7.32 'a locked put' create 'sleep 50 shared 1 unlock 1 [ shared 1 put 1 8 unlock 1 ]'
machine noctua2 17.24 'a locked accumulate' create 'sleep 50 shared 1 unlock 1 [ shared 1 sum 1 8 unlock 1 ]'
machine gke 88.03 'a flushed put' 'shared 1 sleep 500 put 1 8 flush 1 [ put 1 8 flush 1 ] unlock 1'

# fitted MACHINE MICROSECONDS PERCENT RANKS RANKS_ON_A_HOST PROGRAM ARGUMENT...
fitted() {
    check "$1: ${*:7} on $4 ranks, $5 a host, takes $2 us" \
        measures "$2" "$3" rmasim run -np "$4" --ppn "$5" --platform "$1" --profile "$1" --compute none --quiet "${@:6}"
}
fitted archer2 4.94 15 128 128 ./collective_times allreduce 2 8
fitted archer2 49.54 15 128 128 ./collective_times allreduce 2 4096
fitted archer2 753.37 15 128 128 ./collective_times allreduce 2 131072
fitted csd3 0.97 5 2 1 ./collective_times sendrecv 10 8
fitted coolmuc2 28.0 10 28 28 ./window_times MPI_Win_create
fitted coolmuc2 219.8 10 28 28 ./window_times MPI_Win_allocate
