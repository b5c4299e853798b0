#!/bin/bash
# No rank sees an effect before or after its time: the claims of docs/waiting.md that are not random_order.sh's,
# stores.sh's, spinning.sh's, spin_locks.sh's, clocks.sh's or deadlines.sh's.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build order -I"$BUILD_DIR/include"
none=(rmasim run --platform "$STAR" --compute none)
ideal=("${none[@]}" --profile ideal)

has_no_caveat() {
    "$@" && ! grep -q -- --exact err
}

equals_exact() {
    run "${ideal[@]}" --exact "$@" && mv out exact && has_no_caveat run "${ideal[@]}" "$@" && [ -s out ] && cmp out exact
}

for profile in mpich openmpi fompi; do
    check "what was completed before a store is there after it, under $profile" \
        prints '^20$' "${none[@]}" --profile "$profile" -np 3 --ppn 1 ./order complete_then_store
    check "an exclusive lock protects loads and stores, under $profile" \
        prints '^40$' "${none[@]}" --profile "$profile" -np 4 --ppn 4 ./order locked_counter
done
check "a fetch after a flag is never stale" prints '^0$' "${none[@]}" --profile fompi -np 2 --ppn 1 ./order flag_then_fetch
check "a put passes on what a direct fetch has just brought" \
    prints '^7$' "${none[@]}" --profile mpich -np 2 --ppn 2 ./order fetch_then_put

# A fetch is a round trip of 2 us. That which leaves at 2000 us is the first to find the flag.
check "a bounded loop sees a flag that comes in time" has_no_caveat measures 2002 0.1 "${ideal[@]}" -np 2 --ppn 1 ./order bounded 1002
check "a bounded loop gives up after its last try" has_no_caveat measures 1980 0.1 "${ideal[@]}" -np 2 --ppn 1 ./order bounded 990
check "a bounded loop of fetches takes the turns of --exact" equals_exact -np 2 --ppn 1 ./order bounded 5000
# The flag comes after 5000 + 1 us, which is 100,020 polls of 50 ns.
check "a loop of polls takes a turn for each progress.poll" prints '^1000[12][0-9] looks' "${ideal[@]}" -np 2 --ppn 1 ./order counted 200000
check "a loop of polls takes the turns of --exact" equals_exact -np 2 --ppn 1 ./order counted 200000
check "progress.poll is the price of a turn" prints '^500[01][0-9] looks' "${ideal[@]}" --set progress.poll=100ns -np 2 --ppn 1 ./order counted 200000
check "messages do not make a server's 200,000 polls cheaper" has_no_caveat measures 10000 0.1 "${ideal[@]}" -np 2 --ppn 1 ./order server

# Each rank holds the token for 10 us, and the next sees it within a turn of its loop.
for ranks in 4 64; do
    for calls in sync probe; do
        check "a token goes by stores round $ranks ranks that wait with $calls" \
            has_no_caveat measures 10.1 1 "${ideal[@]}" -np "$ranks" --ppn "$ranks" ./order token "$calls"
    done
done

# Three loops of 50,000 polls each end by their count. One may be a 128th late.
missed() {
    measures 7500 0.27 "${ideal[@]}" -np 3 --ppn 1 ./order counted_among_others &&
        { near "$(cat out)" 7500 0.01 >/dev/null || grep -Eq 'shortcut at order.c:[0-9]+' err; }
}
check "a shortcut that misses is named, and is not taken again" missed
check "--exact takes no shortcut" has_no_caveat measures 7500 0.01 "${ideal[@]}" --exact -np 3 --ppn 1 ./order counted_among_others

check "the clock is right after polls and a loop on memory alone" measures 5001 0.01 "${ideal[@]}" -np 2 --ppn 1 ./order polls_then_memory
check "a loop that counts on memory alone ends with its flag" measures 5001 0.1 "${ideal[@]}" -np 2 --ppn 1 ./order counted_on_memory
check "the summary says that such a count means nothing" grep -q 'counted its turns' err

check "endless loops end at the time limit" fails 124 'limit' "${ideal[@]}" --time-limit 20ms -np 5 --ppn 1 ./order endless
while read -r rank text; do
    check "the time limit's message says of rank $rank: $text" grep -Eq "rank $rank.* at order.c:[0-9]+: .*$text" err
done <<'END'
0 spins on displacement 7 at rank 1 of window
1 spins on its memory
2 spins, and finds no message
3 spins on the clock
4 since then it spins on its memory
END
