#!/usr/bin/env bash
# --perfetto, against the rules of the Trace Event Format that Perfetto depends on. Arguments to jq are no shell variables:
# shellcheck disable=SC2016
source "$(dirname "$0")/lib.sh"
build reported
build halo
build counter

# Times are read as Perfetto does: in nanoseconds, rounded down.
holds() {
    jq -e --slurpfile run run.json 'def ns: . * 1000 | floor; def slices: .traceEvents | map(select(.ph == "X"));
        def thread($name): first(.traceEvents[] | select(.name == "thread_name" and .args.name == $name)).tid;'"$1" calls.json >/dev/null
}

is_well_formed() {
    holds '.traceEvents | all((.name | type) == "string" and (.pid | type) == "number" and (.args | type) == "object" and
        (.ph == "M" or (.ph == "C" and .ts >= 0) or (.ph == "X" and .ts >= 0 and .dur >= 0 and .tid > 0)))' &&
        holds '(slices | map([.pid, .tid]) | unique) - [.traceEvents[] | select(.name == "thread_name") | [.pid, .tid]] == []' &&
        holds 'slices | group_by(.tid) | all(sort_by([.ts, .dur]) | . as $all |
            all(range(1; length); ($all[. - 1] | (.ts | ns) + (.dur | ns)) <= ($all[.].ts | ns)))'
}

has_every_call() {
    holds '(slices | map(select(.cat == "call")) | group_by(.name) | map({key: .[0].name, value: length}) | from_entries) as $counts |
        $run[0].calls | length > 0 and all(.polled or .count == $counts[.call])'
}

has_every_arrow() {
    holds 'slices | map(select(.bind_id)) | group_by(.bind_id) | length == ([$run[0].operations[].count] | add) and length > 0 and
        all(sort_by(.ts) | length == 2 and .[0].flow_out and .[1].flow_in and .[0].ts < .[1].ts)'
}

# The put of a turn leaves 2 us after the one before has been unlocked, or the run has begun, and takes 1 us.
run rmasim run -np 5 --platform "$STAR" --profile ideal --compute none --json run.json --perfetto calls.json ./reported queue
check "the trace is well formed, and no slices overlap" is_well_formed
check "each host is a process" holds '[.traceEvents[] | select(.name == "process_name").args.name] | contains(["node-0", "node-4"])'
check "a wait has its length, its line, the lock's target and its holder" holds '. as $trace | slices |
    map(select(.name == "MPI_Win_lock")) | sort_by(-.dur) | .[1].tid as $before | .[0] | (.dur | round) == 314 and
    (.args | (.lock_contention_us | round) == 312 and .target == 0 and (.source | startswith("reported.c")) and
    ("rank \(.lock_holder)" as $name | $trace | thread($name)) == $before)'
check "an arrow leads from each put to its target, 1 us later" holds 'thread("rank 0, as target") as $tid |
    slices | map(select(.bind_id)) | group_by(.bind_id) | map(sort_by(.ts) | [.[0].name, .[1].tid, (.[1].ts - .[0].ts | round)]) ==
    [range(4) | ["MPI_Put", $tid, 1]]'
check "the lock's queue is a counter" holds '[.traceEvents[] | select(.ph == "C").args.waiting] | max == 3 and last == 0'
check "the critical path is a track of the predicted length" \
    holds 'slices | map(select(.cat == "critical_path").dur) | add | round == 418'

for way in 'mpich 1 ./halo 2 fence' 'openmpi 2 ./halo 2 pscw' 'openmpi 1 ./counter 5' 'fompi 4 ./counter 5' 'ideal 4 ./counter 5'; do
    read -r profile per_host program <<<"$way"
    # shellcheck disable=SC2086 # the program and its arguments
    run rmasim run -np 4 --ppn "$per_host" --profile "$profile" --quiet --json run.json --perfetto calls.json.gz $program
    gunzip -f calls.json.gz
    check "$way: the gzipped trace is well formed" is_well_formed
    check "$way: the trace has every call" has_every_call
    check "$way: every operation has an arrow" has_every_arrow
done

check "--perfetto in a missing folder is refused" fails 125 'cannot write no/a.json' rmasim run -np 2 --perfetto no/a.json ./counter
check "--perfetto and --json cannot share a file" fails 125 'both name' rmasim run -np 2 --perfetto a --json a ./counter
