#!/bin/bash
# Times of messages and collectives, from arithmetic. On the star one way takes L = 1 us, and 125,000 bytes take
# T = 10 us. All times are in us.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build message_times

# takes TIME RANKS 'NAME BYTES' [KEY=VALUE...]
takes() {
    local expected=$1 ranks=$2 arguments settings=() setting model
    read -ra arguments <<<"$3"
    shift 3
    for setting; do
        settings+=(--set "$setting")
    done
    for model in packet flow; do
        check "${arguments[*]} on $ranks ranks${*:+ with $*} takes $expected, $model" measures "$expected" 2 \
            rmasim run -np "$ranks" --platform "$STAR" --ppn 1 --profile ideal --compute none \
            --set "net.model=$model" "${settings[@]}" ./message_times "${arguments[@]}"
    done
}

eager=message.eager-limit=125000

takes 1 2 'send 8' # L
takes 11 2 'send 125000' $eager # T + L
takes 13 2 'send 125000' # an envelope, the receiver's leave, and the data: T + 3L
takes 10 2 'late-send-sender 125000' $eager # done when the data has left: T
takes 111 2 'late-send-sender 125000' # the receiver comes at 100: 100 + L + T
takes 112 2 'late-send-receiver 125000' # 100 + 2L + T
takes 1 2 'ssend-receiver 8' # the data goes at once: L
takes 2 2 'ssend-sender 8' # and is acknowledged: 2L
takes 101 2 'late-ssend-sender 8' # but only when it is received: 100 + L
takes 0 2 'late-bsend-sender 125000' # returns at once
takes 111 2 'late-bsend-detach-sender 125000' # but the buffer is in use until 100 + L + T
takes 6 2 'send 8' message.send=2us message.receive=3us # 2 + L + 3
takes 61 2 'send 125000' $eager message.copy-bandwidth=5GBps # a copy of 25 at each end: 50 + T + L

# 125,000 bytes are 15,625 blocks. Packing or unpacking them takes 25 + 31.25 = K.
packing=("$eager" datatype.pack-bandwidth=5GBps datatype.block=2ns)
takes 11 2 'send 125000' "${packing[@]}" # contiguous data needs none: T + L
takes 123.5 2 'send 125000 scattered' "${packing[@]}" # K + T + L + K
takes 123.5 2 'bcast 125000 scattered' "${packing[@]}" # likewise
takes 123.5 2 'gatherv 125000 scattered' "${packing[@]}" # likewise
takes 179.75 2 'allgather 125000 scattered' "${packing[@]}" # one piece is packed, and two unpacked: 3K + T + L
takes 236 2 'alltoall 125000 scattered' "${packing[@]}" # 4K + T + L

takes 4 16 'barrier 0' # log2(16) rounds of L
takes 4 9 'barrier 0' # rounded up
takes 4 16 'barrier 0' collective.barrier=doubling
takes 8 16 'barrier 0' collective.barrier=tree # up and down
takes 2 16 'barrier 0' collective.barrier=linear # to rank 0 and back
takes 12 16 'barrier 0' collective.round=2us # 4 (2 + L)

# On 8 ranks, halving or doubling moves 7/8 of the data in 3 rounds: H = 7T/8 + 3L = 11.75.
takes 3 8 'bcast 8' # 3L
takes 33 8 'bcast 125000' $eager collective.bcast=binomial # 3 (T + L)
takes 71 8 'bcast 125000' $eager collective.bcast=linear # 7T + L
takes 23.5 8 'bcast 125000' $eager # a scatter and an allgather: 2H
takes 33 8 'reduce 125000' $eager collective.reduce-large=1MiB # 3 (T + L)
takes 23.5 8 'reduce 125000' $eager # a reduce-scatter and a gather: 2H
takes 3 8 'allreduce 8' # 3L
takes 33 8 'allreduce 125000' $eager collective.allreduce=doubling # 3 (T + L)
takes 23.5 8 'allreduce 125000' $eager # a reduce-scatter and an allgather: 2H
takes 31.5 8 'allreduce 125000' $eager collective.allreduce=ring # 14 (T/8 + L)
takes 66 8 'allreduce 125000' $eager collective.allreduce=reduce-bcast # 6 (T + L)
takes 79.9 8 'allreduce 125000' $eager collective.allreduce=doubling datatype.reduce=1ns # 3 (T + L + 15.625)
takes 33 8 'allreduce-user 125000' $eager # never split: 3 (T + L)
takes 3 8 'scan 8' # 3L
takes 73 8 'gather 125000' message.eager-limit=1MiB # T + 2T + 4T + 3L
takes 73 8 'scatter 125000' message.eager-limit=1MiB # 4T + 2T + T + 3L
takes 17 8 'allgather 25000' $eager # (1 + 2 + 4) T/5 + 3L
takes 77 8 'allgather 125000' $eager # a ring: 7 (T + L)
takes 77 8 'allgatherv 125000' $eager # likewise
takes 17 8 'reduce-scatter 25000' $eager # (4 + 2 + 1) T/5 + 3L
takes 77 8 'reduce-scatter 125000' $eager # 7 (T + L)
takes 3.01 8 'alltoall 8' # Bruck's: 3 rounds of L and 32 bytes
takes 15 8 'alltoall 25000' $eager # all at once: 7T/5 + L
takes 77 8 'alltoall 125000' $eager # pair by pair: 7 (T + L)
takes 71 8 'gatherv 125000' $eager # direct messages through one link: 7T + L
takes 71 8 'alltoallv 125000' $eager # likewise
takes 21 8 'neighbors 125000' $eager # 2T + L

# The ranks compute for 100 between MPI_Iallreduce and MPI_Wait.
takes 100 8 'overlap 125000' $eager collective.allreduce=doubling # the NIC runs all rounds meanwhile
takes 122 8 'overlap 125000' $eager collective.allreduce=doubling progress.mode=mpi # two are left: 100 + 2 (T + L)
