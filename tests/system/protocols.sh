#!/bin/bash
# Each protocol's time follows from its message diagram in docs/model.md. The runs start from the `ideal` profile on the
# built-in cluster: a message takes L = 1 us, and 125000 bytes take M = 10 us more.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
build script

# takes MICROSECONDS DESCRIPTION 'KEY=VALUE...' [CALLS...], with $ranks ranks and $ppn on a host.
takes() {
    local expected=$1 description=$2 settings=() setting
    for setting in $3; do settings+=(--set "$setting"); done
    shift 3
    check "$description" measures "$expected" 0.5 rmasim run -np "${ranks:-2}" --ppn "${ppn:-1}" --profile ideal \
        --compute none --quiet "${settings[@]}" ./script "$@"
}

# flushed CALLS: times them and a flush, inside an epoch at rank 1 that needs no lock.
flushed() {
    echo "nocheck shared 1 [ $1 flush 1 ] unlock 1"
}

software='rma.transfer=software'
packed="$software rma.completion=flush rma.fragment=8KiB"
small='[ shared 1 put 1 8 unlock 1 ]'
lone='[ exclusive 1 put 1 8 unlock 1 ]'
pingpong=('[ send 1 64 receive 1 64 ]' 'receive 0 64 send 0 64')

# Messages and the NIC.
takes 10.01 'a ping-pong pays the costs of sending and receiving: 2 (3 + L + 1)' \
    'message.send=3us message.receive=1us progress.mode=mpi' "${pingpong[@]}"
takes 2.01 'data within the inline limit has no delay: 2L' 'nic.inline-limit=64B nic.dma-latency=5us' "${pingpong[@]}"
takes 12.01 'data past the inline limit waits for the NIC to fetch it: 2 (5 + L)' \
    'nic.inline-limit=63B nic.dma-latency=5us nic.rdma-latency=9us' "${pingpong[@]}"
takes 16 'a put waits for the DMA and RDMA latencies, and its answer does not: 5 + 9 + 2L' \
    'nic.dma-latency=5us nic.rdma-latency=9us' "$(flushed 'put 1 8')" ''
takes 8 'a NIC delays both ways, and answers late: 2 (2 + L) + 2' 'nic.latency=2us nic.answer-latency=2us' \
    "$(flushed 'get 1 8')" ''
takes 6 'a NIC acknowledges a write later than it answers a get: 2L + 1 + 3' \
    'nic.answer-latency=1us nic.ack-latency=3us' "$(flushed 'put 1 8')" ''
takes 16 'a NIC stages the first 4000 bytes of a put: 4 + M + 2L' 'nic.staging-size=4000B nic.staging-bandwidth=1GBps' \
    "$(flushed 'put 1 125000')" ''
takes 102 'puts are capped at 2.5 GB/s: 2 x 50 + 2L' nic.write-bandwidth=2.5GBps "$(flushed 'times 2 put 1 125000')" ''
takes 22 'the write bandwidth does not cap gets: 2M + 2L' \
    nic.write-bandwidth=2.5GBps "$(flushed 'times 2 get 1 125000')" ''
takes 16 'atomics queue: 4 x 3 + 2L, and the last is answered 5 - 3 later' \
    'nic.atomic-rate=333.333kHz nic.answer-latency=5us' "$(flushed 'times 4 fop 1')" ''
takes 23 'a rendezvous waits for a clear-to-send of 125000 bytes: L + (M + L) + (M + L)' message.leave-size=125000B \
    'send 1 125000' '[ receive 0 125000 ]'

# Software at the target, and progress.
takes 14 'software serves one at a time: 2L + 4 x 3' "$software rma.serve=3us" "$(flushed 'times 4 put 1 8')" ''
takes 14 'a large operand waits for a clear-to-send: 3L + M + L' "$software" "$(flushed 'put 1 125000')" ''
takes 14 'a large result waits for a clear-to-send: 3L + M + L' "$software" "$(flushed 'get 1 125000')" ''
takes 4 'a large target datatype is sent ahead of its data: 4L' 'rma.transfer=contiguous datatype.layout-limit=8' \
    "$(flushed 'strided 1 9')" ''
