#!/bin/bash
# The inside of a host, against arithmetic. The traces replay under the `ideal` profile with the keys that each names.
#
# A host has 16 cores: 2 share a cache, 4 a NUMA domain and 8 a socket. A cache line takes C = 1 us inside a cache,
# N = 2 inside a domain, S = 4 inside a socket and X = 8 between sockets. An empty message takes l = 0.1 us inside a host
# and L = 1 us between two. The times leave out the creation of the window, a barrier that all leave at once.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"
set -f

rmasim platform new star --hosts 16 --cores 16 --latency 0.5us --sockets 2 --numa-domains 2 --caches 2 \
    --cache-latency 1us --numa-latency 2us --socket-latency 4us --cross-socket-latency 8us --cache-size 1MB \
    --cache-bandwidth 1PBps --core-bandwidth 4GBps --memory-bandwidth 16GBps -o host.xml

# elapsed 'KEY=VALUE...' LINE...: microseconds that the lines add to those of $setup, on $ranks ranks and $ppn a host.
elapsed() {
    local options=(--profile ideal --platform "${platform:-host.xml}" --ppn "${ppn:-16}") setting before
    for setting in $common $1; do options+=(--set "$setting"); done
    trace "${ranks:-16}" "${setup[@]}" "${teardown[@]}"
    before=$(seconds replay "${options[@]}" t)
    trace "${ranks:-16}" "${setup[@]}" "${@:2}" "${teardown[@]}"
    seconds replay "${options[@]}" t | awk -v before="$before" '{ printf "%.4f", ($1 - before) * 1e6 }'
}

# takes MICROSECONDS 'KEY=VALUE...' DESCRIPTION LINE...
takes() {
    check "$3" near "$(elapsed "$2" "${@:4}")" "$1" 0.1
}

# waited PART MICROSECONDS DESCRIPTION: in the last replay, all ranks together.
waited() {
    check "$3" near "$(jq ".waits.$1 * 1e6" result.json)" "$2" 0.1
}

# Cache lines.
common='shm.memory=host shm.direct=allocated shm.copy-bandwidth=0'
setup=('* win_allocate 100MB' '* win_lock_all nocheck') teardown=('* win_unlock_all')
put='put 0 0 8' get='get 0 0 8' add='fetch_and_op 0 0 sum int64'
takes 1 '' 'a store to a rank of the same cache takes C' "1 $put"
takes 2 '' 'a store to a rank of the same NUMA domain takes N' "2 $put"
takes 4 '' 'a store to a rank of the same socket takes S' "4 $put"
takes 8 '' 'a store to a rank of another socket takes X' "8 $put"
takes 3 'host.node-0.cross-socket-latency=3us' '--set changes the latency between sockets' "8 $put"
takes 8 'host.node-1.cross-socket-latency=3us' '--set leaves the latency of another host alone' "8 $put"
takes 4 'host.*.sockets=1' '--set makes one socket of two, so a store takes S' "8 $put"
takes 0 '' "a store to the rank's own part is free" "0 $put"
takes 0 shm.memory=flat 'a store is free under shm.memory=flat' "8 $put"
takes 8 '' 'a line stays with its writer: X for three accesses' "8 $put" '8 put 0 56 8' "8 $get"
takes 16 '' 'the next 64 bytes are another line: 2X' "8 $put" '8 put 0 64 8'
takes 8 '' 'a line stays with its reader: X for two loads' "8 $get" "8 $get"
takes 16 '' 'a store after a load takes the line from its home: 2X' "8 $get" "8 $put"
takes 11 '' 'a load fetches from the nearest sharer: 10 + C' "8 $get" '9 sleep 10us' "9 $get"
takes 18 '' 'a store waits for the furthest sharer: 10 + X' "8 $get" '1 sleep 10us' "1 $put"
takes 11 '' 'atomics on one line take turns: C + N + X' "1 $add" '2 sleep 1ns' "2 $add" '8 sleep 2ns' "8 $add"
waited memory_contention 3.997 'the turns at a line count as memory contention: C - 0.001 + C + N - 0.002'
takes 8 '' 'atomics on different lines overlap: X' "1 $add" '8 fetch_and_op 0 64 sum int64'
takes 11 '' 'the 100 further lines of a put follow the first, 10 at once: C + 10C' '1 put 0 0 6464'
takes 26 'host.*.lines-in-flight=4' 'the 100 further lines of a put follow 4 at once: C + 25C' '1 put 0 0 6464'
takes 26 '' 'a target has used a put by its own next operation: X + 10 + X' "8 $put" '8 sleep 10us' "8 $put" \
    '0 sleep 9us' '0 put 0 640 8'
