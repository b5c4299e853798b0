#!/bin/bash
# Sessions, and the tool interface.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"
build sessions

three=(rmasim run -np 3 --ppn 1 --compute none)
for topic in in_turn around_world at_exit queries tools; do
    for carrier in auto process; do
        check "$topic, with --carrier $carrier" \
            prints '^ok$' "${three[@]}" --carrier $carrier --record t --json live.json ./sessions $topic
    done
    check "$topic: the replay takes as long" near "$(seconds replay --ppn 1 t)" "$(jq .simulated_seconds live.json)" 0.01
done
check 'sessions work under measured computation' prints '^ok$' rmasim run -np 3 ./sessions in_turn
run "${three[@]}" ./sessions left_open
check 'a session that is left open is an error' grep -q 'without MPI_Finalize' err
run "${three[@]}" ./sessions without_world
check 'MPI_COMM_WORLD needs MPI_Init' grep -q 'MPI_ERR_COMM.*MPI_Init' err