takes 2 'a small target datatype is sent with its data: 2L' \
    'rma.transfer=contiguous datatype.layout-limit=8' "$(flushed 'strided 1 8')" ''
takes 101 'a target serves only inside MPI: 100 + L' "$software progress.mode=mpi" "$(flushed 'put 1 8')" 'sleep 100'
takes 2 'a put that the NIC serves needs no progress at the target: 2L' \
    progress.mode=mpi "$(flushed 'put 1 8')" 'sleep 100'
takes 12 'a thread polls every 10 us, at both ends: 2 (L + 5)' "$software progress.mode=thread progress.interval=10us" \
    "$(flushed 'put 1 8')" 'sleep 100'
takes 12 'a rank that waits inside MPI polls every 10 us: 2 (L + 5)' \
    "$software progress.mode=mpi progress.interval=10us" "$(flushed 'put 1 8') send 1 0" 'receive 0 0'

# Completion and fragments, with S = 5 us to send.
takes 22.005 'software acknowledges each of three puts: 3S + L + S + L' \
    "$software message.send=5us" "$(flushed 'times 3 put 1 8')" 'sleep 50'
takes 27 'a flush request completes three puts: 3S + S + L + S + L' "$software message.send=5us rma.completion=flush" \
    "$(flushed 'times 3 put 1 8')" 'sleep 50'
takes 12 'one fragment carries three puts and their flush: 2 (S + L)' \
    "$packed message.send=5us" "$(flushed 'times 3 put 1 8')" 'sleep 50'
takes 17.4 'a full fragment is sent at once: S + S + 0.4 + L + S + L' \
    "$packed message.send=5us" "$(flushed 'times 2 put 1 5000')" 'sleep 50'
takes 22 'a put that no fragment holds goes on its own, and so does its header: 3S + L + S + L' \
    "$packed message.send=5us" "$(flushed 'put 1 12500')" 'sleep 50'
takes 17 'the result of a get precedes the answer to the flush: S + L + 2S + L' \
    "$packed message.send=5us" "$(flushed 'get 1 8')" 'sleep 50'
takes 39 'the rendezvous of a large put follows its fragment: 2S + L + (S + L) + (S + M + L) + (S + L)' \
    "$packed message.send=5us" "$(flushed 'put 1 125000')" 'sleep 50'
takes 39.625 'the clear-to-send for a result follows the operand: 3L + M, 15625 elements, M + L' \
    "$packed datatype.reduce=1ns" "$(flushed 'fetch 1 125000')" ''
takes 5 'flush_local sends the fragment: S' "$packed message.send=5us" \
    'nocheck shared 1 [ put 1 8 flush-local 1 ] unlock 1' 'sleep 50'
takes 10 'flush_local waits for the buffer: M' '' 'nocheck shared 1 [ put 1 125000 flush-local 1 ] unlock 1' ''
takes 12 'flush_local waits for the target under flush.local=remote: M + 2L' \
    flush.local=remote 'nocheck shared 1 [ put 1 125000 flush-local 1 ] unlock 1' ''
takes 12 'the request of a put waits for the target under flush.local=remote: M + 2L' \
    flush.local=remote 'nocheck shared 1 [ rput 1 125000 ] unlock 1' ''
two_targets='nocheck lock-all [ put 1 8 get 2 125000 flush 1 ] unlock-all'
ranks=3 takes 2 'a flush waits for its target: 2L' '' "$two_targets" ''
ranks=3 takes 12 'a flush waits for all targets under flush.scope=window: M + 2L' flush.scope=window "$two_targets" ''