takes 18 '' "a fetched line stays away through its target's operations: X + 10" "8 $add" '8 sleep 10us' "8 $add" \
    '0 sleep 9us' '0 put 0 640 8'
takes 26 '' "a line that was got and put back stays away through its target's operations: 2X + 10" "8 $get" "8 $put" \
    '8 sleep 10us' "8 $get" "8 $put" '0 sleep 20us' '0 put 0 640 8'
mapfile -t sweep < <(seq -f '1 put 0 %.0f 8' 64 64 $((64 * 600)))
takes 201 '' 'a line is remembered past 200 others: 201C' "1 $put" "${sweep[@]:0:200}" "1 $put"
takes 602 '' 'a line is forgotten after 600 others: 602C' "1 $put" "${sweep[@]}" "1 $put"
setup=('* win_allocate 1MB' '* win_fence') teardown=()
ranks=2 takes 2.1 '' 'a target has used its part by each fence: 2C + l' "1 $get" '* win_fence' "1 $get" '* win_fence'
ranks=2 takes 1.2 '' 'but not what a get finds unchanged: C + 2l' "1 $get" '* win_fence' "1 $get unchanged" '* win_fence'

# Copies, which move no line as they go to the rank's own part. A domain's memory carries 4 GB/s.
common='shm.memory=host shm.direct=allocated shm.copy-bandwidth=10GBps'
setup=('* win_allocate 100MB' '* win_lock_all nocheck') teardown=('* win_unlock_all')
takes 50 '' 'a copy whose two buffers fit the cache goes at shm.copy-bandwidth' '0 put 0 0 500kB'
takes 500 '' 'a copy of twice the cache reads and writes at the bandwidth of a core: 2 MB at 4 GB/s' '0 put 0 0 1MB'
takes 225 '' 'a copy of 1.5 times the cache misses half: (75 + 375) / 2' '0 put 0 0 750kB'
takes 100 'host.*.cache-size=2MB' 'a larger cache holds a copy of 1 MB' '0 put 0 0 1MB'
takes 1000 'host.*.core-bandwidth=2GBps' 'a slower core copies 1 MB in 2 x 500' '0 put 0 0 1MB'
takes 750 '' 'a reduction reads twice and writes once: 3 MB at 4 GB/s' '0 accumulate 0 0 1MB sum double'
takes 2000 '' 'four copies share the memory of their NUMA domain: 4 x 500' '0 put 0 0 1MB' '1 put 1 0 1MB' \
    '2 put 2 0 1MB' '3 put 3 0 1MB'
waited memory_contention 3000 'shared bandwidth counts as memory contention: 500 + 1000 + 1500'
takes 500 '' 'copies in different NUMA domains overlap: 500' '0 put 0 0 1MB' '4 put 4 0 1MB' '8 put 8 0 1MB'
takes 1000 'host.*.memory-bandwidth=8GBps' 'a domain has a quarter of the bandwidth: 2 MB at 2 GB/s' '0 put 0 0 1MB'
takes 250 '' "a neighbour's copy takes the room in the cache: 1 MB at 4 GB/s" '0 put 0 0 500kB' '1 put 1 0 500kB'
takes 100 'host.*.cache-bandwidth=10GBps' 'two copies share the bandwidth of their cache: 2 x 50' '0 put 0 0 250kB' \
    '1 put 1 0 250kB'
takes 61001 '' 'a short copy gets half the memory beside a long one: 1 + 2 x 500 + 60000' '0 put 0 0 100MB' \
    '2 sleep 1us' '2 put 2 0 1MB' '2 sleep 60ms'
ranks=1 takes 100 '' 'a rank that is alone on its host copies at shm.copy-bandwidth' '0 put 0 0 1MB'

