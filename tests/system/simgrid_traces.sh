# shellcheck shell=bash
# SimGrid's traces as its releases write them. A message takes L = 1 us, and 1,000 doubles B = 0.64 us more.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=trace_lib.sh
. "$SOURCE_DIR/tests/system/trace_lib.sh"
ideal=(--platform "$STAR" --profile ideal --ppn 1 --compute none)

# takes DESCRIPTION MICROSECONDS CAVEAT RANKS LINE...: with one caveat that matches, or with none if that is "".
takes() {
    trace "${@:4}"
    sed -i 1,2d t
    check "$1" replays_in "${2}e-6" "$3" t
}
replays_in() {
    near "$(seconds replay "${ideal[@]}" "$3")" "$1" 0.1 &&
        field "if \"$2\" == \"\" then .caveats == [] else (.caveats | length == 1 and (.[0] | test(\"$2\"))) end"
}

takes "old wait lines count ranks from 1: L + B" 1.64 '' 2 \
    '0 irecv 1 7 1000 0' '0 send 1 7 1000 0' '0 wait 2 1 7' '1 irecv 0 7 1000 0' '1 send 0 7 1000 0' '1 wait 1 2 7'
takes "an old wait that could be a new one goes by what is pending: L + B + 10" 11.64 '' 3 \
    '0 send 1 7 1000 0' '1 irecv 0 7 1000 0' '1 wait 1 2 7' '1 sleep 1e-5'
takes "an old wait that could be a new one goes by the other ranks' lines: 20 + L + B + 10" 31.64 '' 3 \
    '1 irecv 0 7 1000 0' '1 isend 2 7 0 0' '1 wait 1 2 7' '1 sleep 1e-5' '1 wait 2 3 7' \
    '0 sleep 2e-5' '0 send 1 7 1000 0' '2 recv 1 7 0 0'
takes "old sendRecv lines count ranks from 1: L + B" 1.64 '' 2 '0 sendRecv 1000 2 1000 2 0 0' '1 sendRecv 1000 1 1000 1 0 0'
for null in -333 -666; do
    takes "MPI_PROC_NULL as $null in sendRecv: L + B" 1.64 '' 2 \
        "0 sendRecv 1000 1 1000 $null 0 0" "1 sendRecv 1000 $null 1000 0 0 0"
done
takes "a receive from -333 that has a message is from any source: L + B" 1.64 '' 2 \
    '0 send 1 4 1000 0' '1 irecv -333 4 1000 0' '1 irecv -333 5 1000 0' '1 waitall 2'
takes "receives from -333 of which only some have a message get a caveat" 1.64 'MPI_ANY_SOURCE' 2 \
    '0 send 1 4 1000 0' '1 irecv -333 4 1000 0' '1 irecv -333 4 1000 0' '1 waitall 2'
takes "a receive from any source takes the message of a sendRecv: 2 (L + B)" 3.28 '' 2 \
    '1 sendRecv 1000 0 1000 0 0 0' '0 recv -333 9 1000 0' '0 send 1 8 1000 0'
takes "a waitall leaves a request that is waited for later: 2 (L + B) + L" 4.28 'waitall' 2 \
    '0 irecv 1 1 1000 0' '0 irecv 1 2 1000 0' '0 irecv 1 3 0 0' '0 waitall 1' '0 send 1 4 1000 0' '0 wait 1 0 1' \
    '0 wait 1 0 3' '1 send 0 2 1000 0' '1 recv 0 4 1000 0' '1 send 0 1 0 0' '1 send 0 3 0 0'
for wait in 'wait 1 0 1' 'wait 2 1 1'; do
    takes "a waitall that counts null requests leaves the one of a later \"$wait\": 2 (L + B) + L" 4.28 '' 2 \
        '0 irecv 1 1 0 0' '0 irecv 1 2 1000 0' '0 waitall 4' '0 send 1 4 1000 0' "0 $wait" \
        '1 send 0 2 1000 0' '1 recv 0 4 1000 0' '1 send 0 1 0 0'
