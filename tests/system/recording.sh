# shellcheck shell=bash
# run --record and --otf2.
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

here=(--platform "$STAR" --profile mpich --ppn 1)
there=(--platform "$FAT_TREE" --profile ideal --ppn 2)

# replays_alike RANKS COMPUTE PROGRAM...: leaves the recording in ./t.
replays_alike() {
    local live
    live=$(seconds run -np "$1" "${here[@]}" --compute "$2" --record t "${@:3}") &&
        near "$(seconds replay "${here[@]}" t)" "$live" 0.0001
}

# predicts RANKS PROGRAM...: from ./t.
predicts() {
    near "$(seconds replay "${there[@]}" --compute none t)" "$(seconds run -np "$1" "${there[@]}" --compute none "${@:2}")" 0.1
}

for workload in 'counter 20' 'gups 512' 'halo 5 fence' 'halo 5 pscw' 'locks 20' 'transpose 2 64'; do
    read -ra words <<<"./$workload"
    build "${words[0]#./}"
    check "$workload replays to its live time, with computation" replays_alike 12 measured "${words[@]}"
    check "a trace of $workload predicts another platform and profile" predicts 12 "${words[@]}"
    check "$workload replays to its live time, without computation" replays_alike 12 none "${words[@]}"
done
build probes
for probe in put:2 get-large:2 fetch-add:2 pipeline:2 incast-{large,small,mixed}:9 busy-target:2 lock{,-nocheck}:2 \
    {writers,readers}:9 writer-waits:3 fence:8 late-post:2; do
    check "the probe ${probe%:*} replays to its live time" replays_alike "${probe#*:}" none ./probes "${probe%:*}"
    check "a trace of the probe ${probe%:*} predicts another platform and profile" \
        predicts "${probe#*:}" ./probes "${probe%:*}"
done
build two_sided_mix -w
check "messages and collectives replay to their live time" replays_alike 5 none ./two_sided_mix
check "a trace of messages and collectives predicts another library's collectives on shared hosts" \
    near "$(seconds replay --profile openmpi --ppn 3 t)" \
    "$(seconds run -np 5 --profile openmpi --ppn 3 --compute none ./two_sided_mix)" 0.0001
check "collectives by host replay to their live time" near "$(seconds replay --profile mpich --ppn 3 t)" \
    "$(seconds run -np 5 --profile mpich --ppn 3 --compute none ./two_sided_mix)" 0.0001
check "a trace of messages and collectives predicts another platform and profile" predicts 5 ./two_sided_mix

build recorded
check "loops of tests replay to their live time" replays_alike 2 none ./recorded loops
check "each loop of tests is recorded as one wait" \
    has t '0 wait req=0 call=MPI_Test at=recorded.c' '0 probe 1 1 call=MPI_Iprobe' '0 win_wait call=MPI_Win_test'
check "a recorded loop of tests leaves no poll" lacks t ' poll '
check "a receive from any source is recorded with the source that it got" has t '0 irecv 1 0 4 wildcard'
check "a trace of loops of tests predicts another platform and profile" predicts 2 ./recorded loops
check "a loop on the clock and empty flushes replay to their live time" replays_alike 2 none ./recorded idling
slow=(--set progress.poll=70ns --set flush.cost=7us --compute none)
check "a recorded loop on the clock and empty flushes follow the costs of another profile" \
    near "$(seconds replay "${slow[@]}" t)" "$(seconds run -np 2 "${slow[@]}" ./recorded idling)" 2
check "every operation replays to its live time" replays_alike 2 none ./recorded operations
check "a trace has the arguments of every operation" \
    has t '0 put 0 0 64 blocks=4 target_blocks=2' '1 accumulate 1 40 16 max double' \
    '0 get_accumulate 0 42 8 no_op int64' '0 fetch_and_op 0 43 bxor uint32' '0 compare_and_swap 0 44 int32' \
    '0 win_set_name the%20cells'

live=$(seconds run -np 2 --compute none --record t ./recorded region)
check "a recorded region replays to its live time" near "$(seconds replay t)" "$live" 1
check "a recorded region has its ten steps" test "$(grep -c '^0 allreduce 56' t)" -eq 10
check "a recorded region has no transfer from outside it" lacks t '(put . .|send . .|recv . .|allreduce) 8 '
check "a recorded region has no more fences than it needs" test "$(grep -c '^0 win_fence' t)" -le 13
run rmasim run -np 2 --compute none --record t ./recorded ragged
check "a region that ranks open at different steps replays" fails 0 'predicted' rmasim replay t

