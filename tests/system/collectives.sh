#!/bin/bash
# The time of each collective algorithm, of rules, and of creating a window, from arithmetic. The traces replay under
# the `ideal` profile on the built-in cluster: a message takes L = 1 us, and 125000 bytes take M = 10 us more. Inside a
# host it takes l = 0.1 us, and those bytes take m = 12.5 us.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

# takes MICROSECONDS 'CALL[, CALL...]' ARITHMETIC SETTING..., with $ranks ranks and $ppn on a host, under $profile.
takes() {
    local settings=() setting calls
    for setting in "${@:4}"; do settings+=(--set "$setting"); done
    IFS=, read -ra calls <<<"${2//, /,}"
    trace "${ranks:-8}" "${calls[@]/#/* }"
    check "$2 on ${ranks:-8} ranks, ${ppn:-1} a host, under ${profile:-ideal} ${*:4} takes $3" \
        near "$(seconds replay --profile "${profile:-ideal}" --ppn "${ppn:-1}" --placement "${placement:-block}" \
            --set message.eager-limit=1MB "${settings[@]}" t)" "${1}e-6" 1
}

takes 3 barrier 3L collective.barrier=auto
ppn=8 takes 0.2 barrier 'a flag up and one down, which pass no queue: 2l' collective.barrier=shared shm.send=1us
ppn=8 takes 0.6 barrier '3l up and 3l down' 'collective.barrier=shared radix=2'
ppn=4 takes 1.3 barrier 'l to the leader, L, and a tree of 2l' 'collective.barrier=by-host; shared'
ppn=4 placement=round-robin takes 1.3 barrier 'l + L + 2l, though neighbours are on different hosts' \
    'collective.barrier=by-host; shared'
ranks=9 ppn=4 takes 2.3 barrier 'l + 2L + 2l, with a host of one rank' 'collective.barrier=by-host; shared'

bcast='bcast 125000'
ranks=5 takes 17 'bcast 8' 'two sends, L, a send and L' collective.bcast=binomial message.send=5us
ranks=5 takes 16 'bcast 8' 'three sends and L' collective.bcast=binomial-near message.send=5us
ranks=16 takes 2 'bcast 8' 2L collective.bcast=knomial
ranks=16 takes 4 'bcast 8' 4L 'collective.bcast=knomial radix=2'
ranks=7 takes 22 'bcast 8' 'twice two sends and L' collective.bcast=binary message.send=5us
ranks=3 takes 17 "$bcast" '(M + L) + (M/2 + L)' collective.bcast=split-binary
takes 77 "$bcast" '7 (M + L)' collective.bcast=pipeline
takes 23 "$bcast" '7 (M/10 + L) + 9 M/10' 'collective.bcast=pipeline segment=12500'
takes 23.5 "$bcast" '2 (7M/8 + 3L)' collective.bcast=scatter-doubling
takes 27.5 "$bcast" '(7M/8 + 3L) + 7 (M/8 + L)' collective.bcast=scatter-ring
ppn=8 takes 13.85 "$bcast" 'm to copy in, l, and m/10 to copy the last out' 'collective.bcast=shared segment=12500'
ppn=4 takes 36.2 "$bcast" '(M + L) + 2 (m + l)' 'collective.bcast=by-host; binomial'
ppn=4 takes 48.8 "$bcast root=5" '(m + l) to the leader + (M + L) + 2 (m + l)' 'collective.bcast=by-host; binomial'

reduce='reduce 125000 type=int64'
takes 23.5 "$reduce" '2 (7M/8 + 3L)' collective.reduce=auto
takes 33 "$reduce" '3 (M + L)' collective.reduce=binomial
ranks=16 takes 62 "$reduce" '2 (3M + L)' collective.reduce=knomial
ranks=7 takes 42 "$reduce" '2 (2M + L)' collective.reduce=binary
takes 23 "$reduce" '7 (M/10 + L) + 9 M/10' 'collective.reduce=pipeline segment=12500'
takes 71 "$reduce" '7M + L' collective.reduce=linear
takes 85 "$reduce" 'a rendezvous after another: L + 7 (M + 2L)' 'collective.reduce=linear batch=1' message.eager-limit=1KiB
ppn=4 takes 31.15 "$reduce root=3" 'the large halves inside the hosts: 2 (3m/4 + 2l + 4M/8 + L)' \
    collective.reduce=rabenseifner net.model=flow
