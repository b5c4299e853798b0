#!/bin/bash
# Open MPI's ABI and the standard one, beside MPICH's.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/abi_lib.sh
. "$SOURCE_DIR/tests/system/abi_lib.sh"

# An mpi.h for the standard ABI, from the shim's own values and functions. `make check-applications` tries a real one.
mkdir standard
{
    echo '#include "rank/abi/standard/values.h"'
    echo 'typedef void function_t;'
    echo '#define MPI_VERSION 5'
    echo '#define MPI_LONG_LONG MPI_LONG_LONG_INT'
    echo 'int MPI_Comm_toint(MPI_Comm); MPI_Comm MPI_Comm_fromint(int);'
    sed -n '/MPI_T_/!s/^MPI_FUNCTION(\([^,]*\), \([^,]*\), \(.*\))$/\1 \2\3;/p' "$BUILD_DIR/src/rank/abi/standard/bindings.c"
} >standard/mpi.h
standard_cc() {
    cc -Istandard -I"$SOURCE_DIR/src" "$@" "$BUILD_DIR/lib/rmasim/libmpi_abi.so.1" -Wl,--allow-shlib-undefined
}

standard_cc "${as_sanitized[@]}" "$SOURCE_DIR/tests/programs/newer_calls.c" -o newer_calls
while read -r topic what; do
    check "MPI 4.1 and 5: $what" prints '^ok$' rmasim run -np 4 --ppn 2 --compute none ./newer_calls "$topic"
done <<'END'
windows a query of a window that is not shared, and the new hints
buffers a communicator's buffer, an automatic one, and flushes that wait for earlier sends only
statuses a look at several requests, and the fields of a status
others pairs, removed error codes, hardware resources and the ABI's own facts
END

compilers=(standard_cc)
if command -v mpicc.openmpi >/dev/null; then
    compilers+=(mpicc.openmpi)
else
    skip "Open MPI's ABI" "mpicc.openmpi is not installed"
fi

# outcome PROGRAM ARGUMENT...: its output and its predicted time.
outcome() {
    run rmasim run -np 8 --ppn 2 --profile openmpi --compute none --json result.json "$@"
    [ "$status" -eq 0 ] && cat out && jq -e '.simulated_seconds | select(. > 0)' result.json
}

agrees() {
    outcome "$@" >found && diff expected found
}

while read -r example arguments; do
    read -ra words <<<"$arguments"
    build "$example" -I"$BUILD_DIR/include" -lm
    outcome "./$example" "${words[@]}" >expected
    for compiler in "${compilers[@]}"; do
        "$compiler" -I"$BUILD_DIR/include" "$SOURCE_DIR/examples/$example.c" -o other -lm
        check "$example from $compiler gives the output and the time of MPICH's build" agrees ./other "${words[@]}"
    done
done <<'END'
counter
gups
halo 5 pscw
locks 10
pi
ring
tasks lock
stencil 2 1
transpose
END

command -v mpicc.openmpi >/dev/null || exit 0

cat >handles.c <<'END'
#include "topics.h"

/* More than the first two chunks of stand-ins hold. */
static void many(void)
{
    static MPI_Request requests[5000];
    static MPI_Status statuses[LENGTH(requests)];
    for (int i = 0; i < LENGTH(requests); i++) {
        MPI_Irecv(NULL, 0, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
        EXPECT(MPI_Request_f2c(MPI_Request_c2f(requests[i])) == requests[i]);
        MPI_Send(NULL, 0, MPI_INT, 0, i, MPI_COMM_SELF);
    }
    MPI_Waitall(LENGTH(requests), requests, statuses);
    for (int i = 0; i < LENGTH(requests); i++)
        EXPECT(requests[i] == MPI_REQUEST_NULL && statuses[i].MPI_TAG == i);
}

static void wild(void)
{
    int ranks[2] = {rank, rank};
    MPI_Allgather(MPI_IN_PLACE, 0, (MPI_Datatype)8, ranks, 1, MPI_INT, WORLD);
    EXPECT(ranks[1] == 1);
    EXPECT_ERROR(MPI_ERR_TYPE, MPI_Send(ranks, 1, (MPI_Datatype)8, next, 0, WORLD));
    EXPECT_ERROR(MPI_ERR_COMM, MPI_Barrier((MPI_Comm)MPI_INT));
}

static void host(void)
{
    MPI_Comm comm;
    MPI_Comm_split_type(WORLD, OMPI_COMM_TYPE_HOST, 0, MPI_INFO_NULL, &comm);
    MPI_Comm_size(comm, &size);
    EXPECT(size == 1);
}

int main(int argc, char **argv)
{
    return run_topic(argc, argv, (topic_t[]){{"many", many}, {"wild", wild}, {"host", host}}, 3);
}
END
mpicc.openmpi -no-pie -fno-pic "${as_sanitized[@]}" -I"$SOURCE_DIR/tests/programs" handles.c -o handles
while read -r topic what; do
    check "Open MPI's ABI: $what" prints '^ok$' rmasim run -np 2 --ppn 1 --compute none ./handles "$topic"
done <<'END'
many thousands of handles keep their objects and their Fortran numbers
wild a wild handle is ignored or refused, and never followed
host its own split type for hosts
END

LAST_LINE='Since version 5' check "Open MPI's constants have the values of its mpi.h" has_values openmpi mpicc.openmpi

# Prints the name and the size of each predefined object.
objects() {
    nm -DS --defined-only "$1" | awk '$3 ~ /^[BD]$/ { print $4, $2 }' | sort |
        grep -wFf <(mpicc.openmpi -E -include mpi.h values.c | grep -oE 'ompi_predefined_[a-z]+_t ompi_\w+' | cut -d' ' -f2)
}
real=$(mpicc.openmpi -print-file-name=libmpi.so.40)
objects "$real" >theirs
objects "$BUILD_DIR/lib/rmasim/libmpi.so.40" | comm -23 theirs - >out
check "each predefined object of Open MPI exists with its size" test -s theirs -a ! -s out

exported() {
    nm -D --defined-only "$1" | awk '$3 ~ /^(P?MPIX?_[A-Z]([a-z]|_)|OMPI_C_|mpi_.*(_fn|fortran_.*)_$)/ { print $3 }' | sort
}
exported "$real" >theirs
exported "$BUILD_DIR/lib/rmasim/libmpi.so.40" | comm -23 theirs - >out
check "every MPI function of Open MPI exists" test -s theirs -a ! -s out