run rmasim run -np 4 --compute none --record plain ./halo 20
run rmasim run -np 4 --compute none --record t.gz ./halo 20
check "a trace whose name ends in .gz is gzipped" cmp plain <(gunzip <t.gz)
mkdir outputs && echo good >outputs/t
untouched() {
    [ "$(ls -A outputs)" = t ] && [ "$(cat outputs/t)" = good ]
}
check "a recorded run that fails keeps its status" fails 3 . rmasim run -np 2 --record outputs/t ./recorded quitting
check "a run that fails leaves the old trace alone" untouched
check "a full disk under --record is an error" fails 125 'File too large' \
    bash -c "trap '' XFSZ; ulimit -f 8; rmasim replay --record outputs/t plain"
check "a full disk leaves the old trace alone" untouched
rmasim run -np 2 --record outputs/t ./recorded lingering &>log &
while [ ! -e started ] && kill -0 $!; do sleep 0.05; done
kill $!
wait $!
check "a recorded run ends with the signal that interrupts it" test $? -eq 143
check "an interrupted run leaves the old trace alone" untouched
check "a bad path for --record is refused" fails 125 'cannot write missing/t' rmasim run -np 2 --record missing/t ./halo
check "a bad path for --record keeps the program from running" test ! -s out

if ! type -P otf2-print >/dev/null || ! rmasim replay --quiet --otf2 archive plain 2>log; then
    check "without OTF2 the option says what to install # SKIP no OTF2" grep -q libotf2 log
    exit
fi

# Every operation completes once, after it began; calls nest; and each message has both its ends.
is_sound() {
    otf2-print -Werror --show-all archive/traces.otf2 >out 2>err && [ ! -s err ] && awk -v least="$1" '
        /^RMA_(PUT|GET|ATOMIC) / { pending[$2, $NF] = 1; operations++ }
        /^RMA_OP_COMPLETE_NON_BLOCKING/ { if (!pending[$2, $NF]--) bad++; completions++ }
        /^ENTER/ { if (depth[$2]++) bad++ }
        /^LEAVE/ { if (--depth[$2]) bad++ }
        /^MPI_I?SEND / { messages++ }
        /^MPI_I?RECV / { messages-- }
        /INVALID/ { bad++ }
        END { exit bad || messages || operations != least || completions != operations }' out
}
exports() {
    run rmasim "$2" --otf2 archive "${@:3}" && [ "$status" -eq 0 ] && is_sound "$1"
}
check "OTF2 of fences is sound" exports $((4 * 3 * 4)) run -np 4 ./halo 3 fence
check "OTF2 of post and start is sound" exports $((4 * 3 * 4)) run -np 4 ./halo 3 pscw
check "OTF2 has a put's target, size and source line" \
    has out 'RMA_PUT +0 .*Remote: 2 .*Bytes: 4096' 'RMA_GROUP_SYNC' ' .*halo.c:'
check "OTF2 of locks is sound" exports $((3 * 5 * 2)) run -np 3 ./locks 5
check "OTF2 of every operation is sound" exports $((2 * 10)) run -np 2 ./recorded operations
check "OTF2 of messages and collectives is sound" exports 0 run -np 3 ./two_sided_mix
check "OTF2 of a region has only its operations" exports $((2 * 10 * 3)) run -np 2 ./recorded region
check "OTF2 of every kind of line is sound" exports 10 replay "$SOURCE_DIR/tests/traces/version-1.trace"
cp -r archive earlier
check "a full disk under --otf2 is an error" fails 125 'cannot write .*archive' \
    bash -c "ulimit -f 1; rmasim replay --quiet --otf2 archive '$SOURCE_DIR/tests/traces/version-1.trace'"
check "a full disk leaves the old OTF2 archive alone" diff -r archive earlier
check "a full disk leaves nothing beside the old OTF2 archive" test "$(echo archive*)" = archive
check "--otf2 refuses a folder with other files" fails 125 'would be lost' rmasim replay --otf2 outputs plain
check "a folder that --otf2 refuses is untouched" untouched
