#!/bin/bash
# The effect of each profile key and choice that no other script times, and a check that none is left out. The traces
# replay under the `ideal` profile on the built-in cluster: a message takes L = 1 us, and 125000 bytes take M = 10 us
# more. Inside a host it takes l = 0.1 us, at 10 GB/s. Creating a window on two ranks takes a barrier of W = L or l.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

# takes MICROSECONDS 'KEY=VALUE...' DESCRIPTION LINE..., with $ranks ranks and $ppn on a host, within $percent.
takes() {
    local settings=() setting
    for setting in $2; do settings+=(--set "$setting"); done
    trace "${ranks:-2}" "${@:4}"
    check "${2%% *}: $3" \
        near "$(seconds replay --profile ideal --ppn "${ppn:-1}" "${settings[@]}" t)" "${1}e-6" "${percent:-0.1}"
}

window='* win_allocate 1MiB'
epoch=("$window" '0 win_lock 1 nocheck')
dynamic=('* win_create_dynamic' '1 win_attach 4096 64' '0 win_lock 1 nocheck' '0 put 1 4096 8' '0 win_unlock 1')
unlock='0 win_unlock 1'
empty=('0 send 1 0 0' '1 recv 0 0 0')
small=('0 send 1 0 10000' '1 recv 0 0 10000')
large=('0 send 1 0 125000' '1 recv 0 0 125000')
eager=message.eager-limit=1MB
software=rma.transfer=software

# The network.
takes 6 "net.rails=2 $eager" 'a message is striped over both: M/2 + L' "${large[@]}"
behind=('0 isend 1 0 125000 req=0' '0 send 2 0 0' '0 wait req=0' '1 recv 0 0 125000' '2 recv 0 0 0' '2 sleep 20us')
whole="net.packet-size=125000B net.window=125000B $eager"
ranks=3 takes 31 "$whole" 'a message to another peer waits for a whole packet: M + L + 20' "${behind[@]}"
ranks=3 takes 31 "net.model=packet $whole" 'a small message waits for a packet: M + L + 20' "${behind[@]}"
ranks=3 takes 21 "net.model=flow $whole" 'a small message waits for nothing: L + 20' "${behind[@]}"
# Two senders keep their windows full, so a third message arrives after the bytes of both. A packet takes 0.4 us.
crowd=('0 irecv 1 0 250000 req=1' '0 irecv 2 0 250000 req=2' '1 send 0 0 250000' '2 send 0 0 250000'
    '3 sleep 20us' '3 send 0 0 0' '0 recv 3 0 0' '0 sleep 20us' '0 waitall req=1,2')
ranks=4 percent=1 takes 44 "net.window=25000B net.packet-size=5000B $eager" \
    'a message queues behind two windows: 20 + 2 M/5 + 20' "${crowd[@]}"
ranks=4 percent=1 takes 56 "net.window=100000B net.packet-size=5000B $eager" \
    'a message queues behind two windows: 20 + 2 x 4M/5 + 20' "${crowd[@]}"
takes 11 nic.header=125000B 'an empty message between hosts carries it: M + L' "${empty[@]}"
ppn=2 takes 0.1 nic.header=125000B 'a message inside a host has none: l' "${empty[@]}"
# Rank 1 asks while its NIC answers rank 0. A packet takes P = 0.33 us.
crossed=("$window" '* win_lock_all nocheck' '0 get 1 0 1MiB' '1 sleep 5us' '1 get 0 0 1MiB' '* win_unlock_all')
percent=1 takes 91.9 nic.streams=separate 'crossed gets of 1 MiB overlap: W + 5 + 2L + 83.9' "${crossed[@]}"
takes 171.8 nic.streams=one 'a request waits behind a reply of 1 MiB: W + 3L + 2 x 83.9' "${crossed[@]}"
takes 8 nic.read-latency=5us 'a get pays it: W + 5 + 2L' "${epoch[@]}" '0 get 1 0 8' "$unlock"
takes 3 nic.read-latency=5us 'a put does not pay it: W + 2L' "${epoch[@]}" '0 put 1 0 8' "$unlock"
gets=('0 get 1 0 125000' '0 get 2 0 125000')
ranks=4 takes 104 nic.read-bandwidth=2.5GBps "it caps a rank's gets from all targets: 2L + 2 x 50 + 2L" "$window" \
    '0 win_lock_all nocheck' "${gets[@]}" '0 win_unlock_all'
