#!/usr/bin/env bash
# Opens the page of --html in Chromium, with page.js added to it. That script uses the page, and prints verdicts.
source "$(dirname "$0")/lib.sh"
source "$SOURCE_DIR/tests/system/browser.sh"
build reported
name='</script><img src=x onerror="document.title=1"><!--<script> &amp;'

run rmasim run -np 5 --platform "$STAR" --profile ideal --compute none --html page.html ./reported queue "$name"
skip_without_d3
check "--html writes the page of a run" test "$status" = 0 -a -s page.html
check "the page of a run refers to no other file" \
    test "$(grep -cE '<(script|link|img|iframe)[^>]* (src|href)=' page.html)" = 0
browse page.html page.js
