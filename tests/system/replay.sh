# shellcheck shell=bash
# Trace files: what they mean, how people save them, and what is refused.
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

ideal=(--platform "$STAR" --profile ideal --ppn 1)
generate=$SOURCE_DIR/tools/generate-trace
example=$SOURCE_DIR/traces/locked-update.trace

# takes MICROSECONDS [OPTION...] TRACE
takes() {
    near "$(seconds replay "${ideal[@]}" "${@:2}")" "${1}e-6" 0.1
}

# The window costs a barrier of L = 1 us, and 1 MiB takes M = 83.886 us: L + M + 2L.
trace 2 '* win_allocate 1MiB' '0 win_lock 1 nocheck' '0 put 1 0 1MiB' '0 win_unlock 1'
check "a put takes a round trip and its bytes' time" takes 86.886 t
speed=$(sed -n 's/.*speed="\([0-9]*\)Gf".*/\1/p' "$STAR")
trace 1 '0 compute 3us' "0 compute ${speed}000" '0 sleep 10us' '0 compute 100us stated' '0 spin 1ms'
check "computation in time and in flops, a sleep and a spin add up" takes 1114 t
check "--compute none keeps only what is stated, slept or spun" takes 1110 --compute none t
check "faster hosts shorten computation alone" takes 1062 --set cpu.speed-scale=2 t
trace 1 '0 poll 100'
check "a poll costs what the profile says" takes 20 --set progress.poll=200ns t
# Two barriers of 2L. Each holder needs 2L to get, 10 us and 2L to put; the first lock takes 2L, a hand-over 2L, and
# the last unlock 2L.
check "the example by hand takes two turns at the lock" takes 38 "$example"

