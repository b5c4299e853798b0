#!/bin/bash
# In random programs of signals, waiting loops and locks, data is visible after its signal, times are in order, and the
# default agrees with --exact unless a caveat says otherwise. PROGRAMS and SEED ask for more programs, or for others.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build random_order -I"$BUILD_DIR/include"
programs=${PROGRAMS:-32}
first=${SEED:-1}
profiles=("$SOURCE_DIR"/platforms/profiles/*.ini)

# finishes NAME OPTION...: the program ends without a violation. Leaves NAME.out and NAME.json.
finishes() {
    local name=$1
    shift
    rm -f "$name.json"
    run rmasim run -q --time-limit 1s --json "$name.json" "${options[@]}" "$@" ./random_order "$seed"
    cp out "$name.out"
    [ "$status" -eq 0 ] && grep -qx finished out
}

is_well_timed() {
    ! grep mistimed "$1.out" | sed 's/^/# /' | grep . && grep -qx finished "$1.out"
}

agrees_with_exact() {
    ! diff exact.out default.out | head -n 12 | sed 's/^/# /' | grep . &&
        near "$(jq .simulated_seconds default.json)" "$(jq .simulated_seconds exact.json)" 1
}

without_caveat=0
for ((seed = first; seed < first + programs; seed++)); do
    # The seed alone gives the options, so that one program can be run again.
    ranks=$((2 + seed % 7))
    layouts=(1 "$ranks" 2 1 "$ranks")
    profile=$(basename "${profiles[seed % ${#profiles[@]}]}" .ini)
    options=(-np "$ranks" --ppn "${layouts[seed % 5]}" --profile "$profile")
    name="random program $seed with ${options[*]}"

    check "$name sees no stale data under --exact" finishes exact --compute none --exact
    check "$name keeps its times in order under --exact" is_well_timed exact
    check "$name sees no stale data by default" finishes default --compute none
    if jq -e '.caveats | tostring | contains("--exact") | not' default.json >/dev/null 2>&1; then
        without_caveat=$((without_caveat + 1))
        check "$name keeps its times in order by default" is_well_timed default
        check "$name has the output and the time of --exact" agrees_with_exact
    fi
    if ((seed % 9 == 0)); then
        check "$name sees no stale data under measured computation" finishes measured --time-limit 100s
    fi
done
echo "# $without_caveat of $programs have no caveat"
check "over three quarters of the random programs have no caveat that names --exact" \
    [ $((4 * without_caveat)) -gt $((3 * programs)) ]