ranks=5 ppn=5 takes 75.1 "$reduce" 'm + l + 4 x 15.625 to combine' 'collective.reduce=shared segment=125000' \
    datatype.reduce=1ns
ppn=4 takes 36.2 "$reduce" '2 (m + l) + (M + L)' 'collective.reduce=by-host; binomial'

allreduce='allreduce 125000 type=int64'
small='allreduce 8 type=int64'
ppn=4 takes 31.15 "$allreduce" 'the large halves inside the hosts: 2 (3m/4 + 2l + 4M/8 + L)' \
    collective.allreduce=rabenseifner net.model=flow
ranks=6 takes 6 "$small" 'a fold, 2 x 2 rounds, and back: 6L' collective.allreduce=rabenseifner
ranks=3 ppn=2 takes 1.1 "$small" 'l + L, as neighbours fold' collective.allreduce=doubling
takes 2 "$small" 2L collective.allreduce=linear
takes 8 "$small" 'L + 7L' collective.allreduce=nonoverlapping collective.reduce=linear collective.bcast=pipeline
ranks=5 ppn=5 takes 64.4 'allreduce 80000 type=int64' 'twice: 4 to copy in, l, 4 x 5 to combine, 4 in, l, 4 out' \
    'collective.allreduce=shared segment=40000' datatype.reduce=1ns
ppn=4 takes 61.4 "$allreduce" '2 (m + l) + (M + L) + 2 (m + l)' 'collective.allreduce=by-host; doubling' \
    collective.reduce=binomial collective.bcast=binomial

# A block of 12500 bytes takes B = 1 us.
takes 10 'gather 12500' '7B + 3L' collective.gather=auto
takes 10 'gather 12500' '7B + 3L' collective.gather=binomial
takes 8 'gather 12500' '7B + L' collective.gather=linear
takes 21 'gather 12500' '7 (L + B + L)' collective.gather=linear-sync
takes 10 'scatter 12500' '7B + 3L' collective.scatter=auto
takes 10 'scatter 12500' '7B + 3L' collective.scatter=binomial
takes 8 'scatter 12500' '7B + L' collective.scatter=linear

takes 10 'allgather 12500' '7B + 3L' collective.allgather=auto
takes 10 'allgather 12500' '7B + 3L' collective.allgather=doubling
ranks=6 takes 8 'allgather 12500' '5B + 3L' collective.allgather=bruck
takes 14 'allgather 12500' '7 (B + L)' collective.allgather=ring
takes 11 'allgather 12500' '7B + 4L' collective.allgather=neighbor
takes 37 'allgather 12500' '(7B + 3L) + 3 (8B + L)' collective.allgather=gather-bcast collective.bcast=binomial

takes 8 'alltoall 12500' '7B + L' collective.alltoall=auto
takes 15 'alltoall 12500' '3 (4B + L)' collective.alltoall=bruck
takes 15 'alltoall 8' '3 (4 x 1 + L)' collective.alltoall=bruck collective.block=1us
copies=collective.copy-bandwidth=1MBps
takes 131 'alltoall 8' 'a rotation of 64 before and after 3L' collective.alltoall=bruck $copies
takes 15 'alltoall 8' 'its own block of 8, and 7L' collective.alltoall=pairwise $copies
takes 75 'allgather 8' 'its own block of 8, 3L, and a rotation of 64' collective.allgather=bruck $copies
takes 11 'allreduce 8' 'its contribution of 8, and 3L' collective.allreduce=doubling $copies
takes 78 'allreduce 64' 'its contribution of 64, and 14L' collective.allreduce=ring $copies
takes 9 'alltoall 12500' 'two batches: 7B + 2L' 'collective.alltoall=linear batch=4'
takes 14 'alltoall 12500' '7 (B + L)' collective.alltoall=pairwise
ranks=4 ppn=2 takes 7.35 'alltoall 12500' '(m/10 + l) + 2 (2B + L)' collective.alltoall=pairwise-xor net.model=flow