# Messages.
common='shm.memory=host' setup=() teardown=()
pass() { echo "0 send $1 0 $2" && echo "$1 recv 0 0 $2"; }
takes 2.1 shm.lines=2 'a message inside a cache takes l + 2C' "$(pass 1 0)"
takes 16.1 shm.lines=2 'a message between sockets takes l + 2X' "$(pass 8 0)"
two_hosts=("$(pass 8 0)" '16 send 24 0 0' '24 recv 16 0 0')
for host in 0 1; do
    ranks=32 takes 40.1 "shm.lines=2 host.node-$host.cross-socket-latency=20us" \
        "only host $host of two has a latency of 20 between sockets: l + 40" "${two_hosts[@]}"
    ranks=32 takes 16.1 "shm.lines=2 host.node-$host.sockets=1" "only host $host of two has one socket: l + 2X" \
        "${two_hosts[@]}"
done
takes 0.1 'shm.lines=2 shm.memory=flat' 'a message moves no line under shm.memory=flat: l' "$(pass 8 0)"
takes 16.1 'shm.pinning=sockets shm.lines=2' 'ranks 0 and 1 are dealt to different sockets: l + 2X' "$(pass 1 0)"
ranks=5 takes 4.1 'shm.pinning=sockets shm.lines=2' "ranks 0 and 4 are a socket's cores 0 and 2: l + 2N" "$(pass 4 0)"
ranks=2 takes 2.1 'shm.pinning=sockets shm.lines=2' 'a job of two ranks stays on neighbouring cores: l + 2C' "$(pass 1 0)"
ranks=5 takes 8.1 'shm.pinning=cores shm.lines=2' 'ranks 0 and 4 are cores 0 and 4: l + 2S' "$(pass 4 0)"
crossing='host.*.socket-bandwidth=100MBps host.*.lines-in-flight=4096'
takes 208.405 "$crossing" 'two receivers share the way into their socket: 156X / 4096 + l + X + 2 x 100' \
    '0 send 8 0 10kB' '1 send 12 0 10kB' '8 recv 0 0 10kB' '12 recv 1 0 10kB'
takes 108.405 "$crossing" 'the two ways between sockets are separate: 156X / 4096 + l + X + 100' \
    '0 send 8 0 10kB' '12 send 1 0 10kB' '8 recv 0 0 10kB' '1 recv 12 0 10kB'
takes 1.6 shm.receive-per-rank=100ns 'a receiver polls the queues of 15 neighbours: l + 1.5' "$(pass 1 0)"
takes 42.1 '' 'the 101 lines of eager data move to the sender and back: 10N + l + N + 10N' "$(pass 2 6464)"
takes 86.74 shm.bandwidth=100MBps 'a receiver copies no quicker than shm.bandwidth: 10N + l + N + 64.64' "$(pass 2 6464)"
takes 86.74 shm.eager-bandwidth=100MBps 'a sender copies no quicker than shm.eager-bandwidth: 64.64 + l + N + 10N' \
    "$(pass 2 6464)"
takes 11.3 shm.eager-limit=6463B 'data past shm.eager-limit is staged after a clear-to-send: 3l + C + 10C' \
    "$(pass 1 6464)"
ranks=2 takes 21.2 shm.eager-limit=6463B 'both ways, each CPU stages its data and fetches the other: 2l + 10C + C + 10C' \
    '0 irecv 1 0 6464 req=0' '1 irecv 0 0 6464 req=0' '0 send 1 0 6464' '1 send 0 0 6464' '* wait req=0'
ppn=1 takes 1.5171 shm.eager-limit=64B 'shm.eager-limit leaves a message between hosts eager: L + 0.517' "$(pass 1 6464)"
single='shm.rendezvous=single-copy shm.single-copy-cost=3us'
takes 13.2 "$single" 'a receiver reads large data in place, and acknowledges it: l + 3 + 10 + l' "$(pass 8 100kB)"
takes 2003.2 "$single" 'four receivers of 1 MB share their memory: l + 3 + 4 x 500 + l' \
    '8 send 0 0 1MB' '9 send 1 0 1MB' '10 send 2 0 1MB' '11 send 3 0 1MB' \
    '0 recv 8 0 1MB' '1 recv 9 0 1MB' '2 recv 10 0 1MB' '3 recv 11 0 1MB'
