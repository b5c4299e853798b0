#!/bin/bash
# Windows of every flavour, their hints and attributes, and every misuse of them.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

build windows -I"$BUILD_DIR/include"
for topic in attributes hints shared dynamic overlapping large_counts nothing short_data pairs flushed_request \
    waiting publishing alloc_mem split_get gaps holes; do
    for ppn in 1 4; do
        check "windows: $topic, with $ppn ranks a host" \
            prints '^ok$' rmasim run -np 4 --ppn "$ppn" --compute none --set progress.sync=serves ./windows "$topic"
    done
done

build many_gets
gets_fit_in_kib() {
    prints '^ok$' /usr/bin/time -o peak -f %M rmasim run -np 2 --ppn 2 ./many_gets && [ "$(cat peak)" -lt "$1" ]
}
if [ -x /usr/bin/time ] && [ "${#as_sanitized[@]}" -eq 0 ]; then
    check "a thousand gets of 1 MiB inside a host need less than 250 MiB" gets_fit_in_kib 256000
else
    skip "a thousand gets of 1 MiB inside a host need less than 250 MiB" "it needs GNU time, and no sanitizers"
fi

build window_errors
check "each misuse of a window gets its error class and detail" prints '^ok$' rmasim run -np 2 --ppn 1 ./window_errors
line=$(grep -n '/\* fatal \*/' "$SOURCE_DIR/tests/programs/window_errors.c" | cut -d: -f1)
run rmasim run -np 2 --ppn 1 ./window_errors fatal
check "a window's errors are fatal, though its communicator's are not" test "$status" -ne 0
for word in MPI_ERR_RMA_SYNC 'rank 1' MPI_Win_unlock "window_errors.c:$line" 'no access epoch'; do
    check "the message of a fatal window error says '$word'" grep -q "$word" err
done

"${MPICC/mpicc/mpicxx}" -O2 "${as_sanitized[@]}" "$SOURCE_DIR/tests/programs/scoped_window.cpp" -o scoped_window
check "C++ frees windows in destructors" prints '^ok$' rmasim run -np 4 --ppn 2 ./scoped_window
