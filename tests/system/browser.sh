# shellcheck shell=bash
# For tests of pages, after lib.sh.

# Ends the script if the last `run` was refused for the lack of d3, which is optional.
skip_without_d3() {
    grep -q libjs-d3 err || return 0
    check "pages # SKIP libjs-d3 is not installed" true
    exit 0
}

# Makes a check of each line "pass: WHAT" or "fail: WHAT" that the last `run` has printed. The last must be "done: ".
check_verdicts() {
    local verdict description
    grep -E '^(pass|fail|done): ' out >verdicts
    : >out
    while IFS=: read -r verdict description; do
        check "${description# }" test "$verdict" != fail
    done <verdicts
    check "the browser comes to the end of the script that uses the page" grep -q '^done' verdicts
}

# browse PAGE SCRIPT: opens the page in Chromium with a script of tests/system added to it. That uses the page, and
# writes its verdicts into it.
browse() {
    if ! command -v chromium >/dev/null; then
        check "the page in a browser # SKIP chromium is not installed" true
        return
    fi
    printf '<script>\n%s\n</script>\n' "$(cat "$SOURCE_DIR/tests/system/$2")" >>"$1"
    # Containers lack what the sandbox needs. The page is our own, and no host name resolves.
    HOME=$PWD run chromium --headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run \
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/profile" --enable-logging=stderr \
        --window-size=1280,2000 --dump-dom "file://$PWD/$1"
    check_verdicts
    check "no script of the page fails, and the page fetches nothing" \
        test "$(grep ':CONSOLE' err | grep -vc willReadFrequently)" = 0
}
