#!/usr/bin/env bash
# The summary, the JSON, the region of interest and the output files. Arguments to jq are no shell variables:
# shellcheck disable=SC2016
source "$(dirname "$0")/lib.sh"
build reported
simulate=(rmasim run --platform "$STAR" --profile ideal --compute none)
lock_line=reported.c:$(grep -n MPI_Win_lock "$SOURCE_DIR/tests/programs/reported.c" | cut -d: -f1)

holds() {
    jq -e "def us: . * 1e6 | round; $*" result.json >/dev/null
}

says() {
    grep -qF -- "$1" err
}

# 4 ranks take turns of 104 us. They wait 104 (0 + 1 + 2 + 3) = 624, sleep 400, and spend 4 x 6 in round trips: 1048.
run "${simulate[@]}" -np 5 --json result.json ./reported queue
check "the summary leads with the predicted time" test "$(head -n 1 err)" = "rmasim: predicted time 418 us, for 5 ranks on 5 hosts"
check "the largest cost has its share, rank, window and line" \
    says "60 % of all time is spent waiting for the lock that guards rank 0's part of window \"queue\", in MPI_Win_lock at $lock_line."
check "the summary gives a remedy for the largest cost" says "replace it with atomics"
check "the summary lists three costs" test "$(grep -c 'of all time' err)" = 3
check "the summary has the time by call: (624 + 4 x 2) / 5" grep -Eq '^  MPI_Win_lock +4 +126.4 us +60 %$' err
check "the summary counts operations and bytes" says "4 operations with 64 B: 4 put"
check "the summary names the platform, the model and the routing" says "$STAR; packet model, static routing"
check "the summary names the profile" says "Profile    ideal"
check "standard output is the program's" test ! -s out
check "JSON: the totals of time are those of four turns at a lock" \
    holds '.format == 1 and .ranks == 5 and (.simulated_seconds | us) == 418 and
    (.time | map_values(us)) == {computation: 400, software: 0, transfer: 24, waiting: 624}'
check "JSON: a window has its name and its waits" \
    holds '.windows | length == 1 and .[0].name == "queue" and (.[0].waits.lock_contention | us) == 624'
check "JSON: each rank has the time for which others waited for it" \
    holds '(.per_rank.waited_for | map(us)) == [624, 0, 0, 0, 0]'
check "JSON: traffic has the operations and bytes of each pair" \
    holds '.traffic.cells == [[1, 0, 1, 16], [2, 0, 1, 16], [3, 0, 1, 16], [4, 0, 1, 16]]'
check "JSON: the busiest link and NIC lead to rank 0" holds '.links[0].bytes == 64 and (.links[0].name | endswith("node-0")) and
    .nics[0].host == "node-0" and .nics[0].bytes_received == 64'

check "JSON: every field is in the manual" documented result.json reports.md 'del(.profile_values)'

cp result.json first.json
run "${simulate[@]}" -np 5 --quiet --json result.json ./reported queue
check "--quiet prints nothing" test ! -s err
check "the JSON repeats exactly" cmp first.json result.json

build counter
run "${simulate[@]}" -np 8 --profile openmpi ./counter 20
check "a lock inside an atomic has a remedy of its own" says "try the window hint acc_single_intrinsic"

# 299 ranks wait 104 (0 + 1 + ... + 298) for one that shares its slot among the culprits with rank 42.
run "${simulate[@]}" -np 300 --json result.json ./reported hot
check "many ranks: the hot one is named" says "waiting for the lock that guards rank 299's part of"
check "many ranks: the hot one has the time for which it was waited for" \
    holds '.sites[0].waited_for.lock_contention[0].seconds * 1e6 / (104 * 298 * 299 / 2) - 1 | fabs < 0.01'
check "many ranks: traffic is by groups" holds '.traffic.ranks_per_group == 2 and (.traffic.cells | map(.[2]) | add) == 299'

