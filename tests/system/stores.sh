#!/bin/bash
# A plain store is seen at its time: a chain of 4 ranks that each work for 5 ms takes 20 ms.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

build store_chain -I"$BUILD_DIR/include"
sed 's/radical="0-16383"/radical="0-3" core="4"/' "$STAR" >four-cores.xml
chain=(rmasim run --platform four-cores.xml -np 4 --profile openmpi)

# A store that no call follows comes at the end of its computation, or in the midst of it.
for store in sync bare midway; do
    for window in shared large-shared; do
        for wait in sync probe sleep nothing fetch; do
            check "stated work, $store store to a $window window, wait with $wait" \
                measures 20 1.5 "${chain[@]}" --ppn 4 --compute none ./store_chain "$window" stated "$store" "$wait"
        done
    done
    for window in allocate large create dynamic; do
        for wait in fetch get; do
            check "stated work, $store store to a $window window, wait with $wait" \
                measures 20 0.5 "${chain[@]}" --ppn 1 --compute none ./store_chain "$window" stated "$store" "$wait"
        done
    done
done

build host_locks -I"$BUILD_DIR/include" -pthread
for lock in mutex semaphore barrier backoff; do
    check "3 ranks that hold a lock in their host's memory twice for 1 ms take 6 ms: $lock" \
        measures 6 0.5 rmasim run -np 3 --ppn 3 --compute none --wall-limit 2m ./host_locks "$lock"
done
check 'a mutex in a shared window ends under measured computation too' \
    measures 6 15 rmasim run -np 3 --ppn 3 --wall-limit 2m ./host_locks mutex

build own_stores
run rmasim run -np 4 --ppn 4 --json result.json ./own_stores
check 'four ranks that store in each turn of a loop do not wait for each other' \
    test "$(jq '.waits.polling < .time.computation / 2' result.json)" = true

if [ "${#as_sanitized[@]}" -gt 0 ]; then
    skip 'stores in measured work' 'the sanitizers make the engine late'
    exit 0
fi

# This machine's noise can only lengthen a measured chain, so one run in six must be right, and none too short.
is_timed() {
    for _ in {1..6}; do
        run "$@"
        [ "$status" -eq 0 ] && awk '{ exit !($1 >= 19) }' out || return 1
        near "$(cat out)" 20 5 && return
    done
    # On a machine that is busy throughout, a store that no call follows is placed late, and the summary must say so.
    [[ $* == *midway* ]] && grep -q 'the time may be off by' err
}
for store in sync bare midway; do
    while read -r ppn window wait; do
        check "measured work, $store store to a $window window, wait with $wait" \
            is_timed "${chain[@]}" --ppn "$ppn" ./store_chain "$window" measured "$store" "$wait"
    done <<'END'
4 shared sync
4 shared nothing
4 large-shared probe
1 allocate fetch
1 large get
1 create fetch
END
done
check "--exact times a store in measured work too" is_timed "${chain[@]}" --exact --ppn 4 ./store_chain shared measured midway sync

# A busy machine may be late to hold a rank, so one run in ten must be right.
build token_work
is_serial() {
    for _ in {1..10}; do
        measures 1 5 rmasim run -np 4 --ppn 4 ./token_work && return
    done
    return 1
}
check 'a rank that computes without a system call is held in time too' is_serial
