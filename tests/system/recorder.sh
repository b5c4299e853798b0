# shellcheck shell=bash
# rmasim record, under each real MPI library that is installed. Their ranks spin, so these runs are tiny.
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 OMPI_MCA_osc=sm,rdma OMPI_MCA_oob_tcp_if_include=lo UCX_TLS=self,sm
export LSAN_OPTIONS=detect_leaks=0 # the real libraries have some
programs=$SOURCE_DIR/tests/programs
build halo
build recorded
build two_sided_mix -w
build recorded_files

# records_alike PROGRAM ARGUMENT...: a real run of $prefix/PROGRAM has the calls of a simulated one, and its time.
records_alike() {
    local live
    live=$(seconds run -np 2 --compute none --record simulated "./$1" "${@:2}") &&
        fails 0 'wrote real, a trace of 2 ranks' rmasim record -o real -- "$launcher" -np 2 "$prefix/$1" "${@:2}" &&
        diff <(calls simulated) <(calls real) >out && near "$(seconds replay --compute none real)" "$live" 1
}

# Rank 1 waits 0.3 s in MPI_File_open.
waits_for_file() {
    fails 0 wrote rmasim record -o real -- "$launcher" -np 2 "$prefix/recorded_files" && seconds replay real >out &&
        field '.per_rank | .computation[1] < 0.05 and .waits.collective[1] > 0.25'
}

records_fortran() {
    "${compiler/mpicc/mpif90}" -w -g "-D$1" "$programs/recorded.F90" -o fortran &&
        fails 0 wrote rmasim record -o real -- "$launcher" -np 2 ./fortran &&
        has real '0 win_create 32 unit=8' '0 accumulate 0 1 16 sum double at=recorded.F90:19' &&
        [ "$(calls real | grep -c '^0')" -eq 7 ]
}

if [ -f "$BUILD_DIR/lib/rmasim/librmasim-record-openmpi.so" ]; then
    compiler=mpicc.openmpi launcher=mpirun.openmpi prefix=./open
    mkdir open
    for source in "$SOURCE_DIR/examples/halo.c" "$programs"/{recorded,recorded_files,two_sided_mix}.c; do
        $compiler -w -O2 -g "$source" -o "open/$(basename "$source" .c)"
    done
    for run in 'halo 3 pscw' two_sided_mix recorded_files 'recorded operations'; do
        read -ra words <<<"$run"
        check "Open MPI: $run is recorded as in a simulation" records_alike "${words[@]}"
    done
    check "Open MPI: a wait in MPI-IO is recorded as no computation" waits_for_file
    check "Open MPI: Fortran is recorded" records_fortran USE_MPI_F08
    check "a recorder for the wrong MPI library is refused" \
        fails 125 'another MPI library' rmasim record --mpi mpich -o real open/halo
else
    skip "recording under Open MPI" "it is not installed"
fi

compiler=$MPICC launcher=${MPICC/mpicc/mpirun} prefix=.
for run in 'halo 3 fence' 'halo 3 pscw' two_sided_mix recorded_files 'recorded operations' 'recorded region'; do
    read -ra words <<<"$run"
    check "MPICH: $run is recorded as in a simulation" records_alike "${words[@]}"
done
for binding in MPIF_H USE_MPI USE_MPI_F08; do
    check "MPICH: Fortran with $binding is recorded" records_fortran $binding
done
run rmasim record -o real -- "$launcher" -np 2 ./recorded loops
check "loops of tests in a real run are recorded as waits" \
    has real '0 irecv 1 0 4 wildcard' '0 wait req=0 call=MPI_Test' \
    '0 probe 1 1 call=MPI_Iprobe' '0 win_wait call=MPI_Win_test' '1 sleep 100us'
check "the computation of a real run is recorded" has real '0 compute [0-9.]+[nu]s'

recorder=$BUILD_DIR/lib/rmasim/librmasim-record-mpich.so
readelf -d "$recorder" | grep NEEDED >needed
check "the recorder needs only MPI and libc" lacks needed 'glib|simgrid|libz'
mkdir 'a place' && cp "$recorder" 'a place/own.so'
check "a recorder of one's own may have a blank in its path" fails 0 wrote rmasim record --mpi 'a place/own.so' -o own ./halo 1
run env LD_PRELOAD="$recorder" RMASIM_PARTS="$PWD/parts" "$launcher" -np 2 ./halo 1
check "parts are merged by a later command" fails 0 'a trace of 2 ranks' rmasim record -o later.gz --merge parts
check "a trace that was merged later replays" fails 0 'predicted time' rmasim replay later.gz

mkdir outputs && echo good >outputs/t
# refused STATUS PATTERN ARGUMENT...: and the old trace is all that is there.
refused() {
    fails "$1" "$2" rmasim record -o outputs/t "${@:3}" && [ "$(ls -A outputs)" = t ] && [ "$(cat outputs/t)" = good ]
}
truncate -s -3 parts/1.part
check "a cut part is refused" refused 125 '1.part: rank 1 did not reach MPI_Finalize' --merge parts
rm parts/1.part
check "a missing part is refused" refused 125 '1.part is missing' --merge parts
check "a command that is no MPI program leaves no trace" refused 125 '0.part is missing' true
check "a command that fails leaves no trace, and its status is kept" refused 7 'missing' sh -c 'exit 7'
check "a command that does not exist leaves no trace" refused 125 'cannot run ./absent' ./absent
check "a command with two MPI runs leaves no trace" refused 125 'more than one MPI run' sh -c './halo 1 && ./halo 1'
check "a call that cannot be recorded is named" refused 125 'inter-communicator' "$launcher" -np 2 ./recorded inter

rmasim record -o outputs/t ./recorded lingering 2>err &
while [ ! -e started ] && kill -0 $!; do sleep 0.05; done
kill $!
wait $!
check "an interrupted recording says so" test $? -eq 143 -a "$(grep -c interrupted err)" -eq 1
check "an interrupted recording leaves only the old trace" test "$(ls -A outputs) $(cat outputs/t)" = 't good'
