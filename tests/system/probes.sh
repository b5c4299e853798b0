#!/bin/bash
# Times that follow from arithmetic, under both network models. On the star one way takes L = 1 us, and 1 MiB takes
# M = 83.886 us. All times are in us.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build probes
build network_probes
build transpose

# takes TIME RANKS NAME [OPTION...]
takes() {
    local expected=$1 ranks=$2 name=$3 model
    shift 3
    for model in packet flow; do
        check "$name on $ranks ranks${*:+ with $*} takes $expected, $model" measures "$expected" 2 \
            rmasim run -np "$ranks" --platform "$STAR" --profile ideal --compute none --set "net.model=$model" "$@" \
            "./$program" "$name"
    done
}

program=probes
takes 2 2 put                              # data, acknowledgement: 2L
takes 85.9 2 get-large                     # request, data: 2L + M
takes 2 2 fetch-add                        # one round trip
takes 2.04 2 pipeline                      # 64 accumulates overlap: 2L + 512 bytes
takes 673 9 incast-large                   # 8 MiB through one link: 8M + 2L
takes 673 9 incast-small                   # the same bytes in 1 KiB puts
takes 673 9 incast-mixed                   # half of each kind
takes 102 2 busy-target                    # the NIC serves it: 100 + 2L
takes 1001 2 busy-target --profile mpich   # until the target calls MPI, then L
takes 6 2 lock                             # lock, put and unlock, a round trip each
takes 2 2 lock-nocheck                     # the put's round trip alone
takes 834 9 writers                        # 8 x (grant L, put 2L, 100, release L) + 2L
takes 106 9 readers                        # all hold it at once
takes 910 3 writer-waits                   # asks at 100, the reader's release lands at 1005, then 5L
takes 6 64 fence                           # log2(64) rounds of L
takes 7 65 fence                           # one more rank takes one more round
takes 503 2 late-post                      # 500, post L, put 2L
takes 20 2 put --set net.latency-scale=10  # 2 x 10L
takes 337.5 2 get-large --set net.bandwidth-scale=0.25 # 2L + 4M

program=network_probes
takes 85.9 2 put         # M + 2L
takes 83.9 2 flush-local # the buffer is free when its last byte has left: M
takes 83.9 2 request     # likewise
takes 337.5 5 outcast    # 4 MiB through the origin's link: 4M + 2L
takes 337.5 5 gather     # and into it
takes 85.9 8 shift       # links are full duplex, and the switch does not block: M + 2L
takes 337.5 8 shift --ppn 4 # four ranks share a NIC: 4M + 2L
takes 21.2 2 put --ppn 2    # the loopback link: 1 MiB at 50 GB/s, and 2 x 0.1
takes 100 2 overlap      # the put goes on while the origin computes
takes 1 2 nobody         # MPI_PROC_NULL costs nothing
takes 20 2 swaps         # a fetch is locally complete only with its answer: 10 x 2L
takes 2 3 flush-one   # a flush does not wait for another target: 2L
takes 1001 2 rate --set nic.message-rate=1MHz         # 999 gaps + 2L
takes 2001 4 rate --set nic.message-rate=1MHz --ppn 2 # two ranks share that rate
takes 402 5 atomics --set nic.atomic-rate=10MHz       # 4,000 through one unit: 400 + 2L
takes 85.1 2 put --platform "$FAT_TREE"    # in one leaf: M + 2 x 2 x 0.3
takes 86.3 33 put --platform "$FAT_TREE"   # over a spine: M + 2 x 4 x 0.3
takes 170.2 64 shift --platform "$FAT_TREE" # 32 hosts on 16 links up: 2M + 2 x 4 x 0.3

run rmasim run -np 64 --platform "$FAT_TREE" --compute none --set net.model=flow ./transpose 2
check "the two models agree on a congested fat tree" measures "$(awk '{ print $NF }' out)" 5 \
    rmasim run -np 64 --platform "$FAT_TREE" --compute none ./transpose 2
