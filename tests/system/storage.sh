#!/bin/bash
# The time of MPI-IO, from arithmetic, and how reports and traces show it. A request takes S = 100 us. A host moves 1 MB
# in H = 1000 us, and the file system in T = 250 us. A barrier takes L = 1 us for each doubling of the hosts.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

storage=(--profile ideal --set storage.latency=100us --set storage.host-bandwidth=1GBps --set storage.bandwidth=4GBps)

# takes MICROSECONDS DESCRIPTION LINE..., with $ranks ranks, $ppn on a host, and the key in $also.
takes() {
    trace "${ranks:-2}" "${@:3}"
    check "$2" near "$(seconds replay "${storage[@]}" --ppn "${ppn:-1}" ${also:+--set "$also"} t)" "${1}e-6" 0.001
}
takes 1100 "a write takes the latency and its bytes: S + H" '0 file_write 1MB'
takes 2200 "a read takes as long, after it: 2 (S + H)" '0 file_write 1MB' '0 file_read 1MB'
also=storage.host-bandwidth=0 takes 350 "without a limit for hosts: S + T" '0 file_write 1MB'
ranks=4 takes 1100 "four hosts do not yet fill the file system: S + H" '* file_write 1MB'
ranks=16 takes 4100 "sixteen hosts share it: S + 16 T" '* file_write 1MB'
ranks=6 ppn=3 takes 3100 "ranks share their host's bandwidth: S + 3 H" '* file_write 1MB'
ppn=2 takes 7100 "a short write gets half of it beside a long one: S + 2 H + 5000" \
    '0 file_write 4MB' '1 file_write 1MB' '1 sleep 5ms'
ppn=2 takes 5100 "and the long one then gets all: S + 5 H" '0 file_write 4MB' '1 file_write 1MB'
takes 21100 "a busy host does not slow another: S + H + 20000" '0 file_write 10MB' '1 file_write 1MB' '1 sleep 20ms'
also=datatype.block=1us takes 1150 "scattered memory is packed first: 50 + S + H" '0 file_write 1MB blocks=50'
takes 1100 "computation hides behind a non-blocking write: S + H" \
    '0 file_iwrite 1MB req=0' '0 compute 700us' '0 wait req=0'
takes 3000 "a non-blocking write hides behind computation" '0 file_iwrite 1MB req=0' '0 compute 3ms' '0 wait req=0'
takes 2100 "non-blocking writes overlap their latencies: S + 2 H" \
    '0 file_iwrite 1MB req=0' '0 file_iwrite 1MB req=1' '0 waitall req=0,1'
ranks=4 takes 306 "open, sync and close each take a barrier and a request: 3 (2 L + S)" \
    '* file_open name' '* file_control_all' '* file_close'
ranks=4 takes 2 "setting a view takes a barrier: 2 L" '* file_set'
ranks=4 takes 400 "the shared pointer is moved by one rank at a time: 4 S" '* file_pointer'
ranks=4 takes 102 "and once for an ordered access: 2 L + S" '* file_pointer_all'
also=progress.mode=mpi takes 6102 "a rank that writes grants no lock until it is done: L + S + H + L + 5000" \
    '* win_allocate 8' '0 file_write 1MB' '1 win_lock 0' '1 sleep 5ms'

late=('1 sleep 5ms' '0 file_write_all 1MB' '1 file_write_all 0')
takes 6102 "a collective write waits for the last rank, and all wait for it: 5000 + L + S + H + L" "${late[@]}"
check "the wait for that rank is its fault, and each rank waits S + H for the storage" field '
    (.waits.collective * 1e6 | round) == 5000 and (.waits.storage * 1e6 | round) == 2200 and
    ([.sites[].waited_for | select(.collective)] | length == 1 and .[0].collective[0].rank == 1) and
    all(.sites[]; .waited_for.storage == null)'
takes 6100 "a non-blocking collective write starts when the last rank has called: 5000 + S + H" \
    '1 sleep 5ms' '* file_iwrite_all 1MB req=0' '* wait req=0'
check "its wait is divided likewise" field '(.waits.collective * 1e6 | round) == 5000 and (.waits.storage * 1e6 | round) == 2200'
trace 2 '0 file_write_all 8'
check "a rank that stays away from a collective write is named" fails 124 'MPI_File_write_all.*for rank 1' rmasim replay t
trace 2 '0 file_write_all 8' '1 file_read_all 8'
check "ranks that make different collective calls on a file are told" fails 125 'same collective calls' rmasim replay t
takes 2100 "two threads write at once: S + 2 H" \
    '0 file_write 1MB thread=1' '0 file_write 1MB thread=2' '0 thread_wait 1' '0 thread_wait 2'