away=('0 isend 1 0 64064 req=0' '0 sleep 100us' '0 wait req=0' '1 recv 0 0 64064' '1 sleep 200us')
polled='progress.mode=mpi shm.eager-limit=1kB'
takes 209.5064 "$single $polled" 'a single copy needs no progress at the sender: l + 3 + 6.4 + 200' "${away[@]}"
takes 401.1 "shm.rendezvous=staged $polled" 'staged data waits for its sender: 100 + l + 101C + 200' "${away[@]}"
platform=$STAR takes 2.3 "$single shm.lines=9" 'a loopback link of 50 GB/s stands for the whole path: 3l + 2' \
    "$(pass 1 100kB)"
apart='host.*.numa-domains=8 host.*.memory-bandwidth=64GBps host.*.lines-in-flight=4096'
ranks=2 takes 1254.2 "shm.rendezvous=single-copy collective.allreduce=doubling $apart" \
    'a collective copies and reduces through memory: l + S + 500 + 750 + l' '* allreduce 1MB type=double'
ranks=2 takes 254.2 "shm.rendezvous=single-copy $apart" \
    'a block misses the cache if all buffers of its collective do: l + S + 250 + l' '* alltoall 500kB'
ranks=2 takes 21.2 'shm.rendezvous=single-copy shm.eager-limit=1kB' \
    "a collective's data and its destination both come from the sender's cache: l + C + 2 x 10C + l" '* allgather 6464'
ranks=2 takes 24.1 collective.reduce=shared "a parent combines from its child's cache: C + 10C + l + 2C + C + 10C" \
    '* reduce 6464 type=double'
ranks=2 takes 4.2 collective.barrier=shared 'a flag is a store and a load, up and down: 2 (l + 2C)' '* barrier'
ranks=2 takes 24.292 "collective.bcast=shared $apart host.*.cache-size=4kB" \
    'a broadcast in shared memory copies through memory: S, in, l + 3S, and out: 2 x 4.096 + 16.1' '* bcast 8KiB'

# Locks for accumulates. With no lines to move, an accumulate of 100 kB holds its lock for H = 10 us.
common='shm.direct=allocated'
setup=('* win_allocate 1MB' '* win_lock_all nocheck') teardown=('* win_unlock_all')
sum() { echo "$1 accumulate $2 ${3:-0} 100kB sum double"; }
mutex='shm.accumulate-lock=mutex shm.mutex-call=2us shm.mutex-wake=5us'
takes 10 shm.accumulate-lock=none 'accumulates overlap without a lock: H' "$(sum 1 0)" "$(sum 2 0)"
takes 20 shm.accumulate-lock=spinlock 'accumulates take turns at a spinlock: 2H' "$(sum 1 0)" "$(sum 2 0 500000)"
waited lock_contention 10 'the wait at a spinlock counts as lock contention: H'
takes 10 shm.accumulate-lock=spinlock 'each target has a spinlock of its own: H' "$(sum 1 0)" "$(sum 2 3)"
takes 10 "$mutex" 'a mutex that nobody else wants makes no system call: H' "$(sum 1 0)"
check 'and the result does not rest on it' field '.assumptions | all(test("mutex") | not)'
takes 27 "$mutex" 'all targets share the mutex, whose waiter sleeps: H + 5 + H + 2' "$(sum 1 0)" "$(sum 2 3)"
check 'the summary says how much rests on that wait: H + 5 of 27 us and the creation' \
    field '.assumptions | any(test("mutex for accumulates during 5[3-6] %"))'
waited lock_contention 19 'the sleep and the system calls count as lock contention: H + 5 + 2 x 2'
takes 42 "$mutex" 'a release wakes one sleeper: 3H + 2 x 5 + 2' "$(sum 1 0)" "$(sum 2 0)" "$(sum 3 0)"
takes 23.5 "$mutex" 'a waiter whose mutex is released meanwhile does not sleep: 9.5 + 2 + H + 2' "$(sum 1 0)" \
    '2 sleep 9.5us' "$(sum 2 0)"