for file in "$SOURCE_DIR"/traces/*.trace* "$SOURCE_DIR"/tests/traces/*.trace; do
    check "${file#"$SOURCE_DIR"/} replays" fails 0 'predicted time' rmasim replay "$file"
done
every=$SOURCE_DIR/tests/traces/version-1.trace
run rmasim replay --record again "$every"
check "a trace's caveat reaches the summary" grep -q 'with 100% of its text' err
check "every kind of line is recorded as it was read" \
    diff <(sed 's/caf%C3%A9/café/' "$every" | grep '^[0-9]') <(grep '^[0-9]' again)

saved_as() {
    [ "$(seconds replay "$1")" = "$clean" ]
}
clean=$(seconds replay "$example")
sed 's/$/\r/' "$example" >crlf
printf '\357\273\277' | cat - "$example" >marked
sed 's/ /\t /g; s/^/  /; s/$/ \n/' "$example" >'blanks é.trace'
head -c -1 "$example" >unended
gzip <crlf >zipped
{ head -2 "$example" && tail -n +3 "$example" | sort -s -r -k1,1; } >sorted
for file in crlf marked 'blanks é.trace' unended zipped sorted; do
    check "a trace saved as $file gives the same time" saved_as "$file"
done
check "a trace that comes through a pipe gives the same time" saved_as <(cat "$example")
iconv -t UTF-16 "$example" >wide
check "a trace in UTF-16 is refused as such" fails 125 'wide:1: .*UTF-16' rmasim replay wide

# refuses LINE PATTERN TRACE_LINE...: of two ranks, whose lines begin at 5.
refuses() {
    trace 2 "${@:3}"
    check "refused: $2" fails 125 "^rmasim: t:$1: .*$2" rmasim replay t
}
window=('* win_allocate 64' '0 win_lock_all')
refuses 5 'no action "barier"' '0 barier'
refuses 5 'did you mean win_fence' '0 MPI_Win_fence'
refuses 5 'the rank is "2"' '2 barrier'
refuses 5 'ends before its action' '0'
refuses 5 'ends before "BYTES"; expected: put TARGET DISPLACEMENT BYTES' '0 put 1 0'
refuses 5 'unexpected word "exclusiv"' '0 win_lock 1 exclusiv'
refuses 5 'unexpected key "window"' '0 win_fence window=1'
refuses 5 'win= is given twice' '0 win_fence win=0 win=1'
refuses 5 'has a comma' '0 compute 1,5us'
refuses 5 'no whole number of bytes' '0 send 1 0 1.5'
refuses 5 'empty place' '0 win_post 0, 1'
refuses 5 'none of byte, int8' '0 accumulate 1 0 8 sum long'
refuses 5 'cannot apply bxor to double' '0 accumulate 1 0 8 bxor double'
refuses 5 'no whole number of int64' '0 accumulate 1 0 12 sum int64'
refuses 5 'no MPI function' '0 barrier call=MPI_Barier'
refuses 5 'starts request 4' '0 wait req=4'
refuses 5 'no request from 1 to 0' '0 wait 1 0 0'
refuses 6 'both with and without req=' '0 isend 1 0 8' '0 isend 1 0 8 req=1'
refuses 6 'both with and without req=' '0 isend 1 0 8 req=1' '0 waitall'
refuses 5 'second init' '0 init'
refuses 6 'after its finalize' '0 finalize'
refuses 5 'cannot be freed' '0 comm_free'
refuses 5 'no window 0' '0 win_fence'
refuses 5 'no communicator 7' '0 barrier comm=7'
refuses 5 'no probe has matched' '0 mrecv 0 8'
refuses 6 'same collective calls' '0 barrier' '1 bcast 8'
refuses 6 'longer than the receive' '0 send 1 0 16' '1 recv 0 0 8'
refuses 7 'no epoch' '* win_allocate 64' '0 put 1 0 8'
refuses 8 'miss the 64 bytes' "${window[@]}" '0 put 1 60 8'
refuses 8 'inside an epoch' "${window[@]}" '0 win_free'
refuses 9 'not among the targets' '* win_allocate 64' '1 win_post 0' '0 win_start 1' '0 put 0 0 8'

trace 2 '0 recv 1 5 8 at=ring.c:12'
check "a deadlock in a trace gets its report" \
    fails 124 'rank 0, MPI_Recv at ring.c:12.*from rank 1 with tag 5' rmasim replay t
trace 2 '0 recv 1 5 8'
check "a deadlock's report names the trace's line if there is no site" \
    fails 124 'rank 0, MPI_Recv at t:5' rmasim replay t

every_cut_is_refused() {
    for ((size = 0; size < $(wc -c <t) - 1; size += 3)); do
        head -c $size t >short
        fails 125 '^rmasim: short:[0-9]+: ' rmasim replay short || return
    done
}
trace 2 '* barrier'
check "a trace cut anywhere is refused" every_cut_is_refused
gzip <t | head -c -6 >short
check "a gzipped trace that was cut is refused" fails 125 'short.*damaged' rmasim replay short
sed -i '1s/1/3/' t
check "a trace of a later version is refused as such" fails 125 't:1: .*version 3' rmasim replay t
check "an -np that differs from the trace's ranks is refused" fails 125 'has 3 ranks' rmasim replay -np 4 "$example"
cp "$example" own
check "a replay refuses to record over its own trace" fails 125 'own' rmasim replay --record own own
check "a trace that was named as the output too stays as it was" cmp own "$example"

# The sanitizers need more address space than any cap leaves.
cap='ulimit -v 500000'
bash -c "$cap; rmasim --version" &>/dev/null || cap=:
past_limit() {
    check "past a limit: $1" fails 125 "^rmasim: t:[0-9]+: .*$1" bash -c "$cap; rmasim replay t"
}
printf 'rmasim-trace 1\nranks 4194305\n' >t && past_limit 'from 1 to 4194304'
printf 'rmasim-trace 1\nranks 4194304\n0 init\n' >t && past_limit '(was the trace cut|not enough memory)'
trace 1 '0 send 0 0 2TiB' && past_limit '1 TiB'
trace 1 '0 sleep 21d' && past_limit '20 days'
trace 1 '0 compute 1e16' && past_limit 'flops'
trace 1 '0 ibarrier req=4194304' && past_limit 'from 0 to 4194303'
trace 2 '0 win_post 0-1,0-1' && past_limit "more than the trace's 2 ranks"
trace 1 "0 barrier at=$(printf '%05000d' 0)" && past_limit '4096 bytes'
trace 1 "0 barrier $(seq -s ' ' 100)" && past_limit 'words'
{ trace 1 && yes 'caveat again' | head -101 >>t; } && past_limit '100 caveats'
{ printf 'rmasim-trace 1\nranks 1\n' && head -c 17000000 /dev/zero | tr '\0' 1; } >t && past_limit '16 MiB'

warns() {
    trace 2 '* win_allocate 64' '0 win_lock_all' "${@:2}" '0 win_unlock_all'
    fails 0 "$1" rmasim replay t
}
check "a work counter in a trace gets a caveat" warns 'may differ from a live run' '0 fetch_and_op 1 0 sum int64'
check "a loop on a fetched value in a trace gets a caveat" \
    warns 'fetched value' '0 get 1 0 8' '0 win_flush 1' '0 get 1 0 8'
check "a loop on window memory in a trace gets a caveat" warns 'loop of polls' '0 poll 1000'
check "a trace of plain gets and puts replays" warns 'predicted' '0 get 1 0 8' '0 get 1 8 8' '0 put 1 8 8' '0 get 1 8 8'
check "plain gets and puts in a trace get no caveat" lacks err 'may differ'

# pages TRACE: the page faults of a replay with few open files, as the least of three. They count the pages that it
# touches. Peak resident memory would not do: it is mostly shared libraries, and varies by 4 % from run to run.
pages() {
    : >faults
    for _ in 1 2 3; do
        (ulimit -n 32 && command time -a -o faults -f %R rmasim replay --quiet "$1") || return
    done
    sort -n faults | head -n 1
}
"$generate" halo 64 steps=50 >brief
"$generate" halo 64 steps=500 >long
if [ "$cap" = : ] || ! type -P time >/dev/null; then
    skip "memory does not grow with the trace" "it needs GNU time, and no sanitizers"
else
    check "memory does not grow with the trace" near "$(pages long)" "$(pages brief)" 3
fi
mkdir temporary
check "a full temporary folder is named" fails 125 'temporary file in temporary' \
    bash -c "trap '' XFSZ; ulimit -f 16; TMPDIR=temporary rmasim replay long"
check "nothing is left in a temporary folder that was full" rmdir temporary

# With 4 puts of 125,000 bytes (10 us each) through one link, a step is a post L, the data 40 us + 2L, and a complete L.
"$generate" halo 16 steps=1 bytes=125000 >one
"$generate" halo 16 steps=11 bytes=125000 >eleven
check "a generated halo step takes its bytes' time" near \
    "$(awk "BEGIN { print $(seconds replay "${ideal[@]}" eleven) - $(seconds replay "${ideal[@]}" one) }")" 440e-6 3
for pattern in 'halo 7 sync=fence compute=1us' 'random-access 5 steps=9 batch=4' 'hot-spot 1' 'hot-spot 3 sync=lock'; do
    read -ra words <<<"$pattern"
    check "generated $pattern replays" fails 0 'predicted time' rmasim replay <("$generate" "${words[@]}")
done
check "the generator names a wrong key" fails 125 'does not take "step=3"' "$generate" halo 4 step=3

# Rank 1 has 1,000 doubles after 5 us + L + 0.64 us, which only its last test waits for. Then it sleeps.
printf '%s\n' '0 init' '0 sleep 5e-6' '0 send 1 3 1000 0' '0 finalize' '1 init' '1 irecv 0 3 1000 0' '1 test 0 1 3' \
    '1 test 0 1 3' '1 sleep 1e-5' '1 finalize' >simgrid
check "SimGrid's format replays, and its last test is a wait" takes 16.64 simgrid
sed -i 's/send 1 3 1000 0/Win_fence/' simgrid
check "SMPI's window calls are explained" fails 125 "simgrid:3: SMPI's traces leave out" rmasim replay simgrid
sed -i 's/Win_fence/send 1 3 1 77/' simgrid
check "SMPI's derived datatypes are refused with an explanation" \
    fails 125 'simgrid:3: .*predefined datatype' rmasim replay simgrid

if type -P smpirun >/dev/null && smpicc -w "$SOURCE_DIR/tests/programs/two_sided_mix.c" -o for_smpi; then
    build two_sided_mix -w
    mkdir smpi && (cd smpi && smpirun -np 3 -platform "$FAT_TREE" -trace-ti --cfg=tracing/filename:list ../for_smpi) &>log
    check "a trace from smpirun takes as long as the program" near "$(seconds replay --compute none smpi/list)" \
        "$(seconds run -np 3 --compute none ./two_sided_mix)" 0.0001
    rm "smpi/$(tail -1 smpi/list)"
    check "a missing file in smpirun's list of traces is named" \
        fails 125 'list:3: there is no file' rmasim replay smpi/list
else
    skip "a trace from smpirun takes as long as the program" "SMPI is not installed"
fi
