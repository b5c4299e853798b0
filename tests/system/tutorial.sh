# shellcheck shell=bash
# Runs the commands of the tutorial and of other pages of the manual, and checks what the tutorial concludes from them.
# To try an installation in place of the build:
#   PREFIX=/opt/rmasim bash tests/system/tutorial.sh
pages=${PREFIX:+$PREFIX/share/doc/rmasim}
BUILD_DIR=${PREFIX:-${BUILD_DIR:-}}
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=browser.sh
. "$SOURCE_DIR/tests/system/browser.sh"
pages=${pages:-$SOURCE_DIR}
ln -s "$pages/examples" .

run "$SOURCE_DIR/tools/run-page" "$pages/docs/tutorial.md"
skip_without_d3
check "the tutorial's commands succeed" [ "$status" -eq 0 ]
line=$(grep -n MPI_LOCK_EXCLUSIVE examples/tasks.c | cut -d: -f1)
largest=$(grep -m 1 '% of all time is spent' out)
check "tutorial: the lock is the largest cost" grep -q 'waiting for the lock that guards rank 0.s part of window "pool"' <<<"$largest"
grep -qs 'undef HAVE_DW' "$BUILD_DIR/config.h" || check "tutorial: the largest cost has the lock's source line" \
    grep -q " at tasks.c:$line\." <<<"$largest"
# shellcheck disable=SC2016 # awk's fields
check "tutorial: the atomic version scales to 128 ranks, and the other does not" \
    awk '$2 == 128 { efficiency[$1] = $6 } END { exit !(efficiency["atomic"] > 80 && efficiency["lock"] < 50) }' out
# shellcheck disable=SC2016
check "tutorial: wider links gain under 5 %" \
    awk '/^(lock|atomic) +4 / && $5 < 1.05 { rows++ } END { exit rows != 2 }' out

cp lock.json result.json
check "tutorial: the critical path is mostly transfer" field '.critical_path.parts.transfer > 0.8 * .simulated_seconds'
check "tutorial: 10 % more latency costs over 8 %" field '.sensitivity | .latency > 0.8 and .bandwidth > -0.01'
cp atomic.json result.json
check "tutorial: the tasks decide the atomic version's time" field '.critical_path.parts.computation > 0.8 * .simulated_seconds'

# holds CONDITION: on time[LATENCY_SCALE, VERSION].
holds() {
    awk -F, "{ time[\$1, \$2] = \$3 } END { exit !($1) }" networks.csv
}
check "tutorial: the lock's time follows the latency" holds 'time[16, "lock"] > 3 * time[4, "lock"]'
check "tutorial: the atomic version hardly notices the latency" holds 'time[4, "atomic"] < 1.2 * time[0.25, "atomic"]'
check "tutorial: atomics on a slow network beat the lock on a fast one" holds 'time[4, "atomic"] < time[0.25, "lock"]'
check "tutorial: the three HTML pages are written" test -s lock.html -a -s scaling.html -a -s networks.html

for page in sweeps reports comparing critical-path running computation profiles collectives; do
    run "$SOURCE_DIR/tools/run-page" "$pages/docs/$page.md"
    check "the commands of the page on $page succeed" [ "$status" -eq 0 ]
done