# Locks.
takes 6 'a put under a queue lock takes 3 round trips' '' "$small" ''
takes 10 'a queue lock pays its costs: 1 + (2L + 1), then 2 + 1 while the put is under way, then 2L + 1' \
    'lock.cost=1us lock.unlock-cost=2us lock.serve=1us lock.exclusive-unlock-cost=1us' "$lone" 'sleep 50'
takes 2 'NOCHECK takes no lock: 2L' '' '[ nocheck shared 1 put 1 8 unlock 1 ]' ''
takes 4 'a put under a lazy lock, with the unlock in its fragment, takes 2 round trips' \
    "$packed lock.protocol=lazy" "$small" ''
takes 12 'the grant of a lazy lock comes during 10 us of work, then 2L' "$packed lock.protocol=lazy" \
    '[ shared 1 put 1 8 sleep 10 unlock 1 ]' ''
takes 2 'a put under a piggyback lock takes 1 round trip' \
    "$software rma.completion=flush lock.protocol=piggyback" "$small" ''
takes 4 'a put under an atomic lock takes 2 round trips, and nobody waits for the release' \
    lock.protocol=atomic "$small" ''
ranks=4 takes 14 'three writers take turns at a queue lock: L + 3 (L + 2L + L) + L' '' "$lone" '' "$lone"
holder='exclusive 1 sleep 20 unlock 1'
# The holder has the lock at 2, and its release lands at 23. Attempts land at 5 + L + k (2L + 8): at 6, 16 and 26.
ranks=3 takes 22 'an atomic lock is retried: 26 + L - 5' 'lock.protocol=atomic lock.backoff=8us' "$holder" '' \
    'sleep 5 [ exclusive 1 ] unlock 1'
leader='lock.protocol=atomic lock.all=leader'
ranks=3 takes 4 "a writer claims the leader's word first: 2 round trips" "$leader" '' '' '[ exclusive 1 ] unlock 1'
all='[ lock-all ] unlock-all'
ranks=8 takes 2 'lock_all fans out: 2L' '' "$all" 'sleep 50'
ranks=8 takes 14.2 'a sequential lock_all goes rank by rank: 7 x 2L, and 2 x 0.1 to itself' \
    'lock.protocol=atomic lock.all=sequential' "$all" 'sleep 50'
ranks=8 takes 2 "lock_all with a leader takes only the leader's word: 2L" "$leader" 'sleep 50' "$all" 'sleep 50'
ranks=8 takes 6.2 'an on-demand lock_all locks its own rank, 2 x 0.1, and a target at its first put: 3 round trips' \
    lock.all=on-demand '[ lock-all put 1 8 unlock-all ]' 'sleep 50'

# Accumulates. Rank 1 is outside MPI for 100 us, so software takes 100 + L, and the NIC 2L.
nic='progress.mode=mpi accumulate.nic-types=words accumulate.nic-operations=sum accumulate.nic-limit=16B'
takes 2 'the NIC sums words' "$nic" "$(flushed 'sum 1 16')" 'sleep 100'
takes 101 'a sum past the size limit of the NIC goes to software' "$nic" "$(flushed 'sum 1 24')" 'sleep 100'
takes 101 'a sum of doubles goes to software where the NIC has only words' "$nic" "$(flushed 'real 1 8')" 'sleep 100'
takes 101 'an xor goes to software where the NIC only sums' "$nic" "$(flushed 'xor 1 8')" 'sleep 100'
takes 2 'a NIC with bitwise operations takes an xor' \
    "$nic accumulate.nic-operations=bitwise" "$(flushed 'xor 1 8')" 'sleep 100'
takes 101 'an accumulate goes to software without the hint that the NIC needs' \
    "$nic accumulate.nic-needs=hint" "$(flushed 'sum 1 8')" 'sleep 100'
takes 2 'acc_single_intrinsic gives an accumulate to a NIC that needs the hint' \
    "$nic accumulate.nic-needs=hint" acc_single_intrinsic=true "$(flushed 'sum 1 8')" 'sleep 100'
