# shellcheck shell=bash
# Shared by the tests of sweeps.
# shellcheck source=lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Under these, naps takes just the time that it sleeps.
# shellcheck disable=SC2034 # for the scripts that source this
exact=(--profile ideal --compute none)

# column NAME FILE: that column of a CSV file without quotes, on one line.
column() {
    awk -F, -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i; next } { print $at }' "$2" |
        paste -sd ' '
}

# same GOT EXPECTED
same() {
    [ "$1" = "$2" ] || { echo "# got \"$1\", expected \"$2\"" && false; }
}

# eventually COMMAND...: tries until it succeeds. The limit catches a hang.
eventually() {
    local limit=$((SECONDS + 120))
    while [ $SECONDS -lt $limit ]; do
        "$@" && return
        sleep 0.05
    done
    false
}

# nine_points_agree SWEEP_OPTION...: a sweep of 3 x 3 points gives the numbers of nine single runs, all different.
nine_points_agree() {
    local scale np times=() waits=()
    build locks
    run rmasim sweep --vary net.latency-scale=0.5,1,4 --vary np=2,3,6 --csv nine.csv "$@" -- run --compute none ./locks 5
    [ "$status" -eq 0 ] || return
    for scale in 0.5 1 4; do
        for np in 2 3 6; do
            run rmasim run --compute none --set net.latency-scale=$scale -np $np --json one.json ./locks 5
            times+=("$(jq .simulated_seconds one.json | awk '{ printf "%.15g", $1 }')")
            waits+=("$(jq .waits.lock_contention one.json | awk '{ printf "%.15g", $1 }')")
        done
    done
    same "$(column simulated_seconds nine.csv)" "${times[*]}" &&
        same "$(column wait_lock_contention_seconds nine.csv)" "${waits[*]}" &&
        same "$(printf '%s\n' "${times[@]}" | sort -u | wc -l)" 9
}

# naps_start COUNT COMMAND...: the command succeeds, and starts naps that many times.
naps_start() {
    local count=$1
    shift
    : >started
    run "$@"
    same "$status $(wc -l <started)" "0 $count"
}

# The processes that naps has noted, its own and rmasim's, have ended. One that nobody has reaped counts as ended.
naps_ended() {
    ! ps -o stat= -p "$(awk '{ print $2 "," $3 }' started | paste -sd,)" | grep -qv Z
}
