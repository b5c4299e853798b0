#!/bin/bash
# The profiles that ship behave as their libraries do: whom an origin waits for, and what ranks of one host pay. The
# hosts have the default inside, where a cache line takes C = 40 ns between neighbours, and L = 1 us between them.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"
build script

# takes MICROSECONDS PERCENT DESCRIPTION PROFILE RANKS_ON_A_HOST CALLS..., on $ranks ranks.
takes() {
    check "$4: $3" measures "$1" "$2" rmasim run -np "${ranks:-2}" --ppn "$5" --profile "$4" --compute none --quiet \
        ./script "${@:6}"
}

# The last rank is outside MPI for 200 ms. An origin waits for that, or for less than 20 us.
waits() {
    takes 200000 0.1 "$1 waits for its target" "${@:2}" 'sleep 200000'
}
goes_on() {
    takes 10 100 "$1 does not wait for its target" "${@:2}" 'sleep 200000'
}
timed() {
    echo "nocheck shared 1 [ $1 ] unlock 1"
}
for profile in mpich intelmpi cray-mpich; do
    waits 'a put to a created window inside a host' $profile 2 create "$(timed 'put 1 8 flush 1')"
    goes_on 'a put to an allocated window inside a host' $profile 2 "$(timed 'put 1 8 flush 1')"
    goes_on 'an accumulate to an allocated window inside a host' $profile 2 "$(timed 'sum 1 8 flush 1')"
    waits 'a lock inside a host' $profile 2 '[ exclusive 1 ] unlock 1'
    goes_on 'the request of a put between hosts' $profile 1 create "$(timed 'rput 1 8')"
done
waits 'the local completion of an accumulate' mpich 1 create "$(timed 'sum 1 8 flush-local 1')"
waits 'the request of an accumulate' mpich 1 create "$(timed 'rsum 1 8')"
for profile in intelmpi cray-mpich; do
    goes_on 'an atomic between ranks that are alone on their hosts' $profile 1 "$(timed 'fop 1 flush 1')"
    ranks=3 waits 'an atomic between hosts, of which one has two ranks,' $profile 2 \
        'nocheck shared 2 [ fop 2 flush 2 ] unlock 2' ''
done
goes_on 'a lock on an allocated window of one host' openmpi 2 '[ exclusive 1 put 1 8 unlock 1 ]'
goes_on 'a lock on an allocated window of one host' tcp 2 '[ exclusive 1 put 1 8 unlock 1 ]'
waits 'a lock on a created window of one host' tcp 2 create '[ exclusive 1 put 1 8 unlock 1 ]'
goes_on 'the local completion of an accumulate' tcp 1 "$(timed 'sum 1 8 flush-local 1')"

# Open MPI's osc/sm: a call to synchronize takes 6 ns, and an operation 20 ns and 1 ns for 30 bytes.
for profile in openmpi tcp; do
    takes 0.0323 3 'a locked put on one host takes 6 + 20.3 + 6 ns' $profile 2 \
        'exclusive 1 put 1 8 unlock 1 [ exclusive 1 put 1 8 unlock 1 ]' ''
    takes 0.027 3 'a flushed fetch-and-op on one host takes 20.8 + 6 ns' $profile 2 \
        'shared 1 fop 1 flush 1 [ fop 1 flush 1 ] unlock 1' ''
done

# lasts PROFILE RANKS LINE...: microseconds from a barrier on one host to the end of the lines.
lasts() {
    trace "$2" '* win_allocate 8MiB' '* win_lock_all nocheck' '* barrier' '* pcontrol 1' "${@:3}" '* pcontrol 0' \
        '* win_unlock_all'
    seconds replay --profile "$1" --ppn "$2" t | awk '{ print $1 * 1e6 }'
}
exceeds() {
    awk -v left="$1" -v right="$2" 'BEGIN { if (left != "" && left + 0 > right) exit 0; print "# got " left; exit 1 }'
}

