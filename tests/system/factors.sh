#!/bin/bash
# Factors for the computation after each call. Here a step on P ranks takes 1 + P units, and on the slow machine 2 + 3 P.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

build bursts
ideal=(--ppn 1 --profile ideal --passes 3)
SLOW=1 rmasim run -q -np 2 "${ideal[@]}" --record slow.trace ./bursts halves 5 1000 >/dev/null
rmasim run -q -np 2 "${ideal[@]}" --record here.trace ./bursts halves 5 1000 >/dev/null
run rmasim factors -o fitted slow.trace here.trace

factor_of() {
    awk -v call="$1" '$2 == call { print $1 }' fitted
}
check 'the work after the barrier has its own factor' near "$(factor_of MPI_Barrier)" 2 3
check 'so has that after the flush, though it ends in a clock read' near "$(factor_of MPI_Win_flush)" 3 3
check 'other places get that of all computation: 8/3' near "$(factor_of otherwise)" 2.667 3
check 'the factors are shown with their lines' grep -Eq ' MPI_Barrier bursts\.c:[0-9]+$' out
check 'they predict a run of more ranks and other work: 4 x 2 x (2 + 3 x 6)' \
    near "$(seconds run -np 6 "${ideal[@]}" --factors fitted ./bursts halves 4 2000)" 160e-3 3

printf '\xef\xbb\xbfrmasim-factors 1\r\n# by hand\r\n\r\n0.25\totherwise\r\n' >quick
check 'a factor below 1 shortens a long burst, which is charged while it lasts' \
    near "$(seconds run -np 2 "${ideal[@]}" --factors quick ./bursts even 2 40000)" 20e-3 3
printf '%s\n' 'rmasim-factors 1' '1 otherwise' '2 MPI_Barrier bursts.c:1' >moved
run rmasim run -np 2 --factors moved ./bursts even 2 1000
check 'factors for other lines get a caveat' grep -q 'no factor of their own' err

# is_refused PATTERN ARGUMENT...
is_refused() {
    fails 125 "$1" rmasim "${@:2}"
}
with_factors() {
    printf '%s\n' 'rmasim-factors 1' "${@:2}" >bad
    is_refused "$1" run -np 1 --factors bad ./bursts even 1 1
}
check 'a factor of 0 is refused' with_factors 'bad:2: "0" is no factor' '0 otherwise'
check 'a place may have one factor' with_factors 'bad:3: MPI_Put a.c:1 has a factor already' '2 MPI_Put a.c:1' '3 MPI_Put a.c:1'
check 'the factor for other places must be there' with_factors 'lacks the factor for all other places' '2 MPI_Put a.c:1'
rmasim run -q -np 3 --record three.trace ./bursts halves 5 1000 >/dev/null
check 'traces of different ranks are refused' is_refused 'not of the same run' factors -o f slow.trace three.trace
rmasim run -q -np 2 --compute none --record none.trace ./bursts halves 5 1 >/dev/null
check 'a trace without computation is refused' is_refused 'none.trace has too little' factors -o f slow.trace none.trace
check 'the factors may not replace a trace' is_refused 'one of the traces' factors -o here.trace slow.trace here.trace
rmasim run -q -np 2 --record longer.trace ./bursts halves 10 1000 >/dev/null
run rmasim factors -o f slow.trace longer.trace
check 'runs of different lengths get a warning' grep -q 'different numbers of calls' out