done
takes "a waitall that counts null requests leaves a collective: 10 + L" 11 '' 2 \
    '0 ibarrier' '0 waitall 2' '0 sleep 1e-5' '0 wait -333 -333 -779' '1 sleep 1e-5' '1 ibarrier' '1 wait -333 -333 -779'
takes "a failed test leaves its request to a wait, though another has its envelope: 2L" 2 '' 2 \
    '0 irecv 1 7 0 0' '0 test 1 0 7' '0 irecv 1 7 0 0' '0 send 1 4 0 0' '0 wait 1 0 7' '0 wait 1 0 7' \
    '1 recv 0 4 0 0' '1 send 0 7 0 0' '1 send 0 7 0 0'
takes "a wait ends the older of two like requests, and a waitall the other: 3L" 3 '' 2 \
    '0 irecv 1 7 0 0' '0 irecv 1 7 0 0' '0 wait 1 0 7' '0 send 1 4 0 0' '0 waitall 1' \
    '1 send 0 7 0 0' '1 recv 0 4 0 0' '1 send 0 7 0 0'
takes "requests without a wait are waited for at the end, with a caveat: L + B" 1.64 'too short.*Waitsome' 2 \
    '0 isend 1 7 1000 0' '1 irecv 0 7 1000 0'
printf '%s\n' '0 init' '0 recv 1 0 8' '0 finalize' '1 init' '1 finalize' >t
check "a lone receive in a file by hand is a deadlock" fails 124 'rank 0, MPI_Recv' rmasim replay t
printf '%s\n' '0 init' '0 barrier' '0 finalize' >first
printf '%s\n' '1 init' '1 finalize' >second
printf '%s\n' first second >list
check "a collective of some ranks ends with a way on" fails 124 'no communicators.*run --record' rmasim replay list
for line in test 'IO - read 8' 'isendRecv 1 1 1 1 0 0'; do
    sed "2s/.*/0 $line/" t >vague
    check "a line \"$line\" is refused with a way on" fails 125 "vague:2: SMPI's traces .*run --record" rmasim replay vague
done

if ! type -P smpirun >/dev/null || ! smpicc -w "$SOURCE_DIR/tests/programs/smpi_gaps.c" -o for_smpi; then
    skip "traces from smpirun replay" "SMPI is not installed"
    exit
fi
build smpi_gaps -w
for habit in null plain oldest newest edges some unused halves; do
    smpirun -np 4 -platform "$FAT_TREE" -trace-ti "--cfg=tracing/filename:$habit" ./for_smpi "$habit" &>log
done
# as_live HABIT CAVEAT
as_live() {
    replays_in "$(seconds run -np 4 "${ideal[@]}" ./smpi_gaps "$1")" "$2" "$1"
}
warns() {
    seconds replay "${ideal[@]}" "$1" >/dev/null && field ".caveats | any(test(\"$2\"))"
}
check "smpirun's trace of MPI_PROC_NULL takes as long as the program" as_live null ''
check "smpirun's trace of MPI_Sendrecv with plain partners takes as long as the program" as_live plain ''
check "smpirun's trace of waitalls in order takes as long as the program" as_live oldest 'for the oldest'
check "smpirun's trace of nested waitalls takes as long as the program" as_live newest 'for the newest'
check "smpirun's trace of MPI_REQUEST_NULL in a waitall takes as long as the program" as_live unused waitall
check "a collective in smpirun's trace has a caveat on its communicator" warns halves 'no communicators.*rank-1.txt:[0-9]'
# Each of 3 steps has two shifts, in which both ends of the chain leave a neighbour's send or receive alone.
check "the messages that smpirun left out at the edges are counted" warns edges 'too short.* for 12 of .*MPI_Sendrecv'
check "the requests that MPI_Waitsome ended are counted" warns some 'too short.* for 48 of .*MPI_Waitsome'
for habit in null edges; do
    check "smpirun's trace \"$habit\" converts to rmasim's format" near \
        "$(seconds replay "${ideal[@]}" --record own "$habit")" "$(seconds replay "${ideal[@]}" own)" 0
done
check "a trace with skipped messages loops in the background" \
    fails 0 'predicted time' rmasim replay "${ideal[@]}" --background edges null