# 24 ranks share a cache of 400 GB/s. Alone, 128 KiB take 4.4 us, and their further 2047 lines 2047 X/10 = 28.7 us from
# another socket, or 8.2 us from this one.
mapfile -t gets < <(for rank in {0..47}; do echo "$rank get 0 $((rank << 17)) 128KiB"; done)
check 'mpich: 48 gets of 128 KiB on one host overlap: 28.7 us and the spread of a barrier' \
    near "$(lasts mpich 48 "${gets[@]}")" 29.5 5
gets=("${gets[@]/get/get_accumulate}")
check 'mpich: 48 atomic reads of 128 KiB take turns at the mutex: 24 x 8.2 + 24 x 28.7 + 47 wake-ups of 7 us' \
    near "$(lasts mpich 48 "${gets[@]/%/ no_op double}")" 1215 3

# each_add PROFILE RANKS: the microseconds in which one add follows another, when all ranks add to one word.
each_add() {
    local adds
    mapfile -t adds < <(yes '* fetch_and_op 0 0 sum int64' | head -n 20)
    lasts "$1" "$2" "${adds[@]}" | awk -v ranks="$2" '{ print $1 / 20 / ranks }'
}
for profile in mpich openmpi; do
    crowded=$(each_add $profile 128)
    check "$profile: among 128 ranks, an add to one word moves two lines: over 2C" exceeds "$crowded" 0.08
    check "$profile: adds to one word follow each other more slowly among 128 ranks than among 2" \
        exceeds "$crowded" "$(each_add $profile 2)"
done

# A column of 32768 doubles. Packing it takes 26.2 + 32768 x 1.5 ns = 75.4 us, and copying it 26.2 us.
column=('0 send 1 0 256KiB blocks=32768' '1 recv 0 0 256KiB blocks=32768')
check 'openmpi: a strided message on one host is packed, copied and unpacked: 2 x 75.4 + 26.2 + 1' \
    near "$(lasts openmpi 2 "${column[@]}")" 178 1
trace 2 '* win_allocate 1MiB' '0 win_lock 1 nocheck' '0 put 1 0 256KiB target_blocks=32768' '0 win_unlock 1'
check 'openmpi: a strided put between hosts is an RDMA operation for each block: 32767 x 101.5 ns + 21 + 10' \
    near "$(seconds replay --profile openmpi t)" 3357e-6 1

# same_in_replay PROFILE CALLS
same_in_replay() {
    local options=(--profile "$1" --ppn 32 --compute none) live
    live=$(seconds run -np 32 "${options[@]}" --record live.trace ./script "$2") &&
        near "$(seconds replay "${options[@]}" live.trace)" "$live" 0.0001
}
for profile in mpich openmpi; do
    check "$profile: a replay of contention on one host takes as long as its run" same_in_replay $profile \
        'lock-all times 5 fop 0 put next 512 flush 0 unlock-all exclusive 3 sum 3 64 unlock 3 fence get previous 4096 fence'
done

# transpose RANKS STEPS: an all-to-all by gets of 64 KiB.
transpose() {
    local lines=('* win_allocate 4MiB' '* win_fence') step rank k
    for ((step = 0; step < $2; step++)); do
        for ((rank = 0; rank < $1; rank++)); do
            for ((k = 0; k < $1; k++)); do
                lines+=("$rank get $(((rank + k) % $1)) $((rank << 16)) 64KiB")
            done
        done
        lines+=('* win_fence')
    done
    trace "$1" "${lines[@]}"
}
# The flow model takes minutes for several steps on 64 ranks, which SAMPLES=all adds.
sizes=(32\ {1,2,3} '64 1')
[ "${SAMPLES:-}" != all ] || sizes+=(64\ {2,3})
[ "${#as_sanitized[@]}" -eq 0 ] || sizes=('32 1')
for size in "${sizes[@]}"; do
    read -r count steps <<<"$size"
    transpose "$count" "$steps"
    for profile in ideal mpich openmpi fompi intelmpi cray-mpich noctua2; do
        flow=$(seconds replay --profile $profile --set net.model=flow t)
        check "$profile: the packet and the flow model agree on a transpose of $count ranks in $steps steps" \
            near "$(seconds replay --profile $profile t)" "$flow" 10
    done
done