ranks=4 takes 54 nic.read-bandwidth=2.5GBps "it does not cap a target's answers: 2L + 50 + 2L" "$window" \
    '* win_lock_all nocheck' '0 get 1 0 125000' '2 get 1 0 125000' '* win_unlock_all'
takes 13 nic.read-bandwidth=2.5GBps 'it does not cap a put: W + M + 2L' "${epoch[@]}" '0 put 1 0 125000' "$unlock"
ranks=1 takes 30 cpu.local-speed=30Gf 'work that was timed on such a core takes 3 times as long at 10 Gf' \
    '0 compute 10us'

crowded=('0 send 2 0 8' '0 send 2 0 8' '1 send 3 0 8' '1 send 3 0 8' '2 recv 0 0 8' '2 recv 0 0 8' '3 recv 1 0 8' '3 recv 1 0 8')
ranks=4 ppn=2 takes 16 'nic.miss-time=10us nic.cached-ranks=1' 'half of the ranks miss: 3 x 5 + L' "${crowded[@]}"
ranks=4 ppn=2 percent=1 takes 1 'nic.cached-ranks=2 nic.miss-time=10us' 'no rank misses: L' "${crowded[@]}"
ranks=4 ppn=2 percent=1 takes 1 'nic.inline-limit=8 nic.miss-time=10us' 'the NIC fetches nothing: L' "${crowded[@]}"
backlog=('0 send 1 0 0' '0 send 1 0 0' '0 recv 1 0 0' '0 sleep 100us' '1 sleep 5us' '1 recv 0 0 0' '1 send 0 0 0'
    '1 recv 0 0 0')
takes 136 'progress.batch=0 progress.mode=mpi message.receive=10us' \
    'a receive serves both messages that wait: 5 + 2 x 10 + L + 10 + 100' "${backlog[@]}"
takes 126 'progress.batch=1 progress.mode=mpi message.receive=10us' \
    'a receive returns after its own: 5 + 10 + L + 10 + 100' "${backlog[@]}"

# Inside a host.
ppn=2 takes 3 shm.latency=3us 'an empty message inside a host takes that time' "${empty[@]}"
ppn=2 takes 10.1 shm.bandwidth=1GBps '10000 bytes inside a host take 10 + l' "${small[@]}"
twice=('0 send 1 0 0' '0 send 1 0 0' '1 recv 0 0 0' '1 recv 0 0 0')
takes 11 'message.send-tail=10us' 'it does not delay its own message: L + 10' \
    '0 send 1 0 0' '0 recv 1 0 0' '1 recv 0 0 0' '1 send 0 0 0'
takes 20 'message.send-tail=10us' 'each message has one: 2 x 10' "${twice[@]}"
takes 11 'message.read=10us' 'one read takes both messages that wait: 1 + 10' '1 sleep 1us' "${twice[@]}"
takes 25 'message.read=10us message.send=4us' 'a message that comes during a read needs its own: 4 + L + 2 x 10' \
    "${twice[@]}"
streamed='message.stream-bandwidth=1.25GBps message.rendezvous=software'
takes 103 "$streamed" 'the two copies and the transfer overlap: 2L + 100 + L' "${large[@]}"
takes 202 "$streamed" 'in both directions each CPU copies twice: 2L + 2 x 100' \
    '0 irecv 1 0 125000 req=0' '1 irecv 0 0 125000 req=0' '0 send 1 0 125000' '1 send 0 0 125000' '* wait req=0'
ppn=2 takes 21.1 'shm.eager-bandwidth=1GBps message.copy-bandwidth=1MBps' \
    'each end copies 10000 bytes at it, in place of message.copy-bandwidth: 10 + 1 + l + 10' "${small[@]}"
ppn=2 takes 2.1 'shm.send=2us message.send=9us' 'the sender pays it in place of message.send: 2 + l' "${empty[@]}"
ppn=2 takes 3.1 'shm.receive=3us message.receive=9us' 'the receiver pays it in place of message.receive: l + 3' \
    "${empty[@]}"
ppn=2 takes 10.1 'shm.send-tail=10us' 'it does not delay its own message: l + 10' \
    '0 send 1 0 0' '0 recv 1 0 0' '1 recv 0 0 0' '1 send 0 0 0'
