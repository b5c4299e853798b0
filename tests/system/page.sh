#!/usr/bin/env bash
# Opens the page of --html in Chromium, with page.js added to it. That script uses the page, and prints verdicts.
source "$(dirname "$0")/lib.sh"
build reported
name='</script><img src=x onerror="document.title=1"><!--<script> &amp;'

run rmasim run -np 5 --platform "$STAR" --profile ideal --compute none --html page.html ./reported queue "$name"
if grep -q libjs-d3 err; then
    check "the page # SKIP libjs-d3 is not installed" true
    exit 0
fi
check "the page is written" test "$status" = 0 -a -s page.html
check "it refers to no other file" test "$(grep -cE '<(script|link|img|iframe)[^>]* (src|href)=' page.html)" = 0
if ! command -v chromium >/dev/null; then
    check "the page in a browser # SKIP chromium is not installed" true
    exit 0
fi

{
    echo '<script>'
    cat "$SOURCE_DIR/tests/system/page.js"
    echo '</script>'
} >>page.html
# Containers lack what the sandbox needs. The page is our own, and no host name resolves.
HOME=$PWD run chromium --headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run \
    --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/profile" --enable-logging=stderr \
    --window-size=1280,2000 --dump-dom "file://$PWD/page.html"
grep -E '^(pass|fail|done): ' out >verdicts
: >out
check "no script fails, and nothing is fetched" test "$(grep ':CONSOLE' err | grep -vc willReadFrequently)" = 0
while IFS=: read -r verdict description; do
    check "${description# }" test "$verdict" != fail
done <verdicts
check "the browser came to the end" grep -q '^done' verdicts