takes 38 "$mutex" 'a newcomer takes the mutex before a woken sleeper: 11 + H + 5 + H + 2' "$(sum 1 0)" "$(sum 2 0)" \
    '3 sleep 11us' "$(sum 3 0)"
held="$mutex shm.direct-cost=4us shm.accumulate-hold=3us"
takes 14 "$held" 'shm.accumulate-hold is a part of shm.direct-cost: 4 + H' "$(sum 1 0)"
takes 16 "$held shm.accumulate-cost=2us" 'shm.accumulate-cost adds to it: 4 + 2 + H' "$(sum 1 0)"
takes 19 "$held shm.datatype-cost=5us" 'shm.datatype-cost adds to the hold of an accumulate: 4 + 5 + H' "$(sum 1 0)"
takes 34 "$held" 'others wait for that part: 1 + 3 + H + 5 + 3 + H + 2' "$(sum 1 0)" "$(sum 2 0)"
takes 10 "$mutex" 'a put needs no mutex: H' "$(sum 1 0)" '2 put 0 0 100kB'
ppn=8 takes 10 "$mutex" 'each host has a mutex of its own: H' "$(sum 1 0)" "$(sum 9 8)"
ranks=4 ppn=2 takes 18 "$mutex accumulate.nic-types=none progress.mode=mpi" \
    "a target takes the mutex for another host's accumulate: H + 5 + 2 + L" "$(sum 2 3)" \
    '0 accumulate 3 0 8 sum int64'
lines='shm.memory=host shm.copy-bandwidth=0'
takes 16 "$lines $mutex" 'a mutex has a line of its own: 2X' "8 $add"
# Rank 8 has the lock's line at X, and rank 9 asks for it meanwhile.
spinlock="$lines shm.accumulate-lock=spinlock" pair=("8 $add" '9 sleep 1ns' "9 $add")
takes 17 "$spinlock" 'a second contender follows a holder that has little to do: 2X, word C' "${pair[@]}"
takes 24 "$spinlock shm.accumulate-hold=2us" \
    'it fails against a longer hold: 2X + 2, release C, poll C, take C, 2, word C' "${pair[@]}"
takes 25 "$spinlock" 'a third contender fails: 2X + C, release N, poll N, take N, word N' "${pair[@]}" \
    '10 sleep 2ns' "10 $add"
setup=('* win_create 1MB' '* win_lock_all nocheck')
takes 13 'shm.direct=allocated-or-self shm.direct-cost=3us' "a put to the rank's own part of a created window is direct" \
    '0 put 0 0 100kB'
takes 10.2 'shm.direct=allocated-or-self shm.direct-cost=3us' 'a put to another part of a created window is a message' \
    '1 put 0 0 100kB'
own='shm.direct=self-transfers shm.direct-cost=3us'
takes 13 "$own" "a put to the rank's own part is direct under self-transfers: 3 + 10" '0 put 0 0 100kB'
takes 10.2 "$own" "an accumulate there is a message: 10 + 2l" "$(sum 0 0)"
kernel='shm.transfer=single-copy shm.single-copy-cost=5us shm.bandwidth=1GBps rma.issue=2us'
takes 214 "$kernel" 'the origin spends the time of each put that the kernel copies: 2 (2 + 5 + 100)' \
    '1 put 0 0 100kB' '1 put 0 0 100kB'
takes 10 "$kernel" 'a put to its own part needs no kernel: 10' '0 put 0 0 100kB'
ppn=1 takes 12 "$kernel" 'nor does one to another host: 2 + 8 + 2L' '1 put 0 0 100kB'
absent=('1 put 0 0 8' '1 win_flush 0' '1 sleep 200us' '0 sleep 100us')
takes 200.2 'shm.transfer=general progress.mode=mpi' 'the NIC serves a put inside a host: 2l + 200' "${absent[@]}"
takes 300.1 'shm.transfer=software progress.mode=mpi' 'a put inside a host waits for its target: 100 + l + 200' \
    "${absent[@]}"
