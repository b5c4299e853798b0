#!/bin/bash
# Costs land on the user's own line through packaged libraries. `make check-applications` installs them and runs this.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"
# shellcheck source=tests/system/call_paths_lib.sh
. "$SOURCE_DIR/tests/system/call_paths_lib.sh"
gets=$SOURCE_DIR/tests/applications/many_gets

"$MPICC" -O2 -g "$gets.c" -o armci -larmci-mpich -lm || exit 1
check "ARMCI's top cost is at the user's line" top_cost_is_at "$(marked "$gets.c" armci)" gather_values ./armci
check "its path has the function that the user called" field '.sites[0].path[-2].function == "ARMCI_Get"'
strip -g armci
simulates -np 4 ./armci
check "without -g, ARMCI's top cost is in the user's function" field '.costs[0].source | test("^(gather_values|main)\\+0x")'

"$MPICC" -O2 -g -DGLOBAL_ARRAYS -c "$gets.c" -o ga.o &&
    mpif90.mpich ga.o -o ga -lga-mpich -larmci-mpich -l:libscalapack-mpich.so.2.2 -l:liblapack.so.3 -l:libblas.so.3 || exit 1
check "Global Arrays' top cost is at the user's line" top_cost_is_at "$(marked "$gets.c" 'global arrays')" gather_values ./ga

caf=$(dirname "$(realpath "$(cc -print-file-name=libcaf_mpich.so)")")
for library in libcaf_mpich.so libcaf_mpich.a; do
    mpif90.mpich -O2 -g -fcoarray=lib "$gets.f90" -o coarrays -L"$caf" "-l:$library" || exit 1
    check "a coarray program's top cost is at the user's line, with $library" \
        top_cost_is_at "$(marked "$gets.f90" costly)" gather_values ./coarrays
done

python=(--profile openmpi /usr/bin/python3)
check "mpi4py's top cost is at the user's line" top_cost_is_at "$(marked "$gets.py" costly)" read "${python[@]}" "$gets.py"
jq '[.sites[] | select(.call == "MPI_Get") | .path]' result.json >expected
cp "$gets.py" größe-€.py
check "--library-code takes a Python function, in a file of any name" \
    top_cost_is_at "$(marked größe-€.py caller)" gather_values --library-code read "${python[@]}" größe-€.py

records_python() {
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_btl=self,vader \
        OMPI_MCA_pml=ob1 OMPI_MCA_osc=sm OMPI_MCA_oob_tcp_if_include=lo \
        fails 0 wrote rmasim record -o real -- mpirun.openmpi -np 2 /usr/bin/python3 "$gets.py" &&
        run rmasim replay --json result.json real && jq '[.sites[] | select(.call == "MPI_Get") | .path]' result.json | cmp - expected
}
check "a recording of mpi4py under real Open MPI has the same paths" records_python

run rmasim run -np 4 --ppn 1 --json result.json nwchem.mpich "$SOURCE_DIR/tests/applications/water.nw"
check "in stripped NWChem, one barrier's cost is split by its callers" field '[.sites[] | select(.call == "MPI_Barrier")] |
    group_by(.source) | any(map(.path) | unique | length > 20)'
check "the output says what would give their names" grep -q 'no symbols for nwchem.mpich.*debug package' <(tr -s '\n ' ' ' <err)
echo "# finished"