takes 101 'under lone-ranks, a NIC that lacks some operations takes no accumulate' \
    "$nic accumulate.nic-needs=lone-ranks" "$(flushed 'sum 1 8')" 'sleep 100'
takes 2 'under lone-ranks, same_op gives an accumulate to a NIC that lacks some operations' \
    "$nic accumulate.nic-needs=lone-ranks" accumulate_ops=same_op "$(flushed 'sum 1 8')" 'sleep 100'
takes 4 'an accumulate does not overtake one on another path: 2 x 2L' "$nic" "$(flushed 'max 1 8 sum 1 8')" ''
origin='accumulate.nic-needs=hint accumulate.fallback=origin'
takes 8 'an accumulate by the origin locks, gets, puts and releases: 4 round trips' "$origin" "$(flushed 'sum 1 8')" ''
takes 4 'an exclusive lock saves an accumulate by the origin 2 of its 4 round trips' \
    "$origin" 'exclusive 1 [ sum 1 8 ] unlock 1' ''
takes 8 'an exclusive lock saves no round trip under accumulate.lock=always' \
    "$origin accumulate.lock=always" 'exclusive 1 [ sum 1 8 ] unlock 1' ''
takes 4 'a fetch-and-op by the origin goes with the release: 2 round trips' "$origin" "$(flushed 'fop 1')" ''
takes 4 'a replace by the origin goes with the release: 2 round trips' "$origin" "$(flushed 'replace 1 8')" ''
takes 38 'a get_accumulate reads twice and writes once: 8L + 3M' "$origin" "$(flushed 'fetch 1 125000')" ''
takes 43.625 '10000 elements are cached and 5625 are not: 8L + 2M + 10000 x 1 ns + 5625 x 1 ns' \
    "$origin datatype.reduce=1ns datatype.cached-size=80000B datatype.cached-reduce=1ns" "$(flushed 'sum 1 125000')" ''
takes 33.625 'the cached elements of an accumulate cost nothing by default: 8L + 2M + 5625 x 1 ns' \
    "$origin datatype.reduce=1ns datatype.cached-size=80000B" "$(flushed 'sum 1 125000')" ''

# Windows, and ranks of one host, between which a message takes 0.1 us.
takes 5 'a put to a created window pays window.create-cost: 3 + 2L' \
    window.create-cost=3us create "$(flushed 'put 1 8')" ''
takes 14 'a put to a dynamic window first reads the table of regions: (2L + M) + 2L' \
    'window.dynamic=lookup window.dynamic-table=125000B' dynamic "$(flushed 'put 1 8')" ''
takes 101 'a put to a dynamic window may be left to software: 100 + L' \
    'window.dynamic=software progress.mode=mpi' dynamic "$(flushed 'put 1 8')" 'sleep 100'
ppn=2 takes 15.5 'a put inside a host is a direct store: 3 + 125000 bytes at 10 GB/s' \
    'shm.direct=allocated shm.direct-cost=3us' "$(flushed 'put 1 125000')" ''
ppn=2 takes 12.7 'a put to a created window is a message under shm.direct=allocated: 12.5 + 2 x 0.1' \
    'shm.direct=allocated shm.direct-cost=3us' create "$(flushed 'put 1 125000')" ''
takes 15.5 'a put to its own rank is a direct store under shm.direct=self: 3 + 12.5' \
    'shm.direct=self shm.direct-cost=3us' 'nocheck shared 0 [ put 0 125000 ] unlock 0' ''
takes 12.5 'a put to its own rank has no latency under shm.self=copy: 12.5' \
    shm.self=copy 'nocheck shared 0 [ put 0 125000 unlock 0 ]' ''
ppn=2 takes 3.2 "an atomic goes through the host's NIC: 3 + 2 x 0.1" 'shm.direct=all shm.atomic-latency=3us' \
    "$(flushed 'fop 1')" ''

