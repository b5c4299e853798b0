#!/bin/bash
# Computation, clocks and waiting loops. A program that computes here burns 40,000 us of its own CPU clock, so these do
# not depend on wall time. All times are in us.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build clocks -I"$BUILD_DIR/include" -pthread
build stencil -I"$BUILD_DIR/include"
sed 's/radical="0-16383"/radical="0-3" core="4"/' "$STAR" >four-cores.xml

# takes TIME PERCENT NAME [OPTION...]
takes() {
    local expected=$1 percent=$2 name=$3
    shift 3
    check "$name${*:+ with $*} takes $expected" measures "$expected" "$percent" \
        rmasim run -np 2 --platform four-cores.xml --ppn 1 --profile ideal "$@" ./clocks "$name"
}

takes 40000 10 compute
takes 40000 10 idle
takes 10000 10 compute --set cpu.speed-scale=4
takes 80000 10 compute --set cpu.local-speed=20Gf # this machine's core is twice the platform's
takes 0.05 1 compute --compute none # only the second reading of the clock, which is a poll
takes 40000 10 threads         # four threads on four cores
takes 80000 10 threads --ppn 2 # on two cores

takes 50000 0.1 state --compute none
takes 50000 0.1 state --compute none -np 4 --ppn 4   # a core each
takes 150000 0.1 state --compute none -np 12 --ppn 12 # three ranks to a core
takes 550000 10 sample                               # (1 + 2 + ... + 10) x 10,000
check "a marked statement runs three times among all ranks" grep -qx '3 runs' out
check "and the summary says that it was skipped" grep -q 'loops were skipped' err
check "it must not call MPI" fails 1 'MPI_Barrier at clocks.c.*RMASIM_SAMPLE' rmasim run -np 2 ./clocks sample-a-call
check "under a real MPI it always runs" prints '^10 runs' env LSAN_OPTIONS=detect_leaks=0 ./clocks sample

takes 1004000000 0.001 sleeps --compute none
check "libc's clocks follow simulated time" prints '^1000 1000 1000$' rmasim run -np 2 --compute none ./clocks clocks

# What they wait for leaves at 50,000 and takes L = 1.
for loop in test iprobe sync yield; do
    takes 50001 0.001 "$loop" --compute none
    takes 50001 5 "$loop"
done
# The engine reads the clock of a rank that goes in and out of MPI meanwhile.
always_ends_in_time() {
    for _ in $(seq 10); do
        measures 50001 5 rmasim run -np 2 --platform four-cores.xml --ppn 1 --profile ideal ./clocks sync || return
    done
}
check "a rank is never charged for a torn reading" always_ends_in_time
takes 50000 0.001 wtime --compute none
takes 50000 0.001 libc --compute none
takes 5000 0.01 polls --compute none # 100,000 of 50 ns
check "a loop on memory alone ends" prints '^[0-9]' rmasim run -np 2 ./clocks memory
if [ "$(uname -m)" = x86_64 ]; then
    takes 100000 5 bounce --set net.latency-scale=1000 # 50 round trips of 2 x 1,000
    check "and the summary says that ranks spun" grep -q 'spun on memory' err
    run rmasim run -np 2 ./clocks count
    check "a loop that counts is computation" near "$(tail -n 1 out)" "$(head -n 1 out)" 10
fi

if [ -n "${SANITIZERS:-}" ]; then
    check "folding # SKIP it replaces malloc, as AddressSanitizer does" true
    exit 0
fi
# A rank of 64 MiB would not fit under this cap on private memory.
check "folded memory is not the ranks' own" fails 0 'Memory was folded.*meaningless' \
    prlimit --data=$((48 << 20)) rmasim run -np 4 --fold 1MiB ./stencil 2
check "and its samples pay for no page faults" test "$(grep -c 'new pages' err)" = 0
check "unfolded, they do where the filling was skipped" fails 0 'measured on new pages' rmasim run -np 8 ./stencil 2 16
check "smaller allocations stay as they are" fails 0 '4 ranks' rmasim run -np 4 --fold 8MiB ./stencil 2 1
check "and the summary does not say otherwise" test "$(grep -c folded err)" = 0
