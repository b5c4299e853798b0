#!/usr/bin/env bash
# A sweep's JSON, the summaries of its points, and outputs with {KEY} in their names.
source "$(dirname "$0")/sweep_lib.sh"
build naps

# The ranks share a sleep of 120 us.
sweep=(rmasim sweep --dir kept --vary 'np=1,2,4')
command=(run "${exact[@]}" --json 'run-{np}.json' --record='run-{np}.trace' ./naps 120)
check "a sweep takes outputs with {KEY}" naps_start 3 "${sweep[@]}" --json result.json --summaries -- "${command[@]}"
check "each run writes its own outputs" same "$(jq -sc 'map(.ranks)' run-[124].json) $(echo run-*.trace)" "[1,2,4] run-1.trace run-2.trace run-4.trace"
check "the JSON has each point's values, time and speed-up" field '.points | map([.values.np, (.simulated_seconds * 1e6 | round),
    (.speedup | round), .status]) == [["1", 120, 1, "ok"], ["2", 60, 2, "ok"], ["4", 30, 4, "ok"]]'
check "--summaries prints each point's summary" same "$(grep -A 1 '^== np=4' out | tail -n 1)" "rmasim: predicted time 30 us, for 4 ranks on 4 hosts"
check "each run's log has its summary" grep -q '^rmasim: predicted time 60 us' "$(jq -r '.points[1].runs[0].log' result.json)"
mapfile -t reports < <(jq -r '.points[].runs[].report' result.json)
check "the JSON names reports that compare takes" prints '75 % less time' rmasim compare "${reports[0]}" "${reports[2]}"
check "report says what to do with a sweep's JSON" fails 125 'belongs to a sweep' rmasim report result.json
check "every field of a sweep's JSON is in the manual" documented result.json sweeps.md 'del(.plan, .points[].values, .points[].waits)'

check "runs whose outputs are intact are reused" naps_start 0 "${sweep[@]}" -- "${command[@]}"
rm run-2.trace
echo other >run-4.json
check "a run whose output is lost or replaced is repeated" naps_start 2 "${sweep[@]}" -- "${command[@]}"

run rmasim sweep --vary np=1,2 --json 'own-{np}.json' -- run "${exact[@]}" ./naps 120
check "the sweep's own --json is one for each run if it has a {KEY}" same "$(jq -sc 'map(.ranks)' own-*.json)" "[1,2]"
check "outputs that repeats would share are refused, with the key that is missing" \
    fails 125 'put \{seed\} into its name' rmasim sweep --vary np=1,2 --repeat 2 -- run --json 'a-{np}.json' ./naps 1
check "an output of a run cannot be the sweep's own" \
    fails 125 'another output has that name' rmasim sweep --vary np=1,2 --csv a-2 -- run --json 'a-{np}' ./naps 1
check "an output that cannot be written is refused before any run" \
    fails 125 'cannot write 1/a.json' rmasim sweep --vary np=1,2 -- run --json '{np}/a.json' ./naps 1
run rmasim sweep --gather kept --csv 'table-{np}.csv'
check "a {KEY} in the name of one file for all runs gets a warning" grep -q 'table-{np}.csv is one file for the whole sweep' err
