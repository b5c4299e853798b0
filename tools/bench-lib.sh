# shellcheck shell=bash
# Shared by the benchmarks, which run in a scratch folder.
set -euo pipefail
export LC_ALL=C

SOURCE_DIR=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
BUILD_DIR=$(realpath "${BUILD_DIR:-$SOURCE_DIR/build}")
PATH=$BUILD_DIR/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# compile NAME [OUTPUT [FLAG...]]
compile() {
    "${MPICC:-mpicc.mpich}" -O2 -I"$BUILD_DIR/include" "$SOURCE_DIR/examples/$1.c" -o "${2:-$1}" "${@:3}"
}

# seconds COMMAND...: prints its wall time, and leaves its output in ./out and ./err.
seconds() {
    local start=$EPOCHREALTIME
    "$@" >out 2>err </dev/null || { cat err >&2 && return 1; }
    calculate "$EPOCHREALTIME - $start"
}

calculate() {
    awk "BEGIN { printf \"%.4f\\n\", $1 }"
}

median() {
    tr ' ' '\n' <<<"$*" | sort -g | awk '{ value[NR] = $1 } END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}

# What processes hold on the whole machine, in KiB. Unlike a sum of resident sizes it counts a shared page once, and
# takes in page tables and the kernel's own records.
memory_in_use() {
    local name value total=0
    while read -r name value _; do
        case $name in
        AnonPages: | Shmem: | PageTables: | KernelStack: | SUnreclaim:) total=$((total + value)) ;;
        esac
    done </proc/meminfo
    echo "$total"
}

# megabytes COMMAND...: prints how far the machine's memory in use rises while it runs. Sampling takes CPU time, so do
# not time the same run.
megabytes() {
    local before peak now
    before=$(memory_in_use)
    peak=$before
    "$@" >out 2>err </dev/null &
    while kill -0 $! 2>/dev/null; do
        now=$(memory_in_use)
        peak=$((now > peak ? now : peak))
        sleep 0.01
    done
    wait $! || { cat err >&2 && return 1; }
    echo $(((peak - before) * 1024 / 1000000))
}
