#!/usr/bin/env bash
# `rmasim report` and `rmasim compare`. Arguments to jq are no shell variables:
# shellcheck disable=SC2016
source "$(dirname "$0")/lib.sh"
build reported
simulate=(rmasim run --platform "$STAR" --profile ideal --compute none)
old=$SOURCE_DIR/tests/first_release/queue.json

holds() {
    jq -e "def us: . * 1e6 | round; $*" result.json >/dev/null
}

shows() {
    grep -qF -- "$1" out
}

# n ranks but one take turns of 104 us, and the last is done at 104 (n - 1) + 2.
run "${simulate[@]}" -np 5 --json five.json ./reported queue
cp err summary
run rmasim report five.json
check "report prints the summary that the run printed" cmp out summary
run "${simulate[@]}" -np 5 ./reported queue
check "a run that saves nothing has the same summary" cmp err summary
# Four sleeps of 100 us in 418.
check "the summary says that the sensitivity to computation leaves out sleeps" \
    grep -q "to computation 0.00, which leaves out the path's 96 % of sleep" summary
run "${simulate[@]}" -np 9 --json nine.json ./reported queue
cp five.json result.json
check "JSON: the longest wait is three turns, and names the lock's target and the rank that waited two" holds '.longest_waits |
    (.[0] | [.part, (.seconds | us), .waited_for]) == ["lock_contention", 312, 0] and .[0].holder == .[1].rank'

{ printf '\xef\xbb\xbf' && jq -S . five.json | sed 's/$/\r/'; } | gzip >resaved.json.gz
run rmasim report resaved.json.gz
check "report reads JSON with sorted keys, a byte-order mark, CRLF and gzip" cmp out summary

run rmasim replay --races --json race.json "$SOURCE_DIR/tests/traces/racy.trace"
grep -A 3 '^Race 1' err >races
run rmasim report race.json
check "report words a race as the run did" test -s races -a "$(grep -A 3 '^Race 1' out)" = "$(cat races)"

# The first release ran the same command.
check "report opens a run of the first release" prints '^rmasim: predicted time 418 us, for 5 ranks' rmasim report "$old"
run rmasim compare --json result.json "$old" five.json
check "compare finds each site of the first release in this one" \
    holds '.change == 0 and (.sites | length > 0 and all(.change_seconds == 0 and .a_count == .b_count))'
jq -s 'map([paths | map(strings) | join(".")] | unique)' "$old" five.json >result.json
check "the JSON still has every field of the first release" holds '.[0] - .[1] == [] and (.[0] | length) > 100'

# refused PATTERN FILTER: report refuses five.json after that filter of jq.
refused() {
    jq "$2" five.json >bad.json
    fails 125 "$1" rmasim report bad.json
}
line_of() {
    grep -n -m 1 -- "$1" bad.json | cut -d: -f1
}
head -n 30 five.json >cut.json
check "JSON that is cut short is refused with its line" fails 125 '^rmasim: cut.json:30: the JSON is cut short' rmasim report cut.json
sed '7s/.*/\n\n oops/' five.json >bad.json
check "a syntax error has its line, blank ones counted" fails 125 '^rmasim: bad.json:9: it is not valid JSON' rmasim report bad.json
check "a field of the wrong type is named" refused 'sites\[2\].time.software is not a number' '.sites[2].time.software = "oops"'
check "a field of the wrong type has its line" grep -q "^rmasim: bad.json:$(line_of oops): " err
check "a report without its time is refused" refused 'lacks the field simulated_seconds' 'del(.simulated_seconds)'
check "a rank beyond the job is refused" refused 'locks\[0\].rank is not one of the ranks' '.locks[0].rank = 5'
check "a later format is refused" refused ':2: format needs a later release' '.format = 2'
check "other JSON is refused" refused 'not what --json writes' '[1, 2]'
check "a missing report is refused" fails 125 'nowhere.json: No such file' rmasim report nowhere.json
check "report does not overwrite its input" fails 125 'it is an input' rmasim report five.json --html ./five.json
check "--timeline needs --json" fails 125 'file of --json, which is missing' "${simulate[@]}" -np 2 --timeline ./reported queue

# A rank waits 104 (0 + 1 + 2 + 3) / 5 = 124.8 us among five, and 104 (0 + ... + 7) / 9 = 323.6 among nine.
run rmasim compare five.json nine.json --json result.json
check "compare ends with status 0 without a limit" test "$status" = 0
check "compare leads with the change" test "$(head -n 1 out)" = "B takes 100 % more time than A: 834 us against 418 us."
check "compare names what differs in the setup" shows "ranks: 5 -> 9"
check "compare gives the part that changed most" grep -Eq '^ +124.8 us +323.6 us +\+198.8 us +lock_contention$' out
check "compare gives the call site that changed most" grep -Eq '\+198.9 us +MPI_Win_lock at reported.c:[0-9]+, 4 -> 8 calls \(lock_contention\)$' out
check "the changes of the sites add up to those of the parts" \
    holds '(.sites | map(.change_seconds) | add) - (.parts | map(.change_seconds) | add) | fabs < 1e-12'
