# shellcheck shell=bash
# Costs land on the user's own line, through libraries that are linked in each way.
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"
. "$SOURCE_DIR/tests/system/call_paths_lib.sh"

user=$SOURCE_DIR/tests/programs/layered.c toolkit=$SOURCE_DIR/tests/programs/toolkit.c
solve=$(marked "$user" solve) check=$(marked "$user" check) meet=$(marked "$toolkit" meet)

{
    "$MPICC" -O2 -fPIC -c "$toolkit" -o bare.o && "$MPICC" -O2 -g -fPIC -c "$toolkit" -o lined.o &&
        "$MPICC" -O2 -g -c "$user" -o user.o && "$MPICC" user.o bare.o -o static && "$MPICC" user.o lined.o -o whole &&
        mkdir bare lined && "$MPICC" -shared -s bare.o -o bare/libtoolkit.so &&
        "$MPICC" -shared lined.o -o lined/libtoolkit.so && "$MPICC" user.o "$PWD/bare/libtoolkit.so" -o shared &&
        "$MPICC" user.o "$PWD/lined/libtoolkit.so" -o own_shared && strip static -o stripped && strip -g static -o symbols
} || exit 1

# waits PLACE:FUNCTION:MILLISECONDS...: these are all the sites with a wait for a late rank, the longest first.
waits() {
    jq -r '.sites[] | select(.waits.collective > 5e-4) | "\(.source):\(.function):\(.waits.collective * 1000 | round)"' \
        result.json >out && diff <(printf '%s\n' "$@") out
}

# lands_on_user ARGUMENT...
lands_on_user() {
    simulates -np 2 "$@" && waits "$solve:solve:3" "$check:check:2"
}

lands_in_toolkit() {
    simulates -np 2 "$@" && waits "$meet:meet:5"
}

paths() {
    jq -S '[.sites[] | select(.call) | {call, source, function, path, count}] | sort' result.json
}

check "a static library without lines passes its costs to the user's lines, inlined or not" \
    lands_on_user --record trace ./static
