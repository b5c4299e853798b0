#!/usr/bin/env bash
# Writes a page of each kind. pages.js then uses them in one Chromium: their controls, widths, themes and printing.
source "$(dirname "$0")/sweep_lib.sh"
source "$SOURCE_DIR/tests/system/browser.sh"
build reported
build naps
simulate=(rmasim run --platform "$STAR" "${exact[@]}" --quiet)

run "${simulate[@]}" -np 5 --json five.json --timeline --html five.html ./reported queue
skip_without_d3
run rmasim report five.json --html saved.html
check "a run that was saved with its timeline gives the same page again" cmp five.html saved.html
run "${simulate[@]}" -np 1024 --json many.json --html many.html ./reported hot
run "${simulate[@]}" -np 5 --time-limit 250us --html cut.html ./reported queue
run rmasim report many.json --html plain.html
run rmasim report "$SOURCE_DIR/tests/first_release/queue.json" --html old.html
run rmasim replay --races --html races.html "$SOURCE_DIR/tests/traces/racy.trace"
run rmasim compare five.json many.json --fail-above 5% --html compare.html

# Ten series, of which two lie on each other, in two panels whose times differ by a factor of ten.
mkdir plots
run rmasim sweep --vary np=1,2 --vary us=40,040,50,60,70,80,90,100,110,120 --vary 'zero=0,00' -j 2 --html plots/sweep.html \
    -- run "${exact[@]}" ./naps '{us}{zero}'
check "a sweep writes a page with a timeline for each point" same "$(grep -l '"timeline":' rmasim-sweeps/*/*.html | wc -l)" 40

if ! command -v chromium >/dev/null || ! command -v node >/dev/null; then
    skip "the pages in a browser" "chromium or nodejs is not installed"
    exit
fi
run node "$SOURCE_DIR/tests/system/pages.js"
check_verdicts