check "without measured computation a change is significant" holds '.significant == true and .uncertainty_seconds == 0'
check "every field of a comparison is in the manual" documented result.json comparing.md

# 834 / 418 = 1.9952
check "--fail-above gives status 1 above the limit" fails 1 'more than the limit of 99.5 %' rmasim compare --fail-above 99.5% five.json nine.json
check "--fail-above passes under the limit" prints 'more time' rmasim compare --fail-above 99.6% five.json nine.json
check "--fail-above passes a faster run" prints '50 % less time' rmasim compare --fail-above 0 nine.json five.json
check "--fail-above 0% passes an equal run" prints 'same time' rmasim compare --fail-above 0% five.json five.json
jq '.simulated_seconds *= 1.1' five.json >tenth.json
check "--fail-above passes a run that is just at the limit" prints '10 % more' rmasim compare --fail-above 10% five.json tenth.json
check "--fail-above refuses what is no percentage" fails 125 'not a percentage' rmasim compare --fail-above -5% five.json nine.json
check "compare refuses a single file" fails 125 'takes two files' rmasim compare five.json

# judged EXPECTED FILTER_OF_A FILTER_OF_B: whether the 41.8 us between five.json and tenth.json are significant.
judged() {
    local noisy='def noisy($all): .compute = "measured" | .uncertainty_seconds = $all * 1e-6;
        def kept($own; $digest): .measurement = {file: "kept", digest: $digest, reused: true, own_uncertainty_seconds: ($own * 1e-6)};'
    jq "$noisy $2" five.json >a.json && jq "$noisy $3" tenth.json >b.json &&
        run rmasim compare --json result.json a.json b.json && holds ".significant == $1"
}
check "a change within the two uncertainties is not significant" judged false 'noisy(21)' 'noisy(21)'
check "compare says what noise can explain" shows "not significant: the difference is 41.8 us, and noise in measuring computation can explain 42 us."
check "a change beyond the two uncertainties is significant" judged true 'noisy(20)' 'noisy(21)'
check "noise that two runs share cancels" judged true 'noisy(90) | kept(1; "a")' 'noisy(95) | kept(2; "a")'
check "runs share no noise if their file was written anew between them" judged false 'noisy(90) | kept(1; "a")' 'noisy(95) | kept(2; "b")'
check "without an uncertainty the significance is unknown" judged null 'noisy(1) | del(.uncertainty_seconds)' 'noisy(1)'

measure=(rmasim run --quiet -np 3)
run "${measure[@]}" --keep-computation kept --json first.json ./reported queue
cp kept copy
run "${measure[@]}" --keep-computation kept --json anew.json ./reported queue
run "${measure[@]}" --computation copy --json copied.json ./reported queue
jq -s 'map(.measurement.digest)' first.json copied.json anew.json >result.json
check "kept computation is known by its times, and not by its file's name" holds '.[0] != null and .[0] == .[1] and .[0] != .[2]'

run "${simulate[@]}" -np 5 --placement random --seed 7 --json random.json ./reported queue
run rmasim compare --json result.json five.json random.json
check "compare names another placement and seed" holds '.setup | map([.name, .a, .b]) == [["placement", "block", "random"], ["seed", "1", "7"]]'
check "compare warns that another seed may explain a change" shows "The seeds differ."
run rmasim compare --json result.json "$old" random.json
check "compare does not guess the placement of the first release" holds '.setup | all(.name != "placement" and .name != "seed")'
jq '.region.ranks = 3' five.json >fewer.json
check "compare says if regions cover different ranks" prints 'covers 5 of the ranks in A and 3 in B' rmasim compare five.json fewer.json

jq '.sites |= map(.source |= if . then sub(":(?<line>[0-9]+)"; ":\(.line | tonumber + 70)") else . end)' five.json >moved.json
run rmasim compare --json result.json five.json moved.json
check "sites are found again after their lines have moved" \
    holds '.sites | all(.change_seconds == 0) and any(.name == "MPI_Win_lock" and .a_source != .b_source)'
jq '.sites += [.sites[0] | .source = "reported.c:1"]' five.json >added.json
run rmasim compare five.json added.json
check "a new site is told from an old one with the same call" shows "MPI_Win_lock at reported.c:1, only in B"