run "${simulate[@]}" -np 2 --json result.json ./reported windows 50
check "windows of one name count as one" holds '[.windows[] | select(.name) | [.name, .operations]] == [["left", 100], ["right", 100]]'
check "unnamed windows have no more entries than are open at once" \
    holds '[.windows[] | select(.name | not).operations] | length <= 4 and add == 200'
check "each of 200 windows is counted once" holds '(.windows | map(.count) | add) == 200'
check "the messages of a window are counted: 4 barriers of 2 ranks, a put and its answer" \
    holds '.network | .messages == 200 * 2 * 6 and .bytes == 200 * 2 * 8'

run "${simulate[@]}" -np 3 --json result.json ./reported queue $'"\\ \e[2J caf\xc3\xa9 \xff\n'
check "a window's name stays text in JSON" holds '.windows[0].name == "\"\\ \u001b[2J caf\u00e9 \ufffd\n"'
check "a window's name cannot steer the terminal" says $'window ""\\ ?[2J caf\xc3\xa9 \xef\xbf\xbd?"'

# region PREDICTED COMPUTATION RANKS STEP...: rank 1 sleeps twice as long as rank 0.
region() {
    run "${simulate[@]}" -np 2 --json result.json ./reported marks "${@:4}"
    holds "(.simulated_seconds | us) == $1 and (.time.computation | us) == $2 and .region.ranks == $3"
}
check "region: without one, the whole run counts" region 20 30 null +10
check "region: what precedes the first opening is void" region 200 300 2 +10 1 +100 0 +1000
check "region: the summary says that only the region counts, and gives the whole time" \
    says "only the region that MPI_Pcontrol marks. The whole run takes 2.22 ms."
check "region: closed first, as the MPI standard has it" region 200 300 2 +1 0 +10 1 +100 0 +1000
check "region: its stretches add up" region 220 330 2 1 +100 0 +1000 1 +10 -1 +1000
check "region: other levels and repeats do nothing" region 220 330 2 1 +100 2 1 +10 0 0 3 +1000
check "region: never opened, it begins at the start" region 20 30 2 +10 0 +1000
check "region: never closed, it lasts until all finalize" region 210 300 2 +10 1 +100
check "region: marked on one rank, it counts that rank alone" region 100 100 1 +10 =1 +100 =0 +1000
check "region: the summary says how many ranks marked it" says "marks on 1 of the ranks"

short=(rmasim run -np 2 --compute none --quiet)
program=(./reported windows 1)
check "--json in a missing folder is refused" \
    fails 125 'cannot write no/a.json: No such file' "${short[@]}" --json no/a.json echo ran
check "--json in a missing folder keeps the program from running" test ! -s out
check "a folder as the file of --json is refused" \
    fails 125 'cannot write .: Is a directory' "${short[@]}" --json . "${program[@]}"
check "one file for two outputs is refused" fails 125 'both name' "${short[@]}" --json a --html ./a "${program[@]}"
cp "$STAR" mine.xml
check "--json does not overwrite an input" \
    fails 125 'is an input' "${short[@]}" --platform mine.xml --json ./mine.xml "${program[@]}"
check "a full device under --json is an error" \
    fails 125 'cannot write /dev/full: No space left' "${short[@]}" --json /dev/full "${program[@]}"

run "${short[@]}" --json /dev/stdout sh -c 'echo "{}"'
check "/dev/stdout follows what the program printed" test "$(jq -cs 'map(.ranks)' out)" = "[null,null,2]"
mkfifo pipe
timeout 300 cat pipe >result.json &
run "${short[@]}" --json pipe "${program[@]}"
wait
check "a FIFO gets the JSON" holds '.ranks == 2'

mkdir kept
echo old >kept/result.json
ln -s kept/result.json link.json
run "${short[@]}" --json link.json false
check "a failed run leaves the old JSON file alone" test "$(ls -A kept) $(cat kept/result.json)" = "result.json old"
run "${short[@]}" --json link.json "${program[@]}"
check "--json follows a symbolic link" test -L link.json -a "$(jq .ranks kept/result.json)" = 2