# Fences on 8 ranks, where a barrier and a reduce-scatter take 3L each.
counted="$packed fence.protocol=reduce-scatter"
ranks=8 takes 5 'a fence drains its put, and then has a barrier: 2L + 3L' '' 'fence [ put next 8 fence ]'
ranks=8 takes 6 'a counting fence has a reduce-scatter and a barrier: 3L + 3L' "$counted" 'fence [ put next 8 fence ]'
ranks=8 takes 3 'NOPRECEDE leaves a counting fence only its barrier: 3L' \
    "$counted" '[ noprecede fence ] nosucceed fence'
ranks=8 takes 3 'NOSUCCEED may drop the barrier of a counting fence: 3L' \
    "$counted fence.nosucceed=skip" 'fence [ put next 8 nosucceed fence ]'

# Post, start, complete and wait, timed at the target.
access='start 1 put 1 8 complete'
takes 4 'post and complete as messages: post L, put 2L, complete L' '' "$access" '[ post 0 wait ]'
takes 3 'NOCHECK drops the post: 3L' '' "nocheck $access" '[ nocheck post 0 wait ]'
takes 2 'the complete rides with the put: 2L' "$packed" "$access" '[ post 0 wait ]'
takes 4 'post and complete as remote adds need no progress: 4L' \
    'pscw.protocol=atomic progress.mode=mpi' "$access" '[ post 0 wait ]'
takes 6 'post and complete through slots: the post lands after 3L, then 3L' \
    pscw.protocol=slots "$access" '[ post 0 wait ]'
late=('[ start 1 put 1 8 sleep 30 complete ]' 'sleep 20 post 0 wait')
takes 51 'MPI_Win_start waits for a late post: 20 + L + 30' '' "${late[@]}"
takes 30 'a deferred MPI_Win_start lets the put go during 30 us of work' pscw.start=defers "${late[@]}"
check 'a deferred start that is never answered is explained' fails 124 'for rank 1 to post' \
    rmasim run -np 2 --profile tcp ./script "$access" 'receive 0 0'

# Collectives on 8 ranks. With S = 5 us to send, the root of a linear one sends 7 times.
ranks=8 takes 3 'a dissemination barrier: 3L' '' '[ barrier ]'
ranks=7 takes 4 'a doubling barrier on 7 ranks: in, 2 rounds, out' collective.barrier=doubling '[ barrier ]'
ranks=8 takes 6 'a tree barrier: 3L up and 3L down' collective.barrier=tree '[ barrier ]'
ranks=8 takes 42 'a linear barrier: S + L + 7S + L' 'collective.barrier=linear message.send=5us' '[ barrier ]'
eager=message.eager-limit=1MB
ranks=8 takes 33 'a binomial broadcast: 3 (M + L)' "$eager collective.bcast=binomial" '[ bcast 125000 ] sleep 99'
ranks=8 takes 71 'a linear broadcast: 7M + L' "$eager collective.bcast=linear" '[ bcast 125000 ] sleep 99'
ranks=8 takes 23.5 'a broadcast by scatter and allgather: 2 (7/8 M + 3L)' "$eager" '[ bcast 125000 ] sleep 99'
ranks=8 takes 33 'allreduce by doubling: 3 (M + L)' "$eager collective.allreduce=doubling" '[ allreduce 125000 ]'
ranks=8 takes 23.5 "Rabenseifner's allreduce: 2 (7/8 M + 3L)" "$eager" '[ allreduce 125000 ]'
ranks=8 takes 31.5 'a ring allreduce: 14 (M/8 + L)' "$eager collective.allreduce=ring" '[ allreduce 125000 ]'
ranks=8 takes 66 'an allreduce by reduce and broadcast: 6 (M + L)' \
    "$eager collective.allreduce=reduce-bcast" '[ allreduce 125000 ]'
