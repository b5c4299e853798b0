#!/bin/bash
# Which calls serve a waiting accumulate under each library, and what rmasim says of a program that would hang.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build progress
none=(rmasim run --platform "$STAR" --ppn 1 --compute none)
hang='would hang under this MPI library: rank 1 '
starves='rank 1, .*makes no progress in this MPI library, and a message from rank 0 has waited'

check "MPI_Iprobe serves an accumulate under mpich" prints '^1$' "${none[@]}" -np 2 ./progress probe+sync
check "MPI_Win_sync serves one under tcp" prints '^1$' "${none[@]}" --profile tcp -np 2 ./progress sync
check "a progress thread serves one" prints '^1$' "${none[@]}" --set progress.mode=thread -np 2 ./progress sync
check "none needs serving under openmpi" prints '^1$' "${none[@]}" --profile openmpi -np 2 ./progress sync

for loop in sync memory sleep sleep+sync; do
    check "a loop on $loop hangs under mpich" fails 124 "$hang" "${none[@]}" -np 2 ./progress "$loop"
    check "the diagnosis of a loop on $loop names the message that waits" grep -Eq "$starves" err
done
check "a hang is found while others poll" fails 124 "$hang" "${none[@]}" -np 4 ./progress sync
check "a hang is found under measured computation" fails 124 "$hang" rmasim run -np 2 --ppn 1 ./progress sync
check "a hang is found in a loop that computes now and then" fails 124 "$hang" rmasim run -np 2 --ppn 1 ./progress sync+work
check "a loop on MPI_Wtime serves nothing until the time limit" fails 124 "$starves" "${none[@]}" --time-limit 50ms -np 2 ./progress wtime
# 40,000,000 polls of 50 ns.
check "a loop that ends by its count is no hang" prints '^2000$' "${none[@]}" -np 2 ./progress sync+count
