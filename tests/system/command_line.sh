#!/bin/bash
# Options, refusals, the limits of the host, and the installed command.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build halo
build processes -w
printf 'node-7:2\nnode-3\n' >hosts

# refuses PATTERN COMMAND...: with one line, and status 125.
refuses() {
    fails 125 "$@" && [ "$(wc -l <err)" -eq 1 ] && [ ! -s out ]
}

check "no option but -np is needed" prints '^halo ok' rmasim run -np 4 ./halo
check "--quiet leaves standard error empty" test -z "$(rmasim run -n 2 --quiet ./halo 2>&1 >/dev/null)"
check "smpirun's spellings work" prints '^rank 2 .* on node-3 ' \
    rmasim run -np 4 -platform "$STAR" -machinefile hosts ./processes surroundings
check "a host file wraps round" grep -q '^rank 3 .* on node-7 ' out
check "a program's options are its own" prints '^-np --quiet -- -platform$' rmasim run -np 1 echo -np --quiet -- -platform
check "the program may follow --" prints '^halo ok' rmasim run -np 2 -- halo 1
check "--version prints the version" prints '^rmasim [0-9]' rmasim --version
for subcommand in $(rmasim --help | awk '/^Options/ { exit } /^  [a-z]/ { print $1 }'); do
    check "$subcommand --help has an example" prints "^ +rmasim $subcommand " rmasim "$subcommand" --help
done
rmasim profile mpich >printed.ini
check "a printed profile loads with the same values" diff printed.ini <(rmasim profile printed.ini)

check "refused: an unknown subcommand" refuses 'no subcommand "walk"' rmasim walk
check "refused: an unknown option" refuses 'Unknown option --fast' rmasim run -np 2 --fast ./halo
check "refused: an option without its value" refuses 'platform' rmasim run -np 2 --platform
check "refused: a run without -np" refuses 'number of ranks is missing' rmasim run ./halo
for ranks in 0 -1 2x 99999999999; do
    check "refused: -np $ranks" refuses 'not a whole number from 1 to' rmasim run -np "$ranks" ./halo
done
check "refused: a bad --compute" refuses 'none of measured, none' rmasim run -np 2 --compute fast ./halo
check "refused: a bad --set" refuses 'set lock.protocl=queue: ' rmasim run -np 2 --set lock.protocl=queue ./halo
check "refused: a bad --fold" refuses 'fold: 1KiB is not from' rmasim run -np 2 --fold 1KiB ./halo
check "refused: a bad --debug" refuses 'no rank 2 among 2' rmasim run -np 2 --debug 2 ./halo
check "refused: a run without a program" refuses 'program is missing' rmasim run -np 2
check "refused: a missing program" refuses 'cannot run ./absent: No such file' rmasim run -np 2 ./absent
check "refused: a folder as the program" refuses 'Is a directory' rmasim run -np 2 ./
check "refused: a program that is not executable" refuses 'Permission denied' rmasim run -np 2 ./hosts
chmod +x hosts
check "refused: an executable file that is no program" refuses 'neither a program' rmasim run -np 2 ./hosts
check "refused: a missing platform" refuses 'absent.xml' rmasim run -np 2 --platform absent.xml ./halo
echo '{"hosts": 2}' >cluster.json
check "refused: an unreadable platform" refuses '^rmasim: cluster.json:1: ' rmasim run -np 2 --platform cluster.json ./halo
check "refused: a missing profile" refuses 'absent' rmasim run -np 2 --profile absent ./halo

echo 'int main(void) { return 0; }' | cc -x c - -static -o static
check "refused: a static program" refuses 'linked statically: rebuild it with mpicc.mpich' rmasim run -np 2 ./static
smpicc "$SOURCE_DIR/examples/counter.c" -o for-smpi
check "refused: a program from smpicc" \
    refuses 'built by smpicc: rebuild it with mpicc.mpich' rmasim run -np 2 ./for-smpi
cc -x c /dev/null -shared -o libgone.so
"$MPICC" "$SOURCE_DIR/examples/counter.c" -Wl,--no-as-needed,-rpath,"$PWD" -L. -lgone -o needy
rm libgone.so
check "refused: a program that lacks a library" \
    fails 125 'library or a symbol that it needs is missing' rmasim run -np 2 ./needy

check "refused: more ranks than the machine can have" refuses 'ranks need [0-9]+ .* allows [0-9]+: ' \
    rmasim run -np 4000000 --ppn 1000 ./halo
check "refused: a run under too low a limit on open files" \
    refuses 'ulimit -n allows 12: raise' prlimit --nofile=12 rmasim run -np 2 ./halo
check "refused: a run under too low a limit on the size of files" \
    refuses 'ulimit -f allows' prlimit --fsize=100000 rmasim run -np 2 ./halo

prefix="$PWD/my préfixe"
make -s -C "$BUILD_DIR" install DESTDIR="$PWD/stage" >out 2>err
mv "$(dirname "$(dirname "$(find stage -path '*/bin/rmasim')")")" "$prefix"
check "an installation works wherever it is" prints '^halo ok' \
    env -C / PATH=/usr/bin:/bin "$prefix/bin/rmasim" run -np 4 --platform fat-tree --profile ideal "$PWD/halo"
