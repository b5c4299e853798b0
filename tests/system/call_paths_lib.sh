# shellcheck shell=bash
# Shared by the tests of call paths, after lib.sh.

# marked FILE MARK: prints "NAME:LINE" for the line of that file whose comment has [MARK].
marked() {
    echo "$(basename "$1"):$(grep -nF "[$2]" "$1" | cut -d: -f1)"
}

# simulates ARGUMENT...: runs without computation, with a rank on each host, into ./result.json.
simulates() {
    rm -f result.json
    run rmasim run --ppn 1 --compute none --json result.json "$@"
    # shellcheck disable=SC2154 # run sets it
    [ "$status" -eq 0 ]
}

# top_cost_is_at PLACE FUNCTION ARGUMENT...: in a run on 4 ranks, the first cost is there, through a library.
top_cost_is_at() {
    simulates -np 4 "${@:3}" && field ".costs[0].source == \"$1\" and (.sites[0] | .source == \"$1\" and
        .function == \"$2\" and .path[-1].user and (.path[:-1] | length > 0 and all(.user | not)))"
}