ppn=2 takes 2.1 'shm.match=2us' 'the receiver of a two-sided message pays it: l + 2' "${empty[@]}"
takes 1 'shm.send=2us shm.send-tail=6us shm.receive=3us shm.match=4us shm.latency=5us' \
    'a message between hosts pays no cost of a host: L' "${empty[@]}"
ranks=1 takes 1.1 shm.self=loopback 'a message of 10000 bytes to its own rank takes 1 + l' '0 send 0 0 10000' \
    '0 recv 0 0 10000'
copied=("${epoch[@]}" '0 put 1 0 10000' "$unlock")
ppn=2 takes 10.1 'shm.copy-bandwidth=1GBps shm.direct=allocated' 'a direct put of 10000 bytes takes W + 10' \
    "${copied[@]}"
ppn=2 takes 1.3 'shm.direct=none shm.copy-bandwidth=1GBps' 'a put of 10000 bytes is a message: W + 1 + 2l' \
    "${copied[@]}"

# Messages and progress. A rank that is to be timed sleeps for 200 us afterwards, so that it is the last to end.
takes 18 message.rendezvous-cost=5us 'a rendezvous takes 5 + M + 3L' "${large[@]}"
takes 1 message.rendezvous-cost=5us 'an eager message does not pay it: L' "${empty[@]}"
absent=('0 isend 1 0 125000 req=0' '0 sleep 100us' '0 wait req=0' '1 recv 0 0 125000' '1 sleep 200us')
takes 213 'message.rendezvous=nic progress.mode=mpi' 'the data leaves a sender outside MPI: M + 3L + 200' "${absent[@]}"
takes 311 'message.rendezvous=software progress.mode=mpi' 'the data waits for the sender: 100 + M + L + 200' \
    "${absent[@]}"

# to_absent_target MICROSECONDS SETTINGS DESCRIPTION OPERATION: rank 1 is outside MPI for 100 us, but reads the clock
# after 10. So the operation ends at W + 2L if the NIC serves it, at W + 10 + L if the clock does, or at W + 100 + L.
to_absent_target() {
    takes $(($1 + 200)) "$2" "$3" "${epoch[@]}" "0 $4" "$unlock" '0 sleep 200us' '1 sleep 10us' '1 clock' '1 sleep 90us'
}
put='put 1 0 8'
polled='progress.mode=mpi progress.wtime=ignores'
to_absent_target 3 "progress.mode=nic $software" 'software needs no call at the target' "$put"
to_absent_target 12 "progress.wtime=serves progress.mode=mpi $software" 'MPI_Wtime serves a waiting put' "$put"
to_absent_target 102 "progress.wtime=ignores progress.mode=mpi $software" 'MPI_Wtime leaves a put waiting' "$put"
to_syncing_target() {
    takes $(($1 + 200)) "progress.mode=mpi $software $2" "$3" "${epoch[@]}" "0 $put" "$unlock" '0 sleep 200us' \
        '1 sleep 10us' '1 poll 0 call=MPI_Win_sync' '1 sleep 90us'
}
to_syncing_target 12 progress.sync=serves 'MPI_Win_sync serves a waiting put'
to_syncing_target 102 progress.sync=ignores 'MPI_Win_sync leaves a put waiting'

# Operations.
to_absent_target 3 "rma.transfer=nic $polled" 'the NIC serves a scattered put' 'put 1 0 16 target_blocks=2'
puts=("${epoch[@]}" "0 $put" "0 $put" "$unlock")
takes 9 rma.issue=3us 'each of two puts pays it: W + 2 x 3 + 2L' "${puts[@]}"
takes 23 "rma.header=125000B $software" 'each of two puts for software carries it: W + 2M + 2L' "${puts[@]}"
takes 3 rma.header=125000B 'puts that the NIC serves carry none: W + 2L' "${puts[@]}"
takes 13 "rma.signal=10us rma.completion=flush $software $polled" 'the answer to a flush costs it: W + 2L + 10' \
    "${epoch[@]}" '0 put 1 0 8' "$unlock"
takes 23 "rma.completion=ack message.send=5us $software" 'a flush sends no request: (5 + W) + 2 x 5 + L + 5 + L' \
    "${puts[@]}"
takes 12 rma.block=3us 'the NIC moves each of 4 blocks by itself: W + 3 x 3 + 2L' "${epoch[@]}" \
    '0 put 1 0 8 target_blocks=4' "$unlock"
