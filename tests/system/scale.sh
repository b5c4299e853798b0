#!/bin/bash
# Long queues of envelopes, lines that repeat, and the end of memory.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/trace_lib.sh
. "$SOURCE_DIR/tests/system/trace_lib.sh"

# reversed SENDER'S_DELAY RECEIVER'S_DELAY: 40,000 messages, and their receives in reverse order of tags. A wrong match
# would be too long for its receive, or leave a later one so.
reversed() {
    awk -v sender="$1" -v receiver="$2" 'BEGIN {
        print "rmasim-trace 1\nranks 2\n0 init\n1 init\n0 sleep " sender "\n1 sleep " receiver
        for (tag = 0; tag < 40000; tag++)
            print "0 isend 1", tag, 1 + tag % 2, "req=" tag "\n1 irecv", tag % 3 ? 0 : "any", 39999 - tag, 2 - tag % 2, "req=" tag
        for (tag = 0; tag < 40000; tag++)
            print "0 wait req=" tag "\n1 wait req=" tag
        print "0 finalize\n1 finalize"
    }' >t
    seconds replay --platform "$STAR" --profile ideal t
}

# The 60,000 bytes take 4.8 us, and the way 1 us.
check "40,000 messages find receives that were posted in reverse order" near "$(reversed 100us 0)" 105.8e-6 0.001
check "40,000 receives find unexpected messages in reverse order" near "$(reversed 0 100us)" 100e-6 0.001

# A line of over 80 characters is parsed each time.
repeats_as_if_parsed() {
    "$SOURCE_DIR/tools/generate-trace" "$@" compute=1us | sed '4,$s/$/ at=loop.c:7/' >t
    seconds replay t >/dev/null && jq 'del(.caveats)' result.json >known.json &&
        sed -i "4,\$s/ at=/$(printf '%80s' '')at=/" t && seconds replay t >/dev/null &&
        jq 'del(.caveats)' result.json | cmp - known.json
}
check "lines of a halo that repeat mean what they say" repeats_as_if_parsed halo 16
check "lines under a lock that repeat mean what they say" repeats_as_if_parsed hot-spot 8 sync=lock steps=5

# within MIB COMMAND...
within() {
    fails 125 "^rmasim: out of memory: this needs more than the $1 MiB of .ulimit -v" \
        prlimit --as=$(($1 << 20)) "${@:2}"
}
if [ -n "${SANITIZERS:-}" ]; then
    skip "the end of memory" "AddressSanitizer reserves terabytes of addresses"
else
    "$SOURCE_DIR/tools/generate-trace" halo 32768 steps=1 >t
    for limit in 80 100 130; do
        check "a replay that outgrows $limit MiB says so" within "$limit" rmasim replay t
    done
fi