scattering='reduce_scatter 12500 type=int64'
takes 10 "$scattering" '7B + 3L' collective.reduce-scatter=auto
ppn=4 takes 20.95 "$scattering" 'the large half between the hosts: (16B + L) + (3m/10 + 2l)' \
    collective.reduce-scatter=halving
takes 12 "$scattering" '(7B + 3L) + (B + L)' collective.reduce-scatter=butterfly
ranks=6 takes 8 "$scattering" '5B + 3L' collective.reduce-scatter=bruck
takes 14 "$scattering" '7 (B + L)' collective.reduce-scatter=ring
takes 14 "$scattering" '7 (B + L)' collective.reduce-scatter=pairwise
takes 37 "$scattering" '3 (8B + L) + (7B + 3L)' collective.reduce-scatter=nonoverlapping collective.reduce=binomial

scan='scan 8 type=int64'
takes 3 "$scan" 3L collective.scan=auto
takes 3 "$scan" 3L collective.scan=doubling
takes 7 "$scan" 7L collective.scan=linear
ppn=4 takes 1.5 "$scan" '2l, l to the leader, L, and 2l' collective.scan=by-host

# chooses yes|no CONDITIONS [CALL]: a linear broadcast takes L, and the binomial one 3L.
chooses() {
    local rounds=3
    [ "$1" = no ] || rounds=1
    takes "$rounds" "${3:-bcast 16}" "${rounds}L" "collective.bcast=linear if $2; binomial"
}
chooses yes 'bytes<17 bytes<=16 bytes=16 bytes>=16 bytes>15 bytes!=15'
for condition in 'bytes<16' 'bytes<=15' bytes=15 'bytes>=17' 'bytes>16' 'bytes!=16' 'bytes=16 ranks=7'; do
    chooses no "$condition"
done
chooses yes 'total=128 ranks=pow2 hosts=8 blocking=1 vector=0 nested=0'
chooses yes 'ranks=4+bytes/4 bcast-large=12KiB reduce-large=2KiB'
chooses yes blocking=0 'ibcast 16 req=0, wait req=0'
ranks=6 takes 2 'allreduce 16 type=int32' 'the linear 2L' 'collective.allreduce=linear if count=4 pow2=4; ring'
takes 3 'bcast 16' "auto's 3L, as no rule applies" 'collective.bcast=linear if ranks<8'
takes 1 'bcast 16' 'L, as shared memory needs one host' 'collective.bcast=shared; linear'
ranks=7 takes 12 'allgather 12500' '6 (B + L), as the first two need other ranks' \
    'collective.allgather=doubling; neighbor; ring'

# The libraries' rules, without their costs.
for part in mpich openmpi-4.0 openmpi-4.1; do
    echo "include = $part-collectives" >"$part.ini"
    profile=./$part.ini takes 33 "$bcast" 'a tree below the threshold: 3 (M + L)' collective.bcast-large=1MB
    profile=./$part.ini takes 33 "$allreduce" 'doubling below the threshold: 3 (M + L)' collective.reduce-large=1MB
done
profile=./mpich.ini ppn=4 takes 1.2 barrier 'l + L + l'
profile=./mpich.ini takes 23.5 "$allreduce" "Rabenseifner's 2 (7M/8 + 3L)"
profile=./mpich.ini ranks=6 takes 8 'allgather 12500' "Bruck's 5B + 3L"
profile=./mpich.ini ranks=7 takes 12 'allgather 12500' 'a ring from 80 KiB in all: 6 (B + L)'
profile=./openmpi-4.0.ini takes 31.5 "$allreduce" 'a ring: 14 (M/8 + L)'
profile=./openmpi-4.0.ini ranks=6 takes 3 barrier "dissemination's 3L"
profile=./openmpi-4.1.ini takes 23.5 "$allreduce" "Rabenseifner's 2 (7M/8 + 3L)"
profile=./openmpi-4.1.ini ranks=6 takes 2 barrier 'the linear 2L'
profile=./openmpi-4.1.ini takes 71 "$bcast" 'the linear 7M + L'