takes 12 rma.block=3us "the origin's blocks count too: W + 3 x 3 + 2L" "${epoch[@]}" '0 get 1 0 8 blocks=4' "$unlock"
takes 1 rma.block=3us 'packing a message does not pay it: L' '0 send 1 0 8 blocks=4' '1 recv 0 0 8 blocks=4'

# Windows.
takes 6 window.open=5us 'creating a window takes 5 + W' "$window"
ranks=4 takes 5 window.exchange=12500B 'creating a window is an allgather: (1 + 2) M/10 + 2L' "$window"
takes 6 window.dynamic-cost=3us 'a put to a dynamic window takes W + 3 + 2L' "${dynamic[@]}"
takes 3 window.dynamic-cost=3us 'puts to an allocated window do not pay it: W + 2L' "${puts[@]}"
takes 3 'window.dynamic=registered window.dynamic-table=125000B' 'a put reads no table: W + 2L' "${dynamic[@]}"

# Accumulates.
sum='accumulate 1 0 8 sum int64'
to_absent_target 3 "accumulate.nic-types=all $polled" 'the NIC sums doubles' 'accumulate 1 0 8 sum double'
to_absent_target 3 "accumulate.nic-types=int64 $polled" 'the NIC sums 8-byte integers' "$sum"
to_absent_target 102 "accumulate.nic-types=int64 $polled" 'software sums 4-byte integers' 'accumulate 1 0 8 sum int32'
to_absent_target 102 "accumulate.nic-types=none $polled" 'software sums even 8-byte integers' "$sum"
to_absent_target 3 "accumulate.nic-operations=all $polled" 'the NIC takes a maximum' 'accumulate 1 0 8 max int64'
to_absent_target 3 "accumulate.nic-needs=nothing accumulate.nic-operations=sum $polled" 'the NIC sums without a hint' \
    "$sum"
to_absent_target 102 "accumulate.fallback=software accumulate.nic-needs=hint $polled" 'the rest waits for the target' \
    "$sum"
to_absent_target 6 'accumulate.cost=3us accumulate.nic-types=none' 'an accumulate for software pays it' "$sum"
to_absent_target 3 accumulate.cost=3us 'an accumulate for the NIC does not pay it' "$sum"
takes 9 'accumulate.lock=unless-exclusive accumulate.nic-types=none accumulate.fallback=origin' \
    'an exclusive lock leaves a get and a put: W + 4 round trips' "$window" '0 win_lock 1 exclusive' "0 $sum" "$unlock"

# Locks and flushes. On 4 ranks W is 2L.
takes 7 lock.protocol=queue 'lock, put and unlock take W + 3 round trips' "$window" '0 win_lock 1' "0 $put" "$unlock"
ranks=4 takes 6 lock.all=fan-out 'lock_all and unlock_all take W + 2 round trips' "$window" '0 win_lock_all' \
    '0 win_unlock_all'
ranks=4 takes 24 flush.scope=target 'a flush ignores a put to another target: W + 2L + 20' "$window" \
    '0 win_lock_all nocheck' "0 $put" '0 put 2 0 125000' '0 win_flush 1' '0 sleep 20us' \
    '0 win_unlock_all'
takes 31 flush.local=local 'flush_local waits only for the buffer: W + M + 20' "${epoch[@]}" '0 put 1 0 125000' \
    '0 win_flush_local 1' '0 sleep 20us' "$unlock"
# requested MICROSECONDS SETTINGS DESCRIPTION: the request of a put ends at W, or at W + 2L if it waits for the target.
requested() {
    takes $(($1 + 20)) "$2" "$3" "${epoch[@]}" '0 rput 1 0 8 req=0' '0 wait req=0' '0 sleep 20us' "$unlock"
}
requested 1 'flush.request=as-flush-local' 'a request waits for the buffer'
requested 3 "flush.request=as-flush-local flush.local=remote $software" 'a request waits for software, as flush_local does'
requested 1 'flush.request=local flush.local=remote' 'a request waits for the buffer, unlike flush_local'
requested 1 'flush.request=software' 'a request does not wait for the NIC'
requested 3 "flush.request=software $software" 'a request waits for software'
requested 3 'flush.request=remote' 'a request waits for the NIC'
requested 5 "flush.request=remote rma.completion=flush rma.fragment=8KiB $software" \
    'a request sends its fragment and is answered, and the unlock takes 2L'
