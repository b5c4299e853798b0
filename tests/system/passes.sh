#!/bin/bash
# --passes, and computation that is kept and reused. On 4 ranks, 10 steps of 1 ms take 10 ms.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

build bursts
four=(-np 4 --ppn 1 --profile ideal)

# takes MILLISECONDS PERCENT ARGUMENT...
takes() {
    rm -f runs
    near "$(seconds run "${four[@]}" "${@:3}")" "${1}e-3" "$2"
}
check 'one pass has the spikes: 10 x 1.4' takes 14 15 ./bursts spiky 10 1000
check 'passes remove spikes that come in other places' takes 10 3 --passes 4 ./bursts spiky 10 1000
check 'the program has run once for each pass' test "$(cat runs)" = ....
check "the program's output appears once" test "$(wc -l <out)" -eq 1
check 'the result says how it was measured' field '.measurement.passes == 4 and .measurement.recalled_share > 0.99'
check 'several passes leave little uncertainty' field '.uncertainty_seconds < 0.5e-3 and .caveats == []'
check 'a rank that always does more survives the passes: 10 x 1.5' takes 15 3 --passes 4 ./bursts heavy 10 1000
check 'so does imbalance that moves from rank to rank: 10 x 2' takes 20 3 --passes 4 ./bursts moving 10 1000
check 'and then the advice is to balance it' field '.costs | any(.remedy // "" | test("Balance"))'
check 'bursts are found again after another number of polls' takes 10 3 --passes 4 ./bursts polling 10 1000
check 'bursts of 50 ms, which are charged while they last, have their least time too' \
    takes 100 3 --passes 3 ./bursts spiky 2 50000
check '--exact takes passes too' takes 10 3 --passes 4 --exact ./bursts spiky 10 1000
check 'so does the flow model' takes 10 3 --passes 4 --set net.model=flow ./bursts spiky 10 1000

# The tasks of a step add up to 36 units.
rm -f runs
run rmasim run -q "${four[@]}" --keep-computation slow ./bursts tasks 3 500
check "a task's kept time follows it to another rank: 3 x 36 x 0.5 x 1.4" \
    measures 75.6 4 rmasim run -q "${four[@]}" --computation slow ./bursts tasks 3 500
rm -f runs
check 'passes over a pool of tasks keep long tasks long: 3 x 36 x 0.5' \
    measures 54 3 rmasim run -q "${four[@]}" --passes 4 ./bursts tasks 3 500
rm -f runs
check 'so do passes over tasks that come in messages' \
    measures 54 3 rmasim run -q "${four[@]}" --passes 4 ./bursts handed 3 500
check 'and over requests from any source: 10 x 0.2 x (8 + 1 + 1)' takes 20 4 --passes 4 ./bursts served 10 200
check 'passes that do different work count as the last one, but for the first bursts: 10 x 4' \
    takes 40 15 --passes 2 ./bursts seeded 10 1000
check 'and get a caveat' field '.caveats | any(test("passes differ"))'

echo 2 >input
rm -f runs
rmasim run -q --json result.json "${four[@]}" --passes 3 ./bursts reading 10 1000 <input >out
check 'each pass reads an input file from its start: 10 x 2' near "$(jq .simulated_seconds result.json)" 20e-3 3
echo 2 | rmasim run -q "${four[@]}" --passes 3 ./bursts reading 10 1000 >out 2>err
check "a pass that fails ends the run with the program's status" test $? -eq 3
check 'and shows what it has printed' grep -q '^no input' err
check 'and says that it had no pipe' grep -q 'only the last pass reads a pipe' err

# Kept computation.
rm -f runs
first=$(seconds run "${four[@]}" --keep-computation kept ./bursts spiky 10 1000)
again=$(seconds run "${four[@]}" --computation kept ./bursts spiky 10 1000)
check 'a run with kept computation repeats the time of the run that kept it' near "$again" "$first" 0.01
check 'and says that it has reused all of it' field '.measurement.recalled_share > 0.999'
slower=$(seconds run "${four[@]}" --computation kept --set net.latency-scale=101 ./bursts spiky 10 1000)
# Each step's late rank hears straight from the last one's. After the last step, the furthest rank is two messages away.
check 'with another network, only the barriers differ: 11 x 100 us' \
    near "$(jq -n "$slower - $first")" 1.1e-3 2
