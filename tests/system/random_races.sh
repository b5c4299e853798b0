#!/bin/bash
# Random legal programs have no race, and have just one once a synchronization is broken. PROGRAMS and SEED ask for more.
# shellcheck source=tests/system/races_lib.sh
. "$(dirname "$0")/races_lib.sh"

build random_races
instrument random_races instrumented -O2
profiles=(mpich openmpi fompi ideal tcp cray-mpich)

# A matrix has 32 columns of 4 bytes.
races_in_printed_column() {
    with_races 123 "$@" && field "(.races | length) == 1 and .races[0].offset % 128 == 4 * $(<out)"
}

for ((seed = ${SEED:-1}; seed < ${SEED:-1} + ${PROGRAMS:-24}; seed++)); do
    program=./random_races
    ((seed % 4)) || program=./instrumented
    options=(-np $((3 + seed % 5)) --ppn $((1 + seed / 2 % 3)) --profile "${profiles[seed / 4 % 6]}" --compute none)
    check "$program $seed has no race under ${options[*]}" is_clean run "${options[@]}" "$program" "$seed"
    check "$program $seed has one race, in the step with a flaw" races_in_printed_column run "${options[@]}" "$program" "$seed" flaw
done
