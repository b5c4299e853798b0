# shellcheck shell=bash
# What a sweep keeps when it fails or is stopped, and what it then reuses.
# shellcheck source=sweep_lib.sh
. "$(dirname "$0")/sweep_lib.sh"
build naps
cp --remove-destination "$(realpath naps)" naps
echo 'inherit = parent.ini' >mine.ini
echo 'inherit = ideal' >parent.ini
echo node-0 >hosts
command=(-- run -np 1 --profile mine.ini --platform star.xml --hostfile hosts --compute none ./naps '{us}')
sweep=(rmasim sweep --dir kept --csv k.csv --vary 'us=1,2')

echo -7 >deck-1
check "a failed point gives its status, cause and log" \
    fails 7 'us=1 failed: .*abort.* \(see kept/.*log\)' "${sweep[@]}" "${command[@]}"
check "a sweep with a failed point has the results of the others" \
    same "$(column simulated_seconds k.csv), $(column status k.csv)" " 2e-06, failed ok"
rm deck-1
check "only the failed point runs again" naps_start 1 "${sweep[@]}" "${command[@]}"
touch naps mine.ini
check "no point runs again when a file is only touched" naps_start 0 "${sweep[@]}" "${command[@]}"
check "a new value costs only its own run" naps_start 1 rmasim sweep --dir kept --vary us=3,2,1 "${command[@]}"

# reruns COUNT CAUSE
reruns() {
    naps_start "$1" "${sweep[@]}" "${command[@]}" && grep -q "Not reusing $1 of 2 runs: .*$2" err
}
echo 10 >deck-2
check "a point runs again when a file appears that it had looked for" reruns 1 deck-2
touch -r deck-2 before && echo 20 >deck-2 && touch -r before deck-2
check "a point runs again when its file changes, with the same size and date" reruns 1 deck-2
check "a point that ran again has its new time" same "$(column simulated_seconds k.csv)" "1e-06 2.2e-05"
echo >>naps
check "points run again when the program changes" reruns 2 naps
echo 'lock.cost = 1us' >>parent.ini
check "points run again when an inherited profile changes" reruns 2 parent.ini
cp "$STAR" star.xml
check "points run again when a platform takes the place of one that ships" reruns 2 star.xml
echo node-1 >hosts
check "points run again when the host file changes" reruns 2 hosts
run "${sweep[@]}" --dir . "${command[@]}" && echo 30 >deck-2
check "an input may lie in the sweep's own folder" naps_start 1 "${sweep[@]}" --dir . "${command[@]}"
echo 20 >deck-2
SSH_TTY=other check "no point runs again after another login" naps_start 0 "${sweep[@]}" "${command[@]}"
export ARMCI_STRIDED_METHOD=IOV
check "--reuse all overlooks a change" naps_start 0 "${sweep[@]}" --reuse all "${command[@]}"
check "points run again when the environment changes" reruns 2 environment
check "--reuse none runs all points again" naps_start 2 "${sweep[@]}" --reuse none "${command[@]}"
for record in kept/????????????????.json; do echo '{' >"$record"; done
check "damaged records are run again" naps_start 2 "${sweep[@]}" "${command[@]}"

# The second point blocks on a FIFO, and so is under way when the signal comes.
cp k.csv whole.csv
for stop in INT:130 TERM:143 KILL:137; do
    rm -f deck-2 && mkfifo deck-2 && : >started
    env --default-signal=INT "${sweep[@]}" --reuse none "${command[@]}" >out 2>err &
    eventually grep -q '^2 ' started
    [ $stop != INT:130 ] || check "a second sweep keeps out of the folder" fails 125 'another sweep is running' "${sweep[@]}" "${command[@]}"
    kill -s "${stop%:*}" $!
    wait $! 2>/dev/null
    check "SIG${stop%:*} ends the sweep" same $? "${stop#*:}"
    check "SIG${stop%:*} to a sweep ends its children" eventually naps_ended
done
check "an interrupted sweep leaves the CSV file as it was" cmp k.csv whole.csv
run rmasim sweep --gather kept --csv part.csv
check "--gather shows what finished, and nothing from an earlier sweep" \
    same "$status, $(column simulated_seconds part.csv), $(column status part.csv)" "1, 1e-06 , ok unfinished"
rm deck-2
check "the same command resumes an interrupted sweep" naps_start 1 "${sweep[@]}" "${command[@]}"
cp k.csv whole.csv
check "runs that fail alike are named once" fails 125 'Every run failed: .*absent' "${sweep[@]}" -- run -np 1 ./absent '{us}'
check "a sweep in which every run failed replaces no file" cmp k.csv whole.csv

# Stand-ins for Slurm's commands. `make check-slurm` tries the real ones.
mkdir bin
cat >bin/sbatch <<'END'
#!/bin/bash
echo "$*" >sbatch.arguments
for task in 0 1; do (cd / && SLURM_ARRAY_TASK_ID=$task sh "${*: -1}"); done
echo 42
END
printf '#!/bin/sh\ncat queue\n' >bin/squeue
chmod +x bin/*
: >queue
PATH=$PWD/bin:$PATH
check "Slurm's tasks run the points" naps_start 2 "${sweep[@]}" --slurm --sbatch=--time=5 -j 3 "${command[@]}"
check "Slurm gets one array, with the user's options" grep -q -- '--time=5 .*--array=0-1%3 ' sbatch.arguments
check "the results of Slurm's tasks are gathered" same "$(column simulated_seconds k.csv)" "1e-06 2e-06"
echo 42 >queue
check "a folder with a queued array is left alone" fails 125 'array 42 is still at work' "${sweep[@]}" "${command[@]}"
printf '#!/bin/sh\necho no such partition >&2\nexit 1\n' >bin/sbatch
check "sbatch's refusal is passed on" fails 125 'sbatch failed: no such partition' rmasim sweep --slurm --vary us=1 "${command[@]}"
