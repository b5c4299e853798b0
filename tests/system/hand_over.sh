#!/bin/bash
# What a program pays to pass a flag inside a host, against arithmetic. A cache line takes C = 2 us, an empty message
# l = 0.1 us, and a poll 0.02 us, of which a step may take one or two more.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
build hand_over

rmasim platform new star --hosts 1 --cores 8 --cache-latency 2us -o host.xml
ring=(rmasim run --platform host.xml --ppn 8 --compute none --quiet --profile ideal --set shm.memory=host
    --set shm.direct=allocated --set progress.poll=20ns)

for mode in '' --exact; do
    for wait in sync probe; do
        for signal in store put counter; do
            check "a $signal takes a line, and a loop of ${wait}s fetches it back: 2C $mode" \
                measures 4 2 "${ring[@]}" $mode -np 4 ./hand_over $signal $wait 20
        done
    done
done
run rmasim run -np 2 --ppn 2 --compute none ./hand_over store sync 1
check 'the summary says which locks in a shared window it cannot time' grep -q 'Basis .*never contended' err
check 'the receiver of a message fetches what was put before it: C + l + C' \
    measures 4.1 1 "${ring[@]}" -np 4 ./hand_over message sync 50
check 'a flag costs no more than the polls under shm.memory=flat' \
    measures 0.02 100 "${ring[@]}" --set shm.memory=flat -np 4 ./hand_over store sync 20

# The mean of 400 delays of up to 2 us is 1 us, with a standard deviation of 0.03.
noticing=("${ring[@]}" --set progress.notice=1us -np 4)
for signal in store put; do
    check "a loop that probes sees a $signal progress.notice later: 2C + 1" \
        measures 5 2 "${noticing[@]}" ./hand_over $signal probe 100
done
check 'a loop of syncs sees a store at once, whatever progress.notice is: 2C' \
    measures 4 2 "${noticing[@]}" ./hand_over store sync 20

live=$("${noticing[@]}" --json live.json --record live.trace ./hand_over store probe 20)
check 'a loop that probes takes as long as under --exact' \
    measures "$live" 0 "${noticing[@]}" --exact ./hand_over store probe 20
run rmasim replay "${ring[@]:2}" --json replay.json live.trace
check "a replay has the time of the program's loads and stores" \
    near "$(jq .simulated_seconds replay.json)" "$(jq .simulated_seconds live.json)" 0.01

# These loops read the clock, and make so many stops that they get guessed leases although puts keep reaching them.
check 'pauses of 50 to 53 us in timed loops, each with a fetch and a put after it, take (51.5 + 2C) / 8 a step' \
    measures 6.94 1 "${ring[@]}" -np 8 ./hand_over none timed 300
check 'a store after a pause is seen early by under 1 % of that pause: 0 to 0.5 us' \
    measures 0.25 100 "${ring[@]}" --set host.node-0.cache-latency=10ns -np 8 ./hand_over stamp timed 60
check 'timed loops that a flag ends do not go on being late: 2C' \
    measures 4 2 "${ring[@]}" -np 8 ./hand_over put timed 40

# Between hosts L = 1 us. The mean of 2000 receives of up to 2 us has a standard deviation of 0.013.
build script
stream() {
    rmasim run -np 2 --profile ideal --set message.receive=1us --set progress.notice=1us --compute none --quiet "$@" \
        ./script '[ times 2000 receive 1 0 ]' 'times 2000 send 0 0'
}
check 'progress.notice leaves the mean of message.receive as it is: L + 2000 x 1' near "$(stream)" 2001 3
check 'progress.notice makes the time of a receive vary with the seed' test "$(stream)" != "$(stream --seed 2)"