check "the path has the library's frames, and ends at the user's" field "
    .sites[0].path | map([.function, .source, .user]) ==
        [[\"meet\", null, false], [\"toolkit_sync\", null, false], [\"solve\", \"$solve\", true]] and
    (.[0].address | startswith(\"meet+0x\"))"
check "two paths from one line are two sites" \
    field "[.sites[] | select(.source == \"$(marked "$user" twice)\") | [.count, (.path | length)]] | sort == [[6, 3], [6, 4]]"
paths >expected

same_paths() {
    run "$@" && [ "$status" -eq 0 ] && paths | diff expected - >out
}
for mode in '--carrier process --compute none' '--carrier process' '--carrier fiber' '--exact' '--passes 2'; do
    [[ $mode = *fiber && -n ${SANITIZERS:-} ]] && continue
    read -ra words <<<"$mode"
    check "the paths are the same with $mode" same_paths rmasim run -np 2 "${words[@]}" --json result.json ./static
done

check "a replay has the paths of its run" same_paths rmasim replay --json result.json --record again trace
check "a trace of a replay has them again" diff <(grep -v '^caveat' trace) <(grep -v '^caveat' again)
check "a trace with paths keeps version 1" has trace 'rmasim-trace 1$' "#@path [0-9]+ library=meet@.* user=solve@$solve$"
replays_without_paths() {
    grep -v '^#' trace >plain && seconds replay plain >out && waits "$solve:null:3" "$check:null:2"
}
check "a trace without its comments still has the user's lines" replays_without_paths
trace 1 '#@path 1 user=main@a.c:1' '#@path 2 library=@lib.so+0x1 user=m%40in@a.c:1' '0 barrier at=a.c:1 #@2' \
    '0 bcast 8 at=a.c:1' '0 scan 8 at=b.c:2 #@2' '#@pathway' '#@9'
seconds replay t >out
check "paths that are written by hand are read, and a mark that does not fit its line is passed over" \
    field '[.sites[] | select(.source) | [.call, .source, .function, [.path[].address]]] | sort == [
        ["MPI_Barrier", "a.c:1", "m@in", ["lib.so+0x1", null]], ["MPI_Bcast", "a.c:1", "main", [null]],
        ["MPI_Scan", "b.c:2", null, []]]'
trace 1 '#@path 1 main@a.c:1'
check "a malformed path is refused with its line" fails 125 't:4: the frame "main@a.c:1" is not user=' rmasim replay t

if command -v otf2-print >/dev/null && run rmasim replay --otf2 archive trace && [ "$status" -eq 0 ]; then
    check "OTF2 has the function and the path" \
        prints "\"solve\".*\"meet\+0x[0-9a-f]+ < toolkit_sync\+0x[0-9a-f]+ < solve at $solve\"" otf2-print archive/traces.otf2
else
    skip "OTF2 has the function and the path" "it needs OTF2"
fi

records_paths() {
    LSAN_OPTIONS=detect_leaks=0 UCX_TLS=self,sm fails 0 wrote \
        rmasim record -o real "$@" -- "${MPICC/mpicc/mpirun}" -np 2 "$program" && same_paths rmasim replay --json result.json real
}
program=./static
check "a recording under real MPICH has the same paths" records_paths

check "a shared library without lines passes its costs on" lands_on_user ./shared
check "a file with lines is the user's" lands_in_toolkit ./whole
check "a shared library with lines is the user's, outside the system's folders" lands_in_toolkit ./own_shared
check "--library-code takes a shared library" lands_on_user --library-code 'libtoolkit.so*' ./own_shared
check "--library-code takes a source file" lands_on_user --library-code programs/toolkit.c ./whole
check "a library's frames have their lines" \
    field ".sites[0].path | map(.source) == [\"$meet\", \"$(marked "$toolkit" toolkit_sync)\", \"$solve\"]"
paths >expected
program=./whole
check "a recording takes --library-code too" records_paths --library-code toolkit.c
check "--user-code wins over --library-code" lands_in_toolkit --library-code toolkit.c --user-code meet ./whole
simulates -np 2 --library-code check --library-code nowhere ./static
check "--library-code takes an inlined function" waits "$solve:solve:3" "$(marked "$user" main):main:2"
check "a pattern that fits nothing is named" diff <(grep -o 'code "[a-z]*" fits no' err) <(echo 'code "nowhere" fits no')
simulates -np 2 --library-code '*' ./whole
check "a run without code of the user says so, and has the library's line" \
    field ".sites[0].source == \"$meet\" and any(.assumptions[]; test(\"not traced back to your code\"))"

simulates -np 2 --library-code meet --library-code 'toolkit_*' ./symbols
check "without -g, costs land on the user's functions" \
    field '.sites[:2] | map(.function) == ["solve", "main"] and (.[0].source | startswith("solve+0x"))'

simulates -np 2 ./stripped
check "in a stripped program, one barrier is split by its callers" field '.sites[:2] |
    .[0].source == .[1].source and .[0].path[2] != .[1].path[2] and map(.waits.collective * 1000 | round) == [3, 2]'
check "the summary gives that split" grep -Eq 'MPI_Barrier at stripped\+0x.* (59|60) % of it comes from' <(tr -s '\n ' ' ' <err)
check "the summary says what would give the names" grep -q 'debug package.*-g would give' <(tr -s '\n ' ' ' <err)
paths >expected
check "processes give a stripped program the same paths" \
    same_paths rmasim run -np 2 --carrier process --json result.json ./stripped

mkdir .debug && objcopy --only-keep-debug static .debug/linked.debug &&
    objcopy --add-gnu-debuglink=.debug/linked.debug stripped linked
check "a separate debug file gives a stripped program its lines" lands_on_user ./linked
objcopy --only-keep-debug whole .debug/linked.debug
simulates -np 2 ./linked
check "the debug file of another build is not used" field '.sites[0] | .call == "MPI_Barrier" and .function == null'

receive=$(marked "$user" receive)
check "a deadlock names the user's line and the library's call" \
    fails 124 "rank 0, MPI_Recv in toolkit_receive at $receive:" rmasim run -np 2 ./static 1
check "an error names the user's line and the library's call" \
    fails 6 "rank 0, MPI_Recv in toolkit_receive at $receive: MPI_ERR_RANK" rmasim run -np 2 ./static 7

has_lines_of_cxx() {
    local source=$SOURCE_DIR/tests/programs/layered.cpp
    "${MPICC/mpicc/mpicxx}" -O1 -g "$source" -o cxx && simulates -np 2 ./cxx &&
        field "[.sites[] | select(.call == \"MPI_Barrier\") | [.source, .function]] | sort == ([
            [\"$(marked "$source" template)\", \"mesh::Grid::exchange\"],
            [\"$(marked "$source" bindings)\", \"mesh::Grid::exchange\"]] | sort)"
}
check "C++ has whole names, and its library and MPI's bindings pass their costs on" has_lines_of_cxx

# Such a walk takes many times as long as the calls that it passes. Of three runs, one is likely to be undisturbed.
least_computation() {
    for _ in 1 2 3; do
        seconds run -np 1 "$@" ./deep_calls >/dev/null && jq .time.computation result.json
    done | sort -g | head -n 1
}
build deep_calls
deep=$SOURCE_DIR/tests/programs/deep_calls.c
without_walks=$(least_computation)
check "the time of a walk is no computation" near "$(least_computation --library-code descend)" "$without_walks" 200
check "libgcc unwinds unusual frames, and a recursion's appear once" field ".sites[] | select(.call == \"MPI_Barrier\") |
    .source == \"$(marked "$deep" main)\" and (.path | length) == 3"

# has_factor MARK: a factor of 1,000 for the barrier at that line scales the computation.
has_factor() {
    printf '%s\n' 'rmasim-factors 1' '1 otherwise' "1000 MPI_Barrier $(marked "$deep" "$1")" >factors
    seconds run -np 1 --library-code descend --factors factors ./deep_calls >out &&
        field ".time.computation > 100 * $without_walks"
}
check "a factor applies at the user's line" has_factor main
check "a factor that was fitted to the library's line still applies" has_factor descend
