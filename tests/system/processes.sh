#!/bin/bash
# Ranks as processes: what they see, and every way in which a run can end.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build processes -w
line_of_barrier=$(grep -n 'the last call' "$SOURCE_DIR/tests/programs/processes.c" | cut -d: -f1)
printf '#!/bin/sh\n"$@"\nexit $?\n' >wrapper
chmod +x wrapper

outputs() {
    local expected=$1
    shift
    run "$@"
    [ "$status" -eq 0 ] && [ "$(xargs <out)" = "$expected" ]
}

# A barrier alone creates the window, so that all ranks start their puts at once.
check "output appears in simulated order" outputs '3 2 1 0' \
    rmasim run -np 4 --compute none --set window.setup=minimal --set window.exchange=0 ./processes print
check "a rank knows its host and its cores" prints '^rank 3 is 3 of 4 on node-1 with 1 threads' \
    env -u OMP_NUM_THREADS rmasim run -np 4 --platform "$STAR" --ppn 2 ./processes surroundings
echo hello | rmasim run -np 2 ./processes surroundings >out 2>err
check "rank 0 alone gets standard input" test "$(grep -c -e '^rank 0 .*hello' -e '^rank 1 .*nothing' out)" = 2
check "a rank may fork, and run commands" outputs '7 8 7 8' rmasim run -np 2 ./processes children
check "a queue and the mail may overflow" outputs '0 wrong 0 wrong' rmasim run -np 2 ./processes flood
cores=$(env -u OMP_NUM_THREADS nproc)
check "threads that compute after many quick calls get all of this machine's cores" \
    outputs "$cores cores $cores cores" rmasim run -np 2 ./processes cores "$cores"
check "a program without MPI runs, with a warning" fails 0 'No rank called MPI_Init' rmasim run -np 2 true

for compute in measured none; do
    for launcher in '' ./wrapper env; do
        simulate=(rmasim run -np 3 --compute "$compute" ${launcher:+"$launcher"} ./processes)
        how="$compute${launcher:+, through $launcher}"
        check "a run ends well ($how)" fails 0 '3 ranks' "${simulate[@]}" print
        check "a crash names the rank and its last call ($how)" \
            fails 139 "rank 1 .*MPI_Barrier at processes.c:$line_of_barrier" "${simulate[@]}" crash 11
    done
    simulate=(rmasim run -np 3 --compute "$compute" ./processes)
    check "a rank's death by SIGKILL names the rank ($compute)" \
        fails 137 'rank 1 was killed by signal 9' "${simulate[@]}" crash 9
    check "an early exit gives its status ($compute)" \
        fails 5 'rank 1 exited with status 5 without MPI_Finalize' "${simulate[@]}" exit 5
    check "an early exit with status 0 is a failure ($compute)" \
        fails 1 'rank 1.*without MPI_Finalize' "${simulate[@]}" exit 0
    check "MPI_Abort gives its code ($compute)" fails 42 'rank 1, MPI_Abort at processes.c' "${simulate[@]}" abort 42
    check "a failure after MPI_Finalize is passed on ($compute)" \
        fails 3 'rank 1 exited with status 3$' "${simulate[@]}" return 3
    check "the prediction stands despite a failure after MPI_Finalize ($compute)" grep -q '3 ranks' err
    check "a deadlock says who waits for whom ($compute)" \
        fails 124 'rank 2, MPI_Recv at processes.c:[0-9]+: waits .*rank 0' "${simulate[@]}" deadlock
    check "a wild buffer ends the run ($compute)" fails 1 'rank 0 .*buffer.*MPI_Bcast' "${simulate[@]}" wild
    check "--time-limit ends a run ($compute)" fails 124 'limit of 0.001 simulated' \
        rmasim run -np 2 --compute "$compute" --time-limit 1ms ./processes loop
    check "--wall-limit ends a run ($compute)" fails 124 'limit of 0.3 seconds of wall time' \
        rmasim run -np 2 --compute "$compute" --wall-limit 0.3 ./processes spin
done
check "a rank can run only one MPI program" fails 1 'only one MPI program' \
    rmasim run -np 2 sh -c './processes nothing && ./processes nothing'

# A scribble may be harmless, or make a wrong program of a right one. But rmasim itself must end, and not by a signal.
survives_scribbles() {
    local seed refusals=0
    for seed in $(seq 25); do
        run rmasim run -np 3 --compute "$1" --time-limit 1s ./processes scribble "$seed"
        [ "$status" -eq 0 ] || grep -q '^rmasim: ' err || return
        [ "$status" -eq 0 ] || refusals=$((refusals + 1))
    done
    [ "$refusals" -gt 0 ]
}
check "a rank that scribbles over its queue ends the run with a message" survives_scribbles none
check "a scribble over a queue ends the run with a message while ranks run side by side" survives_scribbles measured

# await CONDITION...: the limit only catches a hang.
await() {
    for _ in $(seq 1200); do
        "$@" && return
        sleep 0.05
    done
    return 1
}

has_lines() {
    [ "$(wc -l <"$2")" -ge "$1" ]
}

ranks_are_gone() {
    ! ps -o stat= -p "$(xargs <out | tr ' ' ,)" | grep -qv Z
}

# leaves_nothing SIGNAL rmasim|rank STATUS [LAUNCHER]
leaves_nothing() {
    echo good >kept.json
    : >out
    # A background job would ignore SIGINT.
    env --default-signal=INT rmasim run -np 4 --json kept.json "${@:4}" ./processes loop >out 2>err &
    local engine=$!
    await has_lines 4 out
    if [ "$2" = rmasim ]; then kill "-$1" "$engine"; else kill "-$1" "$(tail -n 1 out)"; fi
    wait "$engine" 2>/dev/null
    [ $? -eq "$3" ] && await ranks_are_gone && [ "$(cat kept.json*)" = good ]
}
check "no rank outlives Ctrl-C" leaves_nothing INT rmasim 130
check "no rank outlives a SIGKILL to rmasim" leaves_nothing KILL rmasim 137
check "no rank that a script started outlives a SIGKILL to rmasim" leaves_nothing KILL rmasim 137 ./wrapper
check "a rank that is killed from outside ends the run" leaves_nothing KILL rank 137

closed_pipe() {
    env --default-signal=PIPE rmasim run -np 4 yes 2>err | head -n 1 >out
    [ "${PIPESTATUS[0]}" -eq 141 ] && grep -q 'signal 13' err
}
check "a closed pipe ends the run" closed_pipe

side_by_side() {
    local copy
    for copy in 1 2 3; do
        rmasim run -np 8 --compute none ./processes print >"copy$copy" 2>&1 &
    done
    wait
    grep -q '8 ranks' copy1 && cmp copy1 copy2 && cmp copy1 copy3
}
check "simulations run side by side" side_by_side

check "one rank can run under a tool" prints '^rank 1 is 1 of 2 .* with 77 threads' \
    rmasim run -np 2 --debug 1 --debugger 'env OMP_NUM_THREADS=77' ./processes surroundings
check "the ranks that --debug does not name run without the tool" test "$(grep -c 77\ threads out)" = 1
