#!/bin/bash
# Packaged applications and libraries give right results. `make check-applications` installs them and runs this.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"
# shellcheck source=tests/system/abi_lib.sh
. "$SOURCE_DIR/tests/system/abi_lib.sh"
# shellcheck source=tests/system/call_paths_lib.sh
. "$SOURCE_DIR/tests/system/call_paths_lib.sh"
here=$SOURCE_DIR/tests/applications

mpif90.mpich -O2 -fcoarray=lib "$here/coarrays.f90" -o coarrays -lcaf_mpich || exit 1
"$MPICC" -O2 "$here/armci.c" -o armci -larmci-mpich -lm || exit 1
for ppn in 1 4; do
    check "Fortran coarrays give right results, $ppn a host" prints '^ok 8$' rmasim run -np 8 --ppn "$ppn" ./coarrays
    check "ARMCI gives right results, $ppn a host" prints '^ok 8$' rmasim run -np 8 --ppn "$ppn" ./armci
done

# holds_matrix DATASET: by HDF5's own tool, without MPI, it counts from 0 to 2047.
holds_matrix() {
    h5dump -d "$1" -b LE -o matrix.bin matrix.h5 >out && od -An -v -td4 -w4 matrix.bin | tr -d ' ' | cmp - <(seq 0 2047)
}

# hdf5_works LIBRARY COMPILER
hdf5_works() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs "hdf5-$1")
    rm -f matrix.h5
    "$2" -O2 "$here/hdf5.c" -o hdf5 "${flags[@]}" && prints '^ok 4$' rmasim run -np 4 --ppn 2 ./hdf5 &&
        holds_matrix collective && holds_matrix independent
}
check "parallel HDF5 for MPICH writes a right file, and reads it back" hdf5_works mpich "$MPICC"
check "parallel HDF5 for Open MPI writes a right file, and reads it back" hdf5_works openmpi mpicc.openmpi

# installed PACKAGE: or else a check is skipped.
installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ] || ! skip "$1" "it is not installed"
}

water='Total SCF energy = +-76\.01049(5[5-9]|6[0-4])'
if installed libcoarrays-openmpi-dev; then
    mpif90.openmpi -O2 -fcoarray=lib "$here/coarrays.f90" -o coarrays -lcaf_openmpi || exit 1
    for ppn in 1 4; do
        check "Fortran coarrays on Open MPI give right results, $ppn a host" prints '^ok 8$' \
            rmasim run -np 8 --ppn "$ppn" ./coarrays
    done
fi
if installed python3-mpi4py && installed python3-numpy; then
    for ppn in 1 4; do
        check "Debian's mpi4py on Open MPI gives right results, $ppn a host" prints '^ok 8$' \
            rmasim run -np 8 --ppn "$ppn" --profile openmpi /usr/bin/python3 "$here/windows.py"
    done
fi
installed nwchem-openmpi &&
    check "NWChem for Open MPI computes water on 4 ranks" prints "$water" rmasim run -np 4 --ppn 1 nwchem.openmpi "$here/water.nw"

# conda FOLDER PACKAGE...: there is such an environment of conda-forge, or else a check is skipped.
conda() {
    [ -d "$1/conda-meta" ] && return
    command -v micromamba >/dev/null || { skip "conda-forge's ${*:2}" "it needs micromamba on the PATH" && return 1; }
    micromamba create -q -y -p "$1" -c conda-forge "${@:2}" >&2 || exit 1
}

# bindings_work NAME COMMAND...: the command compiles Fortran.
bindings_work() {
    for binding in MPIF_H USE_MPI USE_MPI_F08; do
        "${@:2}" -w -fallow-argument-mismatch "-D$binding" "$SOURCE_DIR/tests/programs/fortran.F90" -o fortran || exit 1
        check "conda-forge's $1 runs Fortran with $binding" prints '^ok$' rmasim run -np 4 ./fortran
    done
}

uses_windows() {
    prints '^ok 4$' rmasim run -np 4 --json result.json "$@" && grep -q '^  One-sided  [1-9]' err
}

mpich=${CONDA_MPICH:-$BUILD_DIR/tests/conda/mpich}
if conda "$mpich" 'mpich>=5' mpi4py petsc4py gfortran; then
    for ppn in 1 4; do
        check "mpi4py gives right results, $ppn a host" prints '^ok 8$' \
            rmasim run -np 8 --ppn "$ppn" "$mpich/bin/python" "$here/windows.py"
    done
    check "conda-forge's Python has its top cost at the user's line" \
        top_cost_is_at "$(marked "$here/many_gets.py" costly)" read "$mpich/bin/python" "$here/many_gets.py"
    check "PETSc solves a problem through windows" uses_windows "$mpich/bin/python" "$here/poisson.py" -sf_type window
    bindings_work MPICH env PATH="$mpich/bin:$PATH" mpif90
    MPICH_CXX=c++ "$mpich/bin/mpicxx" "$SOURCE_DIR/tests/programs/cxx.cpp" -o cxx -Wl,-rpath,"$mpich/lib" || exit 1
    check "conda-forge's MPICH runs C++" prints '^ok$' rmasim run -np 4 ./cxx

    nm -D --defined-only "$mpich/lib/libmpi.so.12" | awk '$3 ~ /^[PQ]?MPI/ { print $3 }' | sort >theirs
    nm -D --defined-only "$BUILD_DIR/lib/rmasim/libmpich.so.12" | awk '{ print $3 }' | sort | comm -23 theirs - >out
    check "every symbol of conda-forge's MPICH exists" test -s theirs -a ! -s out

    standard=(env MPICH_CC=cc "$mpich/bin/mpicc_abi" "-Wl,-rpath,$mpich/lib")
    check "the standard ABI's constants have the values of MPICH's header for it" has_values standard "${standard[@]}"
    "${standard[@]}" "$SOURCE_DIR/tests/programs/newer_calls.c" -o newer_calls || exit 1
    for topic in windows buffers statuses others; do
        check "a binary for the standard ABI passes its checks of $topic" prints '^ok$' \
            rmasim run -np 4 --ppn 2 ./newer_calls "$topic"
    done
fi

open_mpi=${CONDA_OPEN_MPI:-$BUILD_DIR/tests/conda/openmpi}
if conda "$open_mpi" 'openmpi>=5,<6'; then
    bindings_work "Open MPI 5" env OMPI_FC=gfortran "$open_mpi/bin/mpif90"
    check "the constants have the values of Open MPI 5's header" has_values openmpi env OMPI_CC=cc "$open_mpi/bin/mpicc"
fi

for ranks in 2 16 64; do
    check "NWChem computes water on $ranks ranks" prints "$water" \
        rmasim run -np "$ranks" --ppn 1 nwchem.mpich "$here/water.nw"
done
echo "# finished"