takes 15 flush.cost=7us 'each of two flushes pays it, with nothing pending: W + 2 x 7' "${epoch[@]}" '0 win_flush 1' \
    '0 win_flush 1' "$unlock"

# Fences, and post, start, complete and wait.
takes 9 fence.cost=3us 'each of two fences pays it: W + 2 (3 + L)' "$window" '* win_fence' '* win_fence'
takes 5 fence.protocol=barrier 'a fence waits for its put: W + L + 2L + L' "$window" '* win_fence' "0 $put" \
    '* win_fence'
takes 4 'fence.nosucceed=barrier fence.protocol=reduce-scatter' 'the last fence keeps its barrier: W + L + 2L' \
    "$window" '* win_fence noprecede' '* win_fence nosucceed'
access=('0 win_start 1' "0 $put" '0 win_complete')
exposure=('1 win_post 0' '1 win_wait')
takes 5 pscw.protocol=message 'an epoch takes W + post L + put 2L + complete L' "$window" "${access[@]}" \
    "${exposure[@]}"
takes 22 pscw.start=blocks 'work after a start follows a late post: W + 9 + L + 10 + L' "$window" '0 win_start 1' \
    '0 sleep 10us' '0 win_complete' '1 sleep 9us' "${exposure[@]}"
takes 11 pscw.start-cost=7us 'the post comes meanwhile: W + 7 + put 2L + complete L' "$window" "${access[@]}" \
    "${exposure[@]}"
takes 17 pscw.wait-cost=7us 'a wait pays it, though the complete has come: W + 9 + 7' "$window" "${access[@]}" \
    '1 win_post 0' '1 sleep 9us' '1 win_wait'

# Collectives on 8 ranks. Halving or doubling moves 7/8 of the data in 3 rounds: H = 7M/8 + 3L = 11.75.
ranks=8
takes 3 collective.barrier=dissemination 'a barrier takes 3L' '* barrier'
takes 23.5 "collective.bcast-large=125000B $eager" 'a broadcast of that size scatters and gathers: 2H' '* bcast 125000'
takes 33 "collective.bcast-large=125001B $eager" 'a smaller broadcast takes a tree: 3 (M + L)' '* bcast 125000'
takes 33 "collective.bcast=auto collective.bcast-large=1MB $eager" 'a small broadcast takes a tree: 3 (M + L)' \
    '* bcast 125000'
takes 23.5 "collective.bcast=scatter-allgather collective.bcast-large=1MB $eager" 'even a small broadcast takes 2H' \
    '* bcast 125000'
allreduce='* allreduce 125000 type=int64'
takes 33 "collective.allreduce=auto collective.reduce-large=125000B $eager" 'a small allreduce doubles: 3 (M + L)' \
    "$allreduce"
takes 23.5 "collective.allreduce=rabenseifner collective.reduce-large=1MB $eager" 'even a small allreduce takes 2H' \
    "$allreduce"

# untimed PROFILE: prints each KEY= or KEY=CHOICE of a printed profile that no script of times from arithmetic sets.
untimed() {
    cat "$SOURCE_DIR"/tests/system/{collectives,hand_over,host,keys,message_times,platform,probes,protocols,replay,storage}.sh |
        sed 's/\(^\| \)#.*//' |
        grep -oE '[a-z]+\.[a-z-]+=[a-z0-9-]*' | sed 'p; s/=.*/=/' >timed
    awk '$2 == "=" {
        if (!match($0, /\([a-z0-9-]+(\|[a-z0-9-]+)+\)$/)) print $1 "="
        else for (count = split(substr($0, RSTART + 1, RLENGTH - 2), words, "|"); count; count--)
            print $1 "=" words[count]
    }' "$1" | grep -vxFf timed
}
rmasim profile ideal >all.ini || exit 1
untimed all.ini >out
check "every profile key, and each of its choices, has a test of its time" test ! -s out
printf '%s\n' 'lock.planted = 0 # A key' 'lock.all = leader # A choice (leader|planted)' >planted.ini
check "a new key and a new choice are found to lack a test" \
    test "$(untimed planted.ini | tr '=\n' ': ')" = 'lock.planted: lock.all:planted '
