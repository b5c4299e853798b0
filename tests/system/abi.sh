#!/bin/bash
# The shim between MPICH's ABI and the rank's library, and the one place in which both keep their state.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build abi -Wno-stringop-overflow -Wno-stringop-overread

# converts RANKS TOPIC WHAT
converts() {
    check "MPICH's ABI: $3" prints '^ok$' rmasim run -np "$1" --compute none ./abi "$2"
}
converts 1 types "every predefined datatype comes back as the handle that it went in as"
converts 1 contents "a datatype's contents have the constants that its constructor was given"
converts 2 undefined "each call that can give MPI_UNDEFINED gives it"
converts 1 statuses "a call sets only its own parts of a status, also in long arrays"
converts 2 attributes "predefined attributes, and the arguments of attribute callbacks"
converts 2 handles "predefined and null handles as results, and an operation's datatype"
converts 20 alltoallw "MPI_Alltoallw converts one datatype for each rank, and none that MPI_IN_PLACE leaves out"
converts 2 closures "a callback with a state keeps it until its last use"
converts 2 invalid "an invalid handle or constant is refused, and named by the program's value"

# Prints the variables of an object that can change, except those that are exported: they are the ABI's, and the same
# for every rank. A sanitizer's own have reserved names.
variables() {
    objdump -t "$1" | awk '/ (\.t?data|\.t?bss|\*COM\*)/ && !/ \.data\.rel\.ro/ && $NF !~ /^(\.|__odr_asan|__gcov|DW\.ref)/ &&
        ($2 == "l" || /\.hidden /) { print $NF }'
}

# The objects are found by their sources, since a build tree may have old ones.
shopt -s nullglob
{ (cd "$SOURCE_DIR" && find src/rank/mpi src/rank/abi -name '*.c') && printf 'src/rank/abi/%s/bindings.c\n' mpich openmpi standard; } |
    sort -u | while read -r source; do
    for object in "$BUILD_DIR/$(dirname "$source")"/*-"$(basename "$source" .c)".o; do
        variables "$object" | sed "s|^|$source |"
    done
done >out
# Open MPI's stand-ins belong to no rank.
check "the rank's MPI library and its shims have no variable but the pointer to their state, and the first state" \
    test "$(grep -v 'openmpi/objects.c stand_in_chunks' out | sort | xargs)" = "src/rank/mpi/core/library.c first src/rank/mpi/core/library.c library"
