#!/bin/bash
# The examples check their own results.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

workloads=('counter 5' 'gups 300' 'halo 3 fence' 'halo 3 pscw' 'locks 10' 'transpose 1 16')
# Processes start slowly under the sanitizers, which learn nothing more from hundreds of them.
rank_counts=(1 2 7 64)
[ -n "${SANITIZERS:-}" ] || rank_counts+=(256)

# right_everywhere RANKS PROFILE 'PROGRAM ARGUMENTS'
right_everywhere() {
    local command ppn
    read -ra command <<<"$3"
    for ppn in 1 4; do
        prints "^${command[0]} ok " rmasim run -np "$1" --ppn "$ppn" --profile "$2" --platform "$FAT_TREE" \
            "./${command[0]}" "${command[@]:1}" || return
    done
}

repeats() {
    run rmasim run --compute none "$@" && [ "$status" -eq 0 ] && cat out err >first &&
        run rmasim run --compute none "$@" && cat out err | cmp - first
}

for workload in "${workloads[@]}"; do
    read -ra words <<<"$workload"
    build "${words[0]}"
    for ranks in "${rank_counts[@]}"; do
        for profile in ideal mpich; do
            check "$workload is right on $ranks ranks under $profile" right_everywhere "$ranks" "$profile" "$workload"
        done
    done
    check "$workload repeats bit for bit" repeats -np 16 --ppn 4 "./${words[0]}" "${words[@]:1}"
done

build processes
check "a run in which every rank prints repeats bit for bit" repeats -np 16 ./processes print
check "a run in which ranks race for shared memory repeats bit for bit" repeats -np 8 --ppn 8 ./processes race
check "addresses and libc's clocks repeat bit for bit" repeats -np 2 ./processes surroundings
