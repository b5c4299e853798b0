#!/bin/bash
# MPI_THREAD_MULTIPLE, against arithmetic: four threads on each of two ranks. A message takes L = 1 us.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"
build threads -I"$BUILD_DIR/include" -pthread

on=(--platform "$STAR" --ppn 1 --profile ideal)
pair=(rmasim run -np 2 --compute none "${on[@]}")

# takes MICROSECONDS TOPIC DESCRIPTION OPTION...: and its trace replays to the same time.
takes() {
    check "$3" measures "$1" 0.5 "${pair[@]}" --record t --json live.json "${@:4}" ./threads "$2"
    check "$2: the replay takes as long" \
        near "$(seconds replay "${on[@]}" "${@:4}" t)" "$(jq .simulated_seconds live.json)" 0.01
}
takes 102 after_computing 'a thread in a receive does not stop one that computes and sends: 100 + 2L'
takes 102 after_sleeping 'nor one that sleeps: 100 + 2L'
takes 401 side_by_side 'threads compute side by side: 400 + L'
check 'their time counts as computation' field '.time.computation > 2 * 390e-6'
takes 400 in_a_chain 'threads that wake each other compute in turn: 4 x 100'
takes 20 flushes 'the round trips of four threads overlap: 10 x 2L'
takes 220 flushes "but they share the library's CPU path: 10 x (4 x 5 + 2L)" --set rma.issue=5us
takes 104.1 held_lock 'a thread that waits for a lock does not stop its sibling: 100 + L, l to release, L, and 2L to unlock'
takes 401 partitions 'partitions go when the last is ready: 400 + L'
takes 200 callbacks 'a callback may wait for a sibling: 2 x 100'
served=(--set progress.mode=mpi --set accumulate.nic-types=none)
takes 101 without_poller 'threads that compute serve nothing: 100 + L' "${served[@]}"
takes 101 beside_storage 'nor does one that waits for the storage: 100 + L' "${served[@]}" --set storage.latency=100us
check 'one that polls meanwhile does: 10 + 2L' measures 12 1 "${pair[@]}" "${served[@]}" ./threads with_poller
check 'a thread waits for a generalized request until its sibling completes it' \
    measures 100 0.5 "${pair[@]}" ./threads generalized
takes 50003 after_timeout "a sibling's wait times out on time: 1 + 50,000 + 2L"
check 'the receive meanwhile counts as waiting' field '.time.computation < 1e-3'
takes 102 beside_ticks 'a thread that ticks in the background holds nobody up: 100 + 2L'
check 'unmeasured computation of a sibling takes no time: 2L' measures 2 1 "${pair[@]}" ./threads after_burning
check 'threads that spin on each other get through' prints '^[0-9]' rmasim run -np 2 --compute none "${on[@]}" ./threads spinning
check 'and the summary says that their time is unsure' grep -q 'depend on this machine' err
check 'measured computation of a sibling takes its CPU time' \
    measures 30000 15 rmasim run -np 2 "${on[@]}" ./threads after_burning
check 'and the summary says how roughly' grep -q 'Threads of a rank were at work' err
check 'so does that of a thread which has ended' measures 30000 15 rmasim run -np 2 "${on[@]}" ./threads after_child
run rmasim run -np 2 "${on[@]}" --json result.json ./threads beside_sleeper
check "beside a sleeping thread, the library's own system calls are no computation: under 5,000 x 2 us" \
    field '.simulated_seconds < 10e-3'
run "${pair[@]}" ./threads in_a_chain funneled
check 'below MPI_THREAD_MULTIPLE, the summary says that stated computation was ignored' grep -q 'was ignored in a thread' err

for profile in ideal mpich openmpi tcp; do
    for topic in results constructors; do
        for ppn in 1 2; do
            options=(-np 2 --compute none --platform "$STAR" --profile "$profile" --ppn "$ppn")
            check "$topic are right under $profile, with $ppn a host" prints . rmasim run "${options[@]}" ./threads $topic
        done
        mv out first
        check "$topic under $profile repeat" prints "^$(<first)$" rmasim run "${options[@]}" ./threads $topic
    done
done

check 'a deadlock names the call of each thread' \
    fails 124 'one in MPI_Recv at threads.c:[0-9]+ waits .*tag 7; one in MPI_Recv .*tag 8' "${pair[@]}" ./threads deadlock

trace 2 '0 recv 1 0 0 thread=1' '0 send 1 0 0 thread=1'
check "a trace must wait for a thread's call before its next" fails 125 't:6: .*thread 1 is still in' rmasim replay t
