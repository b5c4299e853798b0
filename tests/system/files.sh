#!/bin/bash
# MPI-IO gives right results, on real files.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build files

# works RANKS TOPIC WHAT [OPTION...]
works() {
    check "$3" prints '^ok$' rmasim run -np "$1" "${@:4}" ./files "$2"
}
works 4 forms "every form of reading and writing moves its data"
works 3 forms "every form works when the storage takes no time" --profile ideal --compute none
works 1 views "random views, native and external32, place data as MPI_Unpack does"
works 1 external "external32 is big-endian and unpadded, and a read may end inside an item"
works 4 shared "the shared pointer follows simulated order, and the modes that append and are sequential use it"
works 3 properties "a file's size, group, mode and hints, and offsets past 4 GiB"
works 4 atomic "concurrent scattered accesses are atomic"
works 3 errors "errors have their classes, on all ranks, and reach the file's handler"
works 1 sharing "all who open one file in a process share a descriptor"
if [ -z "${SANITIZERS:-}" ]; then
    works 4 forms "every form works among fibers" --carrier fiber
    check "2,000 fibers use one file with 64 descriptors" \
        prints '^ok$' bash -c 'ulimit -n 64; rmasim run -np 2000 --carrier fiber --compute none ./files crowd'
else
    skip "files among fibers" "the sanitizers need processes"
fi
check "a fatal error names the file, the cause and the line" \
    fails 37 'files.c:[0-9]+: MPI_ERR_NO_SUCH_FILE: cannot open "absent": No such file' rmasim run -np 2 ./files fatal
check "MPI_MODE_DELETE_ON_CLOSE has left no file" test -z "$(find . -name '*.data')"

for binding in MPIF_H USE_MPI USE_MPI_F08; do
    "${MPICC/mpicc/mpif90}" -w "-D$binding" "$SOURCE_DIR/tests/programs/files.F90" -o "$binding"
    check "Fortran reads and writes a file with $binding" prints '^ok$' rmasim run -np 3 "./$binding"
done

if command -v mpicc.openmpi >/dev/null; then
    mpicc.openmpi "${as_sanitized[@]}" "$SOURCE_DIR/tests/programs/files.c" -o open
    for topic in forms shared properties errors; do
        check "Open MPI's ABI: $topic" prints '^ok$' rmasim run -np 3 ./open "$topic"
    done
    mpif90.openmpi -w -DUSE_MPI_F08 "$SOURCE_DIR/tests/programs/files.F90" -o open
    check "Open MPI's ABI: Fortran reads and writes a file" prints '^ok$' rmasim run -np 3 ./open
else
    skip "files under Open MPI's ABI" "mpicc.openmpi is not installed"
fi
