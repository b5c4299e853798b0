# shellcheck shell=bash
# Shared by the tests of traces, after lib.sh.

# trace RANKS LINE...: writes ./t, with init and finalize round the lines. "*" in a line's first place is every rank.
trace() {
    local ranks=$1 line rank
    shift
    printf 'rmasim-trace 1\nranks %d\n' "$ranks"
    for line in '* init' "$@" '* finalize'; do
        [[ $line = \** ]] || { echo "$line" && continue; }
        for ((rank = 0; rank < ranks; rank++)); do
            echo "$rank${line#\*}"
        done
    done
} >t

# seconds run|replay ARGUMENT...: runs a simulation quietly, and prints its time. jq would take longer to start than
# most simulations do.
seconds() {
    run rmasim "$1" --quiet --json result.json "${@:2}"
    # shellcheck disable=SC2154 # run sets it
    [ "$status" -eq 0 ] && grep -Po -m1 '^ "simulated_seconds": \K[^,]+' result.json
}

# calls TRACE: its lines without what differs between two recordings of one program.
calls() {
    grep -Ev '^(#|caveat|[0-9]+ (compute|poll) )' "$1" | sed -E 's/ (req|comm|win)=[0-9,]+| unchanged//g; s/(comm_split)( [-0-9]+)+/\1/'
}

# has TRACE LINE...: each pattern matches the start of a line.
has() {
    local trace=$1 line
    shift
    for line; do
        grep -Eq -- "^$line" "$trace" || { echo "# $trace has no line $line" && return 1; }
    done
}

lacks() {
    [ -s "$1" ] && ! grep -E -m 3 -- "$2" "$1"
}