seconds run "${four[@]}" --computation kept ./bursts even 10 4000 >/dev/null
check 'kept computation of another input gets a caveat' field '.caveats | any(test("kept computation is far"))'
seconds run "${four[@]}" --passes 3 --keep-computation chunks.gz ./bursts overlap 10 50 >/dev/null
check 'a name that ends in .gz is gzipped' gzip -t chunks.gz
check 'work that a slower network moves in among the tests is not charged twice: 10 x 20 x 50 us' \
    takes 10 15 --computation chunks.gz --set net.bandwidth-scale=0.15 ./bursts overlap 10 50
{ printf '\xef\xbb\xbf'; sed 's/$/\r/' kept; } | gzip >'képt file.gz'
check 'kept computation may be gzipped, with CRLF and a byte-order mark' \
    near "$(seconds run "${four[@]}" --computation 'képt file.gz' ./bursts spiky 10 1000)" "$first" 0.01

# Each pass adds a line with the number of its cores.
run rmasim run -np 1 --passes 3 sh -c 'env -u OMP_NUM_THREADS nproc >>cores; exec ./bursts even 1 1'
all=$(nproc)
check 'every second pass has half of the cores' [ "$(xargs <cores)" = "$all $((all > 1 ? all / 2 : 1)) $all" ]

# is_refused PATTERN ARGUMENT...
is_refused() {
    fails 125 "$1" rmasim run "${@:2}" ./bursts even 1 1
}
check 'kept computation of other ranks is refused' is_refused 'kept:2: .* 4 ranks, and this run has 2' -np 2 --computation kept
head -n 10 kept >short
check 'kept computation that was cut short is refused' is_refused 'short:10: .*ends after 7 of' -np 4 --computation short
sed '1s/1/2/' kept >later
check 'a later version is refused' is_refused 'later:1: version 2 needs a later release' -np 4 --computation later
sed '5s/^[0-9]*/4/' kept >damaged
check 'a burst of no rank is refused' is_refused "damaged:5: the burst's rank" -np 4 --computation damaged
check 'another kind of file is refused' is_refused 'input:1: expected "rmasim-computation 1"' -np 4 --computation input
check 'an output may not replace kept computation' is_refused 'it is an input' -np 4 --computation kept --json kept
check 'no passes are refused' is_refused '--passes: 0 is not from 1' -np 4 --passes 0
check 'nothing can be kept of no measurement' is_refused 'measures nothing' -np 4 --compute none --keep-computation k

# Sweeps.
sweep=(rmasim sweep --csv table.csv --vary 'net.latency-scale=1,1.001,101')
column() {
    awk -F, -v name="$1" -v row="$2" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } NR == row + 1 { print $at[name] }' table.csv
}
rm -f runs
run "${sweep[@]}" -j 2 -- run "${four[@]}" ./bursts spiky 10 1000
check 'a sweep over networks measures once, so that noise cancels' near "$(column speedup 2)" 1 0.1
check 'and says so' grep -q 'Computation was measured once' out
check 'a difference that shared computation cannot explain is significant' test "$(column significant 3)" = yes
rm -f runs
run "${sweep[@]}" --measure-each -- run "${four[@]}" ./bursts spiky 10 1000
check '--measure-each measures each run, also those that had shared' test "$(cat runs)" = ...
check 'and does not say that it has shared' lacks out 'measured once'
rm -f runs
run rmasim sweep --csv table.csv --vary work=1000,1005,2000 -- run "${four[@]}" ./bursts spiky 10 '{work}'
check 'runs of other arguments do not share their computation' near "$(column speedup 3)" 0.5 20
check 'a difference within the uncertainty is not significant' test "$(column significant 2)" = no
check 'and is marked in the table' grep -Eq '^1005 .* ~[01]\.[0-9]+' out
