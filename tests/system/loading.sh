#!/bin/bash
# However a program reaches its MPI library, it gets rmasim's, and its PMPI tools stay in front of that.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

source=$SOURCE_DIR/tests/programs/loading.c
simulate=(rmasim run -np 2 --compute none --wall-limit 20 --json result.json)
slept='^2 ranks slept 1000 s'
cc -DHOST "$source" -o host -Wl,--enable-new-dtags,-rpath,"$PWD/modules"
mkdir modules

has_tool() {
    prints "$slept" "$@" && [ "$(grep -c 'the tool saw a barrier' out)" -eq 2 ]
}

# try NAME PROFILE COMPILER LIBRARY
try() {
    local name=$1 profile=$2 compiler=$3 real
    real=$(realpath "$("$compiler" -print-file-name="$4")")
    local rpath=-Wl,--disable-new-dtags,-rpath,${real%/*}:$PWD
    "$compiler" -g -c -fPIC "$source" -o program.o
    "$compiler" -shared -fPIC -DTOOL "$source" -o libtool.so
    "$compiler" program.o -o plain
    "$compiler" program.o -o with-tool -L. -ltool -Wl,-rpath,"$PWD"
    "$compiler" program.o -o with-rpath -L. -ltool "$rpath"
    "$compiler" -shared -fPIC -DMODULE "$source" -o modules/module.so "$rpath"

    check "$name: a program runs" prints "$slept" "${simulate[@]}" ./plain
    check "$name: its profile is $profile by default" field ".profile == \"$profile\""
    check "$name: one note names the call that it imports and rmasim lacks" \
        test "$(grep -c '^rmasim: note: the program imports MPI_Comm_spawn, which' err)" -eq 1
    check "$name: a tool that is linked in sees the calls" has_tool "${simulate[@]}" ./with-tool
    check "$name: a call through a tool has the program's own line" \
        grep -q "loading.c:$(grep -n 'the line of the barrier' "$source" | cut -d: -f1)" result.json
    check "$name: a preloaded tool sees the calls" has_tool env LD_PRELOAD="$PWD/libtool.so" "${simulate[@]}" ./plain
    check "$name: a script may replace LD_PRELOAD with a tool" \
        has_tool "${simulate[@]}" env LD_PRELOAD="$PWD/libtool.so" ./plain
    check "$name: the program behind env still chooses the profile" field ".profile == \"$profile\""
    check "$name: an RPATH to the real library is overruled, and a tool stays ahead" \
        has_tool "${simulate[@]}" ./with-rpath
    check "$name: that program's children get no shim preloaded" grep -q 'preload [^:]*/libmpi-rmasim.so$' out
    check "$name: a script may clear LD_LIBRARY_PATH" prints "$slept" "${simulate[@]}" sh -c 'LD_LIBRARY_PATH= ./plain'
    check "$name: a module with that RPATH may be loaded late, from the host's RUNPATH" \
        prints "$slept" "${simulate[@]}" ./host module.so
    check "$name: the real library may be opened by its path first" \
        prints "$slept" "${simulate[@]}" ./host "$real" module.so
}

try MPICH mpich "$MPICC" libmpich.so
check "a late MPICH gets no caveat about its profile" test "$(grep -c 'Give --profile' err)" -eq 0
check "the note comes before the call fails" \
    fails 44 'MPI_ERR_UNSUPPORTED_OPERATION.*MPI_Comm_spawn' "${simulate[@]}" ./plain spawn
check "the note is then the first line" grep -q '^rmasim: note:' <(head -n 1 err)
build ring
run "${simulate[@]}" ./ring
check "a program that imports no such call gets no note" test "$status" -eq 0 -a "$(grep -c 'note:' err)" -eq 0

if command -v mpicc.openmpi >/dev/null; then
    try "Open MPI" openmpi mpicc.openmpi libmpi.so.40
    check "a late Open MPI gets a caveat that names its profile" grep -q 'Give --profile openmpi' <(tr -s ' \n' ' ' <err)
    run "${simulate[@]}" --profile mpich ./plain
    check "--profile overrules the program's own" field '.profile == "mpich"'
else
    skip "programs for Open MPI" "mpicc.openmpi is not installed"
fi
