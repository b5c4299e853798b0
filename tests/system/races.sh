#!/bin/bash
# --races finds each kind of race at its lines, and nothing in legal programs, whose times it leaves as they are.
# shellcheck source=tests/system/races_lib.sh
. "$(dirname "$0")/races_lib.sh"

# It frees memory that is in use, at which AddressSanitizer would stop it.
(as_sanitized=() && build races)
for name in races_alone counter gups halo locks ring tasks transpose spin_locks random_rma; do
    build "$name"
done
instrument races unoptimized -O0
instrument races optimized -O2
instrument racing_threads threads -O1 -fopenmp
instrument spin_locks instrumented_locks -O2

# labelled SOURCE SEES_LOADS: the pairs of lines that the comments name. A store that only a checksum shows has line 0.
labelled() {
    awk -v sees_loads="$2" 'match($0, /\/\* race\*?: [a-z ]+\*\//) {
        count = split(substr($0, RSTART, RLENGTH), words, " ")
        for (i = 3; i < count; i++)
            if (sees_loads || words[2] == "race:") { if (!(words[i] in first)) first[words[i]] = NR; last[words[i]] = NR }
            else unseen[words[i]]
    }
    END { for (name in first) print name in unseen ? 0 " " first[name] : first[name] " " last[name] }' "$SOURCE_DIR/tests/programs/$1.c" | sort
}

# finds_labelled SOURCE SEES_LOADS ARGUMENT...
finds_labelled() {
    with_races 123 run "${@:3}" racy &&
        jq -r '.races[] | [.accesses[] | .source // ":0" | sub(".*:"; "") | tonumber] | sort | join(" ")' result.json | sort |
        diff - <(labelled "$1" "$2") >out
}

for settings in 'races 0 --compute none' 'races 0 --profile openmpi --carrier process' 'unoptimized 1 --compute none' \
    'optimized 1 --profile fompi'; do
    read -r program sees_loads options <<<"$settings"
    read -ra options <<<"-np 4 --ppn 2 $options"
    check "the legal programs have no race: $settings" is_clean run "${options[@]}" "./$program" legal
    check "the racy programs have the labelled races: $settings" finds_labelled races "$sees_loads" "${options[@]}" "./$program"
done
check "threads that meet have no race" is_clean run -np 2 --compute none ./threads legal
check "threads that do not meet have the labelled races" finds_labelled racing_threads 1 -np 2 --compute none ./threads
run rmasim run -np 2 --json result.json ./threads racy
check "an instrumented program runs without --races" [ "$status" -eq 0 ]
check "its report has no races, and warns of its computation" field \
    '(has("races") | not) and .carrier == "process" and any(.caveats[]; test("fsanitize"))'
check "fibers are refused for an instrumented program" fails 125 'fsanitize=thread|AddressSanitizer' \
    rmasim run -np 4 --carrier fiber ./optimized

tells_race_before_failure() {
    rm -f result.partial.json
    with_races 123 run -np 2 --compute none "$@" && grep -q '^Race 1' err &&
        jq -e '(.races | length) == 1 and (.partial.reason | test("^rank 0"))' result.partial.json >/dev/null
}

for failure in 'auto assert' 'process abort' 'auto exit'; do
    check "a race just before a failure is in the partial report: $failure" \
        tells_race_before_failure --carrier "${failure% *}" ./races_alone "${failure#* }"
done
if [ -n "${SANITIZERS:-}" ]; then
    skip "the cost of a step does not grow with the steps before it" "it needs fibers"
else
    check "the cost of a step does not grow with the steps before it" \
        is_clean run -np 2 --compute none --wall-limit 20 ./races_alone long
fi

predicts_alike() {
    run rmasim run --compute none --json plain.json "$@" && mv out plain.out &&
        is_clean run --compute none "$@" && cmp -s out plain.out &&
        jq -e --slurpfile plain plain.json 'del(.races) == $plain[0]' result.json >/dev/null
}

for command in 'counter 20' 'gups 300' 'halo 5 fence' 'halo 5 pscw' 'locks 30' 'ring' 'tasks lock' 'transpose 2 16' \
    'spin_locks ticket 20' 'spin_locks tas 20' 'spin_locks mcs 20' 'instrumented_locks mcs 20' 'random_rma 1 2' 'races legal' \
    'optimized legal'; do
    read -ra words <<<"$command"
    check "$command has no race, and the same results with --races" predicts_alike -np 6 --ppn 2 "./${words[0]}" "${words[@]:1}"
done

{
    printf '%s\n' 'rmasim-trace 1' 'ranks 3' {0..2}' '{init,'win_allocate 64',win_fence}
    printf '%s\n' '1 put 0 8 16' '2 get 0 20 8' '2 put 0 0 8 target_blocks=2' {0..2}' '{win_fence,win_free,finalize}
} >conflict.trace
check "a replay finds a race" with_races 123 replay conflict.trace
check "it names the lines, the bytes and the missing call" field '.races | length == 1 and (.[0] |
    ([.accesses[].source] | sort) == ["conflict.trace:12", "conflict.trace:13"] and .rank == 0 and .window == 0 and
    .offset == 20 and .bytes == 4 and .count == 1 and (.missing | test("MPI_Win_fence")))'
check "it says what its trace cannot show" field 'any(.caveats[]; test("no loads")) and any(.caveats[]; test("scattered"))'
check "a saved report shows its races" prints '^Race 1, on 4 bytes from byte 20' rmasim report result.json
run rmasim run -np 4 --compute none --record locks.trace ./spin_locks mcs 5
check "a recorded queue lock has no race" is_clean replay locks.trace

printf '\xef\xbb\xbf# On purpose\r\nMPI_Get conflict.trace:12\r\n' >pair.txt
echo 'MPI_Get conflict.trace:13' >other.txt
echo 'buffers' >function.txt
echo 'store MPI_Put' >store.txt
echo 'a b c' >wrong.txt
check "a pair of patterns suppresses a race" is_clean replay --race-suppressions pair.txt conflict.trace
check "the report counts what is suppressed" grep -q 'no race, besides 1 suppressed' err
check "two patterns for one access suppress nothing" with_races 123 replay --race-suppressions other.txt conflict.trace
check "a function's name suppresses its races" fails 123 'besides 3 suppressed' \
    rmasim run -np 4 --compute none --races --race-suppressions function.txt ./races racy
check "the pattern store matches one that only a checksum shows" fails 123 'besides 1 suppressed' \
    rmasim run -np 4 --compute none --races --race-suppressions store.txt ./races racy
check "a line of three patterns is refused" fails 125 'wrong.txt:1: ' \
    rmasim replay --races --race-suppressions wrong.txt conflict.trace
check "suppressions need --races" fails 125 'needs --races' rmasim replay --race-suppressions pair.txt conflict.trace

peak_kib() {
    /usr/bin/time -f %M -o peak rmasim run -np 8 --compute none -q --races "$@" >out 2>err && cat peak
}

if [ -n "${SANITIZERS:-}" ] || [ ! -x /usr/bin/time ]; then
    skip "a longer run takes no more memory" "it needs GNU time, and a heap that is used again"
else
    check "ten times as many locks take no more memory" near "$(peak_kib ./locks 4000)" "$(peak_kib ./locks 400)" 5
    check "ten times as many epochs take no more memory" near "$(peak_kib ./halo 2000 pscw 8)" "$(peak_kib ./halo 200 pscw 8)" 5
fi
