#!/usr/bin/env bash
# What a run leaves if it does not end. Arguments to jq are no shell variables:
# shellcheck disable=SC2016
source "$(dirname "$0")/sweep_lib.sh"
build reported
simulate=(rmasim run --platform "$STAR" "${exact[@]}")

is_partial() {
    jq -e "has(\"simulated_seconds\") or has(\"whole_run_seconds\") or has(\"critical_path\") or has(\"sensitivity\") | not" "$1" >/dev/null &&
        jq -e "$2" "$1" >/dev/null
}

# Four ranks take turns of 104 us. By 250 us two have slept for 100 us, and the third has got the lock.
echo good >run.json
run "${simulate[@]}" -np 5 --time-limit 250us --json run.json --perfetto calls.json.gz ./reported queue
check "a limit still gives status 124, and its message first" test "$status $(head -c 20 err)" = "124 rmasim: the limit of"
check "a limit leaves the older report as it was" test "$(cat run.json)" = good
check "a limit prints a summary that says that it is partial" grep -q '^PARTIAL REPORT: the run of 5 ranks stopped at' err
check "a partial summary predicts nothing" test "$(grep -c 'predicted\|Critical\|Sensitive' err)" = 0
check "a partial summary says that it covers only a region" grep -q 'cover only the region' err
check "the partial files are named" grep -q 'is in run.partial.json, calls.partial.json.gz\.$' err
check "a partial report has what was done, and none of the fields of a whole run" is_partial run.partial.json \
    '(.partial.reason | test("limit")) and .operations.put.count == 3 and (.waits.lock_contention * 1e6 | round) == 104 + 208'
check "a partial trace for Perfetto says so" test "$(gunzip <calls.partial.json.gz | jq .otherData.partial)" = true
check "report gives status 124 for a partial report" fails 124 'is a partial report' rmasim report run.partial.json
check "report leads with the word, and gives the cause" test "$(head -n 3 out | grep -c '^PARTIAL REPORT\|^  Cause: the limit')" = 2
check "compare refuses a partial report" fails 125 'no time to compare' rmasim compare run.partial.json run.partial.json
check "the fields of a partial report are in the manual" documented run.partial.json reports.md '{partial}'

run "${simulate[@]}" -np 5 --time-limit 250us --json /dev/stdout ./reported queue
check "a pipe gets no partial report" test ! -s out

printf '%s\n' 'rmasim-trace 1' 'ranks 2' '0 init' '1 init' '0 recv 1 0 8' '1 recv 0 0 8' '0 finalize' '1 finalize' >stuck.trace
run rmasim replay --json stuck stuck.trace
check "a deadlock leaves a partial report with each rank's finding" \
    is_partial stuck.partial '(.partial.reason | test("deadlock")) and (.partial.findings | length) == 2'
check "a deadlock's findings are not followed by a summary" test "$(grep -c PARTIAL err)" = 0

# interrupted SIGNAL STATUS TARGET CARRIER: TARGET is "-" for all its processes, as from a terminal, or else empty.
interrupted() {
    rm -f stopped.* err
    # A background job would ignore SIGINT.
    setsid env --default-signal=INT rmasim run -np 3 --compute none --json stopped.json --carrier "$4" \
        ./reported endless >out 2>err &
    local engine=$!
    eventually grep -qs 'under way' err
    kill "-$1" -- "$3$engine"
    wait "$engine" 2>/dev/null
    same $? "$2" && [ ! -e stopped.json ] && is_partial stopped.partial.json ".partial |
        (.reason | startswith(\"interrupted by SIG$1\")) and any(.findings[]; startswith(\"rank 0, MPI_Recv\"))"
}
check "Ctrl-C, which reaches the ranks too, leaves a partial report" interrupted INT 130 - process
if [ -n "${SANITIZERS:-}" ]; then
    skip "Ctrl-C leaves a partial report of fibers" "AddressSanitizer rules out fibers"
else
    check "Ctrl-C leaves a partial report of fibers" interrupted INT 130 - fiber
fi
check "SIGTERM leaves a partial report" interrupted TERM 143 '' process