# A full rack: 16 hosts of 32 ranks, on links of 25 Gb/s with 3 us one way. If the large halves stay inside the hosts, a
# link carries 15/16 of 256 KiB twice, which takes 157 us. In the other order it carries 32 times as much.
# on_rack PROFILE MOST_MICROSECONDS
on_rack() {
    trace 512 '* allreduce 256KiB type=double'
    seconds replay --platform ethernet --profile "$1" --set datatype.reduce=0 t |
        awk -v most="$2" '{ time = $1 * 1e6 } END { exit !(time > 157 && time <= most) }'
}
check 'an allreduce of 256 KiB on a full rack takes at most 272 us under ideal' on_rack ideal 272
check 'an allreduce of 256 KiB on a full rack takes at most 272 us under openmpi' on_rack openmpi 272
# MPICH goes by host. Its leaders need 24 latencies. Inside a host the data is copied in twice, at 26 us each, and fetched
# from four children and once on the way down, at 57 us each between sockets.
check 'an allreduce of 256 KiB by host takes at most 157 + 72 + 52 + 285 us under mpich' on_rack mpich 566

# Windows. On two ranks each small collective takes L, or l.
ranks=2
create='win_create 1MiB'
allocate='win_allocate 1MiB'
takes 1 "$allocate" 'a barrier' window.setup=minimal
takes 5 "$create" '2 allreduces, 2 allgathers and a barrier' window.setup=ch4-ucx
takes 16 "$create" '5L, and M + L for the keys' window.setup=ch4-ucx window.exchange=125000B
takes 3 win_create_dynamic '2 allreduces and a barrier' window.setup=ch4-ucx
takes 9 "$allocate" '5L, and 4 collectives to agree on an address' window.setup=ch4-ucx
takes 4 "$create" '3 allreduces and a barrier' window.setup=ch4-ofi
takes 8 "$allocate" '5 allreduces, 2 allgathers and a barrier' window.setup=osc-ucx
takes 4 "$allocate" '3 allreduces and a barrier' window.setup=osc-pt2pt
takes 2 "$allocate, win_free" 'no mapping on lone ranks: 2L' window.map=1ms window.unmap=1ms
ranks=512 takes 511 "$create" 'a whole ring: 511L' window.exchange=8B collective.allgather=ring
ranks=1024 takes 1043 "$create" "a ring's critical path between two trees: 10L + 1023L + 10L" window.exchange=8B \
    collective.allgather=ring
ranks=1024 takes 532 "$create" "half that path: 10L + 512L + 10L" window.exchange=8B collective.allgather=neighbor
ppn=2
takes 5.1 "$allocate" '5 + l' window.map=5us
takes 0.1 "$create" 'l, as it maps nothing' window.map=5us
ranks=4 ppn=4 takes 20.2 "$allocate" '4 x 5 + 2l' window.map-per-rank=5us
takes 10.1 'win_allocate 10000' '10 + l' window.map-bandwidth=1GBps
takes 5.2 "$allocate, win_free" '2l + 5' window.unmap=5us
takes 4200 "$allocate, win_free" 'two segments, each mapped by the leader and then the other: 2 (2 x 1000 + 100)' \
    window.setup=ch4-ofi window.map=1ms window.unmap=100us
takes 2100 "$allocate, win_free" 'one segment: 2 x 1000 + 100' window.setup=osc-ucx window.map=1ms window.unmap=100us

# Rules as a value outside a file.
rules='linear if ranks<=8 bytes<1KiB; knomial radix=2'
trace 8 '* bcast 8'
run rmasim replay --quiet --profile ideal --set "collective.bcast=$rules" --json result.json t
check 'the JSON has a list of rules as it was set' \
    test "$(jq -r '.. | .profile_values? // empty | .["collective.bcast"]' result.json)" = "$rules"
run rmasim sweep --vary "collective.bcast=$rules,pipeline" --csv sweep.csv -- replay --profile ideal --ppn 1 t
check 'a sweep takes a list of rules as one value' grep -qF "$rules" sweep.csv
