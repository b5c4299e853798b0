# shellcheck shell=bash
# Shared by the system tests. A script sources this, makes its checks, and runs in a scratch folder.
# To run one alone: BUILD_DIR=build bash tests/system/NAME.sh
set -u

SOURCE_DIR=${SOURCE_DIR:-$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")}
BUILD_DIR=$(realpath "${BUILD_DIR:-$SOURCE_DIR/build}")
MPICC=${MPICC:-mpicc.mpich}
PATH=$BUILD_DIR/bin:$PATH
# STAR: 1 us one way and 12.5 GB/s between any two hosts. FAT_TREE: 32 leaves of 32 hosts, tapered 2:1.
export STAR=$SOURCE_DIR/platforms/star.xml FAT_TREE=$SOURCE_DIR/platforms/fat-tree.xml
# Scripts keep their usual options in arrays, and override them by later ones.
export RMASIM_LAST_OPTION_WINS=1

# Only in a program that links AddressSanitizer does it watch the heap of the rank's library, and follow exceptions.
as_sanitized=(${SANITIZERS:+'-Wl,--no-as-needed' -lasan})

scratch=$(mktemp -d)
checks=0
trap 'rm -rf "$scratch"; echo "1..$checks"' EXIT
cd "$scratch" || exit 1

# build NAME [FLAG...]: compiles tests/programs/NAME.c or examples/NAME.c as a user would, and links it as ./NAME.
build() {
    local name=$1 source=$SOURCE_DIR/tests/programs/$1.c binary=$BUILD_DIR/tests/built/$1
    shift
    [ -f "$source" ] || source=$SOURCE_DIR/examples/$name.c
    mkdir -p "$BUILD_DIR/tests/built"
    # Scripts run side by side, and one must not replace a program that another is running.
    (
        flock 9 && [ "$binary" -nt "$source" ] && [ "$binary" -nt "$SOURCE_DIR/src/rank/include/rmasim.h" ] && exit
        "$MPICC" -O2 -g "${as_sanitized[@]}" "$source" -o "$binary.new" "$@" && mv "$binary.new" "$binary"
    ) 9>"$binary.lock" || exit 1
    ln -sf "$binary" "$name"
}

# run COMMAND...: leaves its output in ./out and ./err, and its exit status in $status. The limit catches a hang.
run() {
    timeout 300 "$@" >out 2>err </dev/null
    status=$?
}

# check DESCRIPTION COMMAND...: passes if the command succeeds.
check() {
    local description=$1
    shift
    checks=$((checks + 1))
    if "$@"; then
        echo "ok $checks - $description"
    else
        echo "not ok $checks - $description"
        tail -n 15 out err 2>/dev/null | sed 's/^/# /'
    fi
}

# near VALUE EXPECTED PERCENT
near() {
    awk -v value="$1" -v expected="$2" -v percent="$3" 'BEGIN {
        if (value != "" && (value - expected) ^ 2 <= (expected * percent / 100) ^ 2) exit 0
        printf "# got \"%s\", expected %s within %s %%\n", value, expected, percent
        exit 1
    }'
}

# prints PATTERN COMMAND...: the command succeeds, and a line of its standard output matches.
prints() {
    local pattern=$1
    shift
    run "$@"
    [ "$status" -eq 0 ] && grep -Eq -- "$pattern" out
}

# fails STATUS PATTERN COMMAND...: the command exits with that status, and a line of its standard error matches.
fails() {
    local expected=$1 pattern=$2
    shift 2
    run "$@"
    [ "$status" -eq "$expected" ] && grep -Eq -- "$pattern" err
}

# measures EXPECTED PERCENT COMMAND...: the command succeeds, and the last word that it prints is near EXPECTED.
measures() {
    local expected=$1 percent=$2
    shift 2
    run "$@"
    [ "$status" -eq 0 ] && near "$(awk 'END { print $NF }' out)" "$expected" "$percent"
}

# field EXPRESSION: it is true of ./result.json.
field() {
    jq -e "$1" result.json >/dev/null
}

# lacks_nothing FILE: it is empty. Its lines, which say what is missing, go to the log.
lacks_nothing() {
    ! sed 's/^/# missing: /' "$1" | grep .
}

# documented JSON_FILE PAGE [FILTER]: that page of docs/ names every field that the filter of jq leaves.
documented() {
    local name names
    names=$(jq -er "${3:-.} | [paths | .[] | strings] | unique[]" "$1") || return
    for name in $names; do
        grep -qF "\`$name\`" "$SOURCE_DIR/docs/$2" || ! echo "# $name" || return 1
    done
}

# skip DESCRIPTION REASON
skip() {
    check "$1 # SKIP $2" true
}
