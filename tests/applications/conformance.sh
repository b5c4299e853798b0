#!/bin/bash
# Whether an origin waits for a busy target, under the real libraries on this machine and under their profiles.
# docs/accuracy.md explains the cases that are left out. MPICH_PREFIX may name another MPICH than the system's.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

source=$SOURCE_DIR/tests/programs/conformance.c
build conformance
mpicc.openmpi -O2 "$source" -o conformance.openmpi || exit 1

cases_of() {
    "$@" </dev/null | grep -E ' (waits|goes-on)$'
}

# conforms EXPLAINED SIMULATED_OPTIONS REAL_COMMAND...: a case that differs gets a second, slower try.
conforms() {
    local explained=$1 options words
    read -ra options <<<"$2"
    shift 2
    cases_of rmasim run -q -np 2 --ppn 2 --compute none "${options[@]}" ./conformance 20 >simulated
    cases_of timeout 300 "$@" 20 >real
    [ -s real ] && [ "$(wc -l <real)" -eq "$(wc -l <simulated)" ] || return 1
    grep -vxFf simulated real >different
    echo "# of $(wc -l <real) cases, $(grep -Ec "$explained" different) differ as the manual explains"
    read -rd '' -a words < <(grep -Ev "$explained" different | cut -d' ' -f1-4)
    [ "${#words[@]}" -eq 0 ] && return
    cases_of timeout 300 "$@" 200 "${words[@]}" >real && ! grep -vxFf simulated real >out
}

if [ -n "${MPICH_PREFIX:-}" ]; then
    MPICH_CC=cc "$MPICH_PREFIX/bin/mpicc" -O2 "$source" -Wl,-rpath,"$MPICH_PREFIX/lib" -o conformance.mpich || exit 1
    check "the mpich profile waits where the MPICH of MPICH_PREFIX does" \
        conforms '^$' '--profile mpich' "$MPICH_PREFIX/bin/mpiexec" -n 2 ./conformance.mpich
else
    check "the mpich profile without direct access waits where Debian's MPICH does" \
        conforms '^(allocate|create) put (flush_local|request) ' '--profile mpich --set shm.direct=self-transfers' \
        mpiexec.mpich -n 2 ./conformance
fi

open_mpi=(mpiexec.openmpi --allow-run-as-root --oversubscribe --bind-to none -n 2)
check "the openmpi profile waits where Open MPI does inside a host" \
    conforms '^(create|dynamic) (accumulate|fetch_and_op) [a-z_]+ (sleep|wtime) ' '--profile openmpi' \
    "${open_mpi[@]}" ./conformance.openmpi
check "the tcp profile waits where Open MPI does over TCP" conforms '^$' '--profile tcp' \
    "${open_mpi[@]}" --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo --mca osc pt2pt,sm ./conformance.openmpi
echo '# finished'
