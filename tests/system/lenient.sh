#!/bin/bash
# What MPICH lets pass. MPICH 4.0.2 returns MPI_SUCCESS for each of these calls.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
build tolerated

pair=(rmasim run -np 2 --compute none)
is_refused() {
    run "${pair[@]}" --ppn 1 ./tolerated "$1"
    [ "$status" -ne 0 ] && grep -q 'MPI_ERR_.*--lenient' err
}
is_let_pass() {
    prints '^ok$' "${pair[@]}" --lenient --ppn 1 --profile "$2" ./tolerated "$1" &&
        grep -q 'Note .*MPI forbids that, and --lenient' err
}
for topic in no_locks noprecede request_in_fence flush_unlocked put_unlocked other_sign lock_exposed detach_early \
    attach_twice; do
    check "$topic is an error that names --lenient" is_refused $topic
    for profile in mpich tcp; do
        check "$topic is a caveat under --lenient and $profile" is_let_pass $topic $profile
    done
done
run "${pair[@]}" --lenient ./tolerated no_locks
check 'the caveat names the line, once for all ranks' [ "$(grep -c 'Rank 0 at tolerated.c:[0-9]*: .*no_locks' err)" -eq 1 ]

for topic in sum_of_bytes split_inter own_issend; do
    for ppn in 1 2; do
        check "$topic is as in MPICH, with $ppn a host" prints '^ok$' "${pair[@]}" --ppn $ppn ./tolerated $topic
    done
done
