#!/bin/bash
# Packaged applications and libraries give right results. `make check-applications` installs them and runs this.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"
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

environment=$BUILD_DIR/tests/mpi4py
if [ -x "$environment/bin/python" ] || command -v micromamba >/dev/null; then
    [ -x "$environment/bin/python" ] || micromamba create -q -y -p "$environment" -c conda-forge mpi4py mpich >&2 || exit 1
    for ppn in 1 4; do
        check "mpi4py gives right results, $ppn a host" prints '^ok 8$' \
            rmasim run -np 8 --ppn "$ppn" "$environment/bin/python" "$here/windows.py"
    done
else
    check "mpi4py # SKIP it needs micromamba on the PATH" true
fi

for ranks in 2 16 64; do
    check "NWChem computes water on $ranks ranks" prints 'Total SCF energy = +-76\.01049(5[5-9]|6[0-4])' \
        rmasim run -np "$ranks" --ppn 1 nwchem.mpich "$here/water.nw"
done
echo "# finished"
