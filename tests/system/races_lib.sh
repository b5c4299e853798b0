# shellcheck shell=bash
# Shared by the tests of --races.
# shellcheck source=tests/system/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# instrument NAME OUTPUT FLAG...: builds a test's program with -fsanitize=thread, which rules out AddressSanitizer.
instrument() {
    "$MPICC" -g -fsanitize=thread "$SOURCE_DIR/tests/programs/$1.c" -o "$2" "${@:3}" || exit 1
}

# with_races STATUS run|replay ARGUMENT...: it ends with that status, and leaves ./result.json.
with_races() {
    rm -f result.json
    run rmasim "$2" --races --json result.json "${@:3}"
    [ "$status" -eq "$1" ]
}

is_clean() {
    with_races 0 "$@" && field '.races == []'
}