for action in 'file_write_all 8' file_pointer_all file_close; do
    trace 2 '* comm_dup 2' "0 $action comm=2 thread=1" '0 comm_free comm=2' '1 sleep 1ms' "1 $action comm=2" '0 thread_wait 1'
    check "freeing a file during another thread's $action is refused" fails 125 'another is using' rmasim replay t
done
trace 1 '0 file_write 1000GB'
check "a write that would take years ends at the limit of time" \
    fails 125 'limit of 20 days' rmasim replay --set storage.bandwidth=1Bps t

build file_times
# lasts MICROSECONDS RANKS WAY DESCRIPTION
lasts() {
    check "$4" measures "$1" 0.02 rmasim run -np "$2" --ppn 1 --compute none "${storage[@]}" --record live \
        --json result.json ./file_times "$3"
    local live
    live=$(jq .simulated_seconds result.json)
    check "the trace of $3 replays to its live time" near "$(seconds replay --ppn 1 "${storage[@]}" live)" "$live" 0.01
}
lasts 2100 8 write "eight running ranks write: S + 8 T"
lasts 600 1 short-read "a read past the end pays for the 0.5 MB that are there: S + H/2"
lasts 6102 2 late "a running rank waits in a collective write: 5000 + L + S + H + L"
lasts 5000 2 overlap "a running rank sleeps during a non-blocking collective write"
lasts 1100 1 test "a loop of tests ends with the write: S + H"
lasts 600 1 external32 "longs take half of their bytes in external32: S + H/2"
check "a write is seen when it ends, and no earlier: 5000 + S + H, at most S later" \
    measures 6150 1 rmasim run -np 2 --ppn 1 --compute none "${storage[@]}" ./file_times watch
run rmasim run -np 1 "${storage[@]}" --json result.json ./file_times scattered
check "50,000 real writes count as no computation" field '.time.computation < 0.005 and .files.write.bytes == 1e6'

every=$SOURCE_DIR/tests/traces/version-2.trace
run rmasim replay --record again --json result.json "$every"
check "the summary counts reads and writes" grep -Eq '^  Files +8 reads with 456 B, 8 writes with 1.9[0-9]* MiB' err
check "so does the JSON" field '.files == {read: {count: 8, bytes: 456}, write: {count: 8, bytes: 2008412}}'
check "the summary names the file system as a cost" grep -q 'waiting for the file system, in MPI_File_write_at_all' err
check "its basis says that the figures are round defaults" \
    grep -q 'Basis.*round defaults.*: storage.latency=200 *us, storage.host-bandwidth=2 *GBps, storage.bandwidth=' err
check "every action on a file is recorded as it was read, in version 2" diff <(grep -v '^#' "$every") again
printf 'inherit = noctua2\nstorage.latency = 1ms\n' >mine.ini
check "a figure from a file or an option is no round default" \
    fails 0 'round defaults[^=]*: storage.host-bandwidth=[^,]*$' rmasim replay --profile mine.ini --set storage.bandwidth=1GBps "$every"
check "a profile without storage says so" fails 0 'Basis.*storage takes no time' rmasim replay --profile ideal "$every"
trace 2 '* barrier'
run rmasim replay --record again t
check "without files a trace keeps version 1" has again 'rmasim-trace 1$'
check "without files the summary has nothing on them" lacks err 'Files|storage'
trace 2 '* file_open a' '0 file_write 1' '* file_write_all 2' '* pcontrol 1' '* file_write 3' '* pcontrol 0' '* file_close'
run rmasim replay --record again t
check "a region's trace has the accesses inside it alone" test "$(grep -o 'file_.*' again | xargs)" = 'file_write 3 file_write 3'

# exports TRACE OPERATIONS: OTF2 has that many, and each completes once.
exports() {
    run rmasim replay --otf2 archive "$1" && otf2-print -Werror --show-all archive/traces.otf2 >out 2>err &&
        [ ! -s err ] && awk -v expected="$2" '
            /^IO_OPERATION_BEGIN/ { pending[$2, $NF] = 1; begun++ }
            /^IO_OPERATION_COMPLETE/ { if (!pending[$2, $NF]--) bad++; completed++ }
            END { exit bad || begun != expected || completed != begun }' out
}
if type -P otf2-print >/dev/null && rmasim replay --quiet --otf2 archive t 2>log; then
    check "OTF2 has every access" exports "$every" 16
    check "OTF2 names the file" grep -q '^IO_CREATE_HANDLE.*"a file.h5"' out
    check "OTF2 has the accesses to a file that a trace does not open" exports again 2
else
    skip "files in OTF2" "no OTF2"
fi
