#!/bin/bash
# Waits with a time limit, and the clocks that their deadlines come from. The programs check that each wait ends as it
# should, is not cut short, and leaves the clock past its deadline. All times are in us, and a limit is mostly 20,000.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

programs=$SOURCE_DIR/tests/programs
build deadlines -pthread

# takes DESCRIPTION TIME PERCENT MODE COMMAND...
takes() {
    check "$1 (--compute $4)" measures "$2" "$3" rmasim run -np 1 --compute "$4" "${@:5}"
}

"${MPICC/mpicc/mpicxx}" -std=c++20 -DMPICH_SKIP_MPICXX -pthread "${as_sanitized[@]}" "$programs/deadlines.cpp" -o cxx
for mode in none measured; do
    percent=$([ $mode = none ] && echo 0.01 || echo 20)
    takes "30 kinds of timed wait each take the rank to its deadline" 600000 "$percent" $mode ./deadlines timeouts
    check "timed waits last in another thread (--compute $mode)" prints '^[0-9]+$' \
        rmasim run -np 1 --compute $mode ./deadlines thread
    check "timed waits last before MPI_Init and after MPI_Finalize (--compute $mode)" prints '^[0-9]+$' \
        rmasim run -np 1 --compute $mode ./deadlines outside
    takes "two waits for a thread that sleeps 50,000 take that long each" 100000 "$percent" $mode ./deadlines sleeper
    takes "a wait that times out overlaps another thread's computation" 200000 "$percent" $mode ./deadlines overlap
    takes "a deadline from one thread holds in another" 20000 "$percent" $mode ./deadlines handover
    takes "14 timed waits of C++ each take the rank to its deadline" 280000 "$percent" $mode ./cxx
done
takes "another thread's timeouts take none of the rank's time" 0 0 none ./deadlines thread
takes "a wait for a thread that computes takes no time" 0 0 none ./deadlines computer
takes "a wait for a thread that computes takes that computation, once" 50000 20 measured ./deadlines computer
if [ -n "${SANITIZERS:-}" ]; then
    skip "short waits beside computation on a busy core" "the sanitizers' own work would count as computation"
else
    core=$(taskset -pc $$ | grep -oE '[0-9]+$')
    taskset -c "$core" timeout 20 sh -c 'while :; do :; done' &
    rival=$!
    check "short waits beside three computations of 100,000 take that long, also on a busy core" \
        measures 300000 15 taskset -c "$core" "$(command -v rmasim)" run -np 1 ./deadlines beside
    kill $rival
fi
check "such waits get a caveat" prints 'while its other threads computed' \
    sh -c "$(command -v rmasim) run -np 1 ./deadlines beside 2>&1"
check "a sleep of 1,000 s takes no real time once the other threads are idle" measures 1000000000 0.01 \
    timeout 60 "$(command -v rmasim)" run -np 1 ./deadlines outlast
check "many sleeps beside a thread that runs get a caveat under --compute none" prints 'slept many times' \
    sh -c "$(command -v rmasim) run -np 1 --compute none ./deadlines often 2>&1"
takes "a loop that is woken in vain still ends at its deadline" 100000 0.01 none ./deadlines in-vain
takes "a loop on the clock makes ten polls of 10,000 in 95,000" 100000 0.01 none ./deadlines poll
takes "a wait that signals keep interrupting ends at its deadline" 100000 0.01 none ./deadlines signals
check "waits that are past, invalid or satisfied take no time, and CPU timers stay real" prints '^[01]$' \
    rmasim run -np 1 --compute none ./deadlines at-once
takes "times, ftime, thrd_sleep and the clock's system call follow simulated time" 1000000000 0.001 none \
    ./deadlines clocks

if prints 'no message queues' rmasim run -np 1 --compute none ./deadlines queues; then
    check "message queues time out at their deadlines # SKIP this system has none" true
else
    takes "message queues time out at their deadlines" 40000 0.01 none ./deadlines queues
fi

"${MPICC/mpicc/mpif90}" "$programs/deadlines.F90" -o fortran
check "Fortran's system_clock and date_and_time follow simulated time" prints '^1000 1000$' \
    env TZ=UTC rmasim run -np 1 --compute none ./fortran

if python=$(python3 -c 'import ctypes, sys; print(sys.executable); sys.exit(sys.version_info < (3, 11))' 2>/dev/null); then
    takes "5 timed waits of Python each take the rank to its deadline" 100000 0.1 none "$python" "$programs/deadlines.py"
    takes "5 timed waits of Python each take the rank to its deadline" 100000 20 measured "$python" "$programs/deadlines.py"
else
    check "Python's timed waits # SKIP they need Python 3.11, whose time.sleep takes no real time" true
fi
