#!/bin/bash
# Loops that fetch and flush end at the right time, and do not switch processes in every turn.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build spinning
ideal=(rmasim run --platform "$STAR" --profile ideal --compute none --ppn 1)

slept_at_most() {
    [ "$(awk '{ print $1 }' out)" -le "$1" ]
}

# The flag is raised after 5000 us, and 1 us away. A turn on the rank's own memory takes at most 0.2 us, and two or
# three of them follow.
check "a wait on the rank's own memory" measures 5001.4 0.01 "${ideal[@]}" -np 2 ./spinning own
check "its 25,000 turns take few switches" slept_at_most 250
# Fetches reach rank 0 at 1, 3, 5 ... us. That of 5001 us returns at 5002, and the second read takes 2 us more.
check "a wait on another host's memory" measures 5004 0.1 "${ideal[@]}" -np 2 ./spinning other
check "its 2,500 turns take few switches" slept_at_most 150
check "a loop that also probes ends when the message comes" measures 5001.2 0.01 "${ideal[@]}" -np 2 ./spinning message
check "it takes few switches" slept_at_most 250
# 4000 round trips of 2 us, and 0.64 ns for the 8 bytes of each.
check "a counted loop pays for every turn, though the value changes" \
    measures 8002.6 0.01 "${ideal[@]}" -np 2 ./spinning counted
# The flag comes after 20 + 1 us.
check "a loop of epochs that cost nothing lets time pass" measures 21 1 "${ideal[@]}" -np 2 ./spinning epochs
# Rank 0 holds the lock for 5000 us. Each of 31 others is told (1 us), finds out (0.2), counts (2), holds it (20) and
# reads its successor (0.2). Before and after come 0.6 us of rank 0's own operations and a barrier of 5 us.
check "an MCS lock is handed on without delay" measures 5731 0.2 "${ideal[@]}" -np 32 ./spinning queue_lock

for compute in none measured; do
    for ppn in 1 2; do
        mpich=(rmasim run -np 2 --platform "$STAR" --ppn "$ppn" --compute "$compute")
        check "a rank sees its own stores, $ppn a host, compute $compute" prints sleeps "${mpich[@]}" ./spinning stores
        check "a wait under mpich ends, $ppn a host, compute $compute" prints sleeps "${mpich[@]}" ./spinning own
    done
done

build long_check -O0
check 'a long loop that counts in static variables is no spin' prints '^ok$' "${ideal[@]}" -np 2 ./long_check
