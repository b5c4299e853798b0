#!/bin/bash
# Hand-written locks end, with the right count, whatever the ranks, the profile and the latency. SAMPLES and SEED ask
# for more cases, or for others. SAMPLES=all runs every lock, rank count, profile and latency, which takes hours.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build spin_locks
samples=${SAMPLES:-48}
RANDOM=${SEED:-1}
locks=(ticket tas mcs add)
profiles=("$SOURCE_DIR"/platforms/profiles/*.ini)
mapfile -t scales < <(LC_ALL=C seq 0.5 0.05 2)

# ends LOCK RANKS ACQUISITIONS OPTION...
ends() {
    local lock=$1 ranks=$2 acquisitions=$3
    shift 3
    prints "^count $((ranks * acquisitions)) " \
        rmasim run -q -np "$ranks" --compute none "$@" ./spin_locks "$lock" "$acquisitions"
}

repeats() {
    ends "$@" && cp out first && ends "$@" && cmp -s first out
}

# try LOCK RANKS PROFILE SCALE
try() {
    local lock=$1 ranks=$2 acquisitions=$(($2 > 8 ? 2 : 6)) layouts=(1 1 2 8 "$2")
    local options=(--ppn "${layouts[RANDOM % 5]}" --profile "$(basename "$3" .ini)" --set "net.latency-scale=$4")
    # An acquisition is five operations, each of which may queue behind one of every rank, of at most 100 us.
    options+=(--time-limit "$((ranks * acquisitions * 5 * ranks * 100))us")
    check "the $lock lock ends on $ranks ranks with ${options[*]}" ends "$lock" "$ranks" "$acquisitions" "${options[@]}"
}

check "retries in lock step do not starve the holder of a ticket lock on 3 ranks under noctua2" \
    ends ticket 3 6 --ppn 1 --profile noctua2 --time-limit 1ms
for lock in "${locks[@]}"; do
    check "a run of the $lock lock repeats for one seed" repeats "$lock" 4 6 --ppn 2 --seed 7 --time-limit 50ms
done

if [ "$samples" = all ]; then
    for ((ranks = 2; ranks <= 64; ranks++)); do
        for lock in "${locks[@]}"; do
            for profile in "${profiles[@]}"; do
                for scale in "${scales[@]}"; do
                    try "$lock" "$ranks" "$profile" "$scale"
                done
            done
        done
    done
else
    # Each lock meets each profile in turn. Most cases are small: they are quick, and few ranks fall into step easily.
    for ((sample = 0; sample < samples; sample++)); do
        try "${locks[sample % 4]}" $((sample < 4 ? 64 : 2 + RANDOM % (RANDOM % 6 ? 7 : 63))) \
            "${profiles[(sample / 4 + 3) % ${#profiles[@]}]}" "${scales[RANDOM % ${#scales[@]}]}"
    done
fi