ranks=2 takes 10.3 'shm.transfer=software progress.mode=mpi progress.flag-interval=18us collective.barrier=shared' \
    'a rank that waits for a flag notices a put after half of the interval: 0.9 + l + 9 + l, and a barrier of 2l' \
    '1 sleep 0.9us' '1 put 0 0 8' '1 win_flush 0' '* barrier'
ranks=2 takes 0.1 "shm.direct=self-transfers collective.barrier=shared" \
    'a library without shared memory has no collectives there: l' '* barrier'
ranks=2 ppn=1 takes 9 'accumulate.nic-types=none accumulate.fetch-cost=7us' 'a target pays for returning the old value: 2L + 7' \
    "1 $add"
ranks=2 ppn=1 takes 2 'accumulate.nic-types=none accumulate.fetch-cost=7us' 'and not for a plain accumulate: 2L' \
    '1 accumulate 0 0 8 sum int64'

# Ticket locks.
common='lock.protocol=ticket shm.memory=host progress.mode=mpi' setup=('* win_allocate 1MB') teardown=()
hold() { printf '%s\n' "$1 sleep $1ns" "$1 win_lock 0 $2" "$1 sleep 20us" "$1 win_unlock 0"; }
takes 21.001 '' 'a ticket lock takes one line, and no progress: C + 20' "$(hold 1 exclusive)" '0 sleep 15us'
takes 23.002 '' 'two readers hold a ticket lock together, and take its line in turn: N + 20, release C' \
    "$(hold 2 shared)" '3 sleep 5us' '3 win_lock 0 shared' '3 win_unlock 0'
takes 51.008 '' 'a ticket lock changes hands: X + 20, release C, poll C, 20, release C' "$(hold 8 exclusive)" \
    "$(hold 9 exclusive)"
takes 60.001 shm.memory=flat 'a reader does not overtake a writer at a ticket lock: 3 x 20' "$(hold 1 shared)" \
    "$(hold 2 exclusive)" "$(hold 3 shared)"
takes 40.001 shm.memory=flat 'readers behind a writer get a ticket lock together: 2 x 20' "$(hold 1 exclusive)" \
    "$(hold 2 shared)" "$(hold 3 shared)"
ppn=1 takes 44.004 '' 'a ticket lock between hosts takes 2L + 20, and a release and a turn 2L + 20' \
    "$(hold 1 exclusive)" "$(hold 2 exclusive)"

# Windows that synchronize through memory, under keys that would otherwise make everything a slow message.
common='shm.windows=shared-memory shm.memory=host shm.copy-bandwidth=0 shm.sync-cost=0.25us shm.direct-cost=0.5us
    rma.transfer=software rma.completion=flush rma.fragment=8KiB lock.protocol=lazy lock.cost=100us pscw.start=defers
    fence.protocol=reduce-scatter shm.atomic-latency=100us'
epoch=('1 win_lock 0 exclusive' "1 $put" '1 win_unlock 0')
ranks=2 takes 3 '' 'a locked put in shared memory takes 0.25 + C, 0.5 + C, 0.25' "${epoch[@]}"
ranks=2 takes 7 shm.lock-cost=2us 'its lock and unlock each cost shm.lock-cost more: 3 + 2 x 2' "${epoch[@]}"
ranks=2 takes 4 '' 'a locked atomic in shared memory takes a spinlock too: 3 + C' '1 win_lock 0' "1 $add" '1 win_unlock 0'
ranks=2 takes 0.35 '' 'a fence in shared memory is a barrier: 0.25 + l' '* win_fence'
ranks=2 takes 5.7 '' 'post and complete in shared memory are stores that a poll sees: 2C + l + 0.5 + C + 2C + l' \
    '0 win_post 1' '0 win_wait' '1 win_start 0' "1 $put" '1 win_complete'
ranks=2 takes 9.7 shm.group-cost=2us 'the post and the complete each look up their group first: 5.7 + 2 x 2' \
    '0 win_post 1' '0 win_wait' '1 win_start 0' "1 $put" '1 win_complete'
