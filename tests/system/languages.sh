#!/bin/bash
# Fortran and C++ programs, through the binding libraries of MPICH and of Open MPI.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# try NAME C_COMPILER
try() {
    for binding in MPIF_H USE_MPI USE_MPI_F08; do
        "${2/mpicc/mpif90}" -w -fallow-argument-mismatch "-D$binding" "$SOURCE_DIR/tests/programs/fortran.F90" -o "$binding"
        check "a Fortran program runs with $1's $binding" prints '^ok$' rmasim run -np 3 "./$binding"
    done
    if [ "$1" != MPICH ] && ! "${2/mpicc/mpicxx}" -show | grep -q mpi_cxx; then
        skip "$1's C++ bindings" "this version has none"
        return
    fi
    "${2/mpicc/mpicxx}" -w "${as_sanitized[@]}" "$SOURCE_DIR/tests/programs/cxx.cpp" -o cxx
    check "a C++ program runs with $1's MPI namespace" prints '^ok$' rmasim run -np 3 ./cxx
}

try MPICH "$MPICC"
if command -v mpicc.openmpi >/dev/null; then
    try "Open MPI" mpicc.openmpi
else
    skip "Open MPI's bindings" "mpicc.openmpi is not installed"
fi
