#!/bin/bash
# Fortran and C++ programs, through MPICH's own binding libraries.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

for binding in MPIF_H USE_MPI USE_MPI_F08; do
    "${MPICC/mpicc/mpif90}" -w "-D$binding" "$SOURCE_DIR/tests/programs/fortran.F90" -o "$binding"
    check "a Fortran program runs with $binding" prints '^ok$' rmasim run -np 3 "./$binding"
done

"${MPICC/mpicc/mpicxx}" "${as_sanitized[@]}" "$SOURCE_DIR/tests/programs/cxx.cpp" -o cxx
check "a C++ program runs with the MPI namespace" prints '^ok$' rmasim run -np 3 ./cxx