empty=('1 win_lock 0 exclusive' '1 win_unlock 0')
ranks=2 takes 100.4 shm.windows=general 'a window follows lock.protocol under shm.windows=general: 100 + 4l' "${empty[@]}"
setup=('* win_allocate 1MB' '1 sleep 5us')
ranks=4 ppn=2 takes 100.4 '' 'a window on two hosts follows lock.protocol inside each: 100 + 4l' "${empty[@]}"
setup=('* win_create 1MB')
ranks=2 takes 100.4 '' 'a created window on one host follows lock.protocol: 100 + 4l' "${empty[@]}"

# Gets of a live run. The 127 further lines of a block follow its first, so a block that moves takes 13.7C.
build rereads
direct=(--ppn 2 --platform host.xml --profile ideal --set shm.memory=host --set shm.direct=allocated
    --set shm.copy-bandwidth=0)
rereads=(rmasim run -np 2 --compute none "${direct[@]}" --record t --json result.json ./rereads)
check 'ten gets of data that is rewritten all fetch it: 10 x 13.7C + 20l' measures 139 0.1 "${rereads[@]}" rewrite
check 'ten gets of data that stays fetch it once: 13.7C + 20l' measures 15.7 0.1 "${rereads[@]}" keep
live=$(jq .simulated_seconds result.json)
check 'and so does their replay' near "$(seconds replay "${direct[@]}" t)" "$live" 0.001
run rmasim run -np 2 --ppn 2 --compute none ./rereads keep
check 'the summary has no word of locks without a shared window' lacks err 'never contended'

# Platforms.
check 'a host cannot have more caches than cores' \
    fails 125 'divide a host 8 ways, but --cores is 4' rmasim platform new star --hosts 2 --cores 4 --numa-domains 8
check 'a cache size without its unit is refused' \
    fails 125 "cache-size: '32' is not from 1 KiB" rmasim platform new star --hosts 2 --cache-size 32
run rmasim platform check host.xml --set 'host.node-3.sockets=4'
check 'platform check shows the inside of the hosts' has out \
    'sockets    2 to 4 a host; NUMA domains: 2 a socket; caches: 2 a domain' \
    'a line     1 us in a cache, 2 us in a domain, 4 us in a socket, 8 us between sockets; 10 in flight' \
    'memory     4 GBps a core, 16 GBps a host, 35 GBps into a socket'
check 'a host of 32 cores has two sockets by default' prints '^sockets    2 a host' rmasim platform check ethernet
check 'no default latency is below that of a shorter distance' prints '500 ns between sockets' \
    rmasim platform check ethernet --set 'host.*.numa-latency=500ns'
rmasim platform new dragonfly --hosts 16 --cores 8 --sockets 4 -o fly.xml 2>/dev/null
run rmasim platform check fly.xml
check 'a generated dragonfly has the properties of its hosts' has out 'shape .*dragonfly' 'sockets    4 a host'

# lab INSIDE_THE_ZONE INSIDE_A_HOST
lab() {
    printf '%s\n' '<platform version="4.1"><zone id="lab" routing="Full">' \
        "<host id=\"a\" speed=\"1Gf\">$2</host>" "$1" '</zone></platform>' >lab.xml
}
prop() { echo "<prop id=\"rmasim.$1\" value=\"$2\"/>"; }
lab "$(prop sockets 2)$(prop caches 3)" "$(prop sockets 4)"
check "a host's property overrides its zone's, and it inherits the others" \
    prints '^sockets    4 a host.*caches: 3 ' rmasim platform check lab.xml

# refuses PATTERN INSIDE_A_HOST
refuses() {
    lab '' "$2"
    check "a platform is refused: $1" fails 125 "lab.xml:2: .*$1" rmasim platform check lab.xml
}
refuses "unknown property 'rmasim.socket'" "$(prop socket 2)"
refuses "'1.5' is not a whole number from 1 to 64" "$(prop sockets 1.5)"
refuses 'has no unit' "$(prop cache-latency 40)"
refuses 'is given twice' "$(prop caches 1)$(prop caches 1)"
check 'platform new refuses a memory without bandwidth' fails 125 "memory-bandwidth: '0' is not from" \
    rmasim platform new star --hosts 2 --memory-bandwidth 0
check '--set refuses a host without a socket' fails 125 "host...sockets=0: '0' is not a whole number" \
    rmasim platform check ethernet --set 'host.*.sockets=0'
