#!/bin/bash
# Ranks as fibers behave as ranks that are processes do, and --carrier auto takes them only where that holds.
# PROGRAMS and SEED ask for more random programs, or for others.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build carriers -lm
none=(rmasim run -q --compute none --json result.json)

# takes CARRIER REASON COMMAND...
takes() {
    run "${@:3}"
    [ "$status" -eq 0 ] && grep -q "\"carrier\": \"$1\"" result.json && grep -q "\"carrier_reason\": .*$2" result.json
}

check "an unknown carrier is refused" fails 125 'carrier.*auto, process, fiber' rmasim run -np 2 --carrier thread ./carriers x
check "--carrier process is obeyed" takes process asks "${none[@]}" -np 2 --carrier process ./carriers x
if [ -n "${SANITIZERS:-}" ]; then
    check "auto takes processes under the sanitizers" takes process Sanitizer "${none[@]}" -np 2 ./carriers x
    exit
fi

# alike OPTION...: both carriers give the same output, status and JSON. Leaves those of the fibers.
# The critical path keeps only its totals, and not the order of what lies close together.
alike() {
    local carrier
    for carrier in process fiber; do
        rm -f appended result.json
        echo hello | timeout 300 "${none[@]}" --carrier "$carrier" "$@" >out 2>err
        status=$?
        {
            echo "$status"
            cat out appended
            jq 'del(.carrier, .carrier_reason, .critical_path.segments)' result.json
        } >"$carrier.all" 2>/dev/null
    done
    grep -q '"carrier": "fiber"' result.json && ! diff process.all fiber.all | head -n 12 | sed 's/^/# /' | grep .
}

# alike_with PATTERN OPTION...
alike_with() {
    alike "${@:2}" && grep -Eq -- "$1" out
}

for example in 'cache_latency' 'counter 20' 'gups 300' 'halo 5 fence' 'halo 5 pscw' 'locks 20' 'pi 2 1000' 'ring' \
    'stencil 2 1' 'tasks lock' 'tasks atomic' 'transpose 2 1024'; do
    read -ra words <<<"$example"
    build "${words[0]}" -I"$BUILD_DIR/include" -lm
    check "both carriers agree on $example" alike -np 6 --ppn 2 "./${words[0]}" "${words[@]:1}"
done

profiles=("$SOURCE_DIR"/platforms/profiles/*.ini)
build random_rma
build random_order -I"$BUILD_DIR/include"
for ((seed = ${SEED:-1}; seed < ${SEED:-1} + ${PROGRAMS:-7}; seed++)); do
    ranks=$((2 + seed % 7))
    layouts=(1 "$ranks" 2)
    options=(-np "$ranks" --ppn "${layouts[seed % 3]}" --profile "$(basename "${profiles[seed % ${#profiles[@]}]}" .ini)")
    check "both carriers agree on random RMA programs from seed $seed with ${options[*]}" \
        alike_with '^ok [1-9]' "${options[@]}" ./random_rma "$seed" 3
    check "both carriers agree on random waiting program $seed with ${options[*]}" \
        alike_with '^finished' "${options[@]}" ./random_order "$seed"
done
check "both carriers agree under --exact" alike_with '^finished' -np 2 --ppn 2 --exact ./random_order 7

same_trace() {
    "${none[@]}" -np 4 --carrier process --record process.trace ./halo 2 pscw >out 2>err &&
        "${none[@]}" -np 4 --carrier fiber --record fiber.trace ./halo 2 pscw >out 2>err && cmp process.trace fiber.trace
}
check "both carriers record the same trace" same_trace

check "a fiber has its own variables, arguments, errno, rounding and environment" \
    alike_with '^3: 1 103 10 d 1003 1 3$' -np 4 ./carriers variables
check "a fiber has its own random numbers, tokens and dates" alike_with '^3: three .* day 4$' -np 4 ./carriers libc
check "a fiber has its own place among its options" \
    alike_with '^2: operand last$' -np 3 ./carriers options -abc first --flag -n 4 middle --size=2 -ca last
check "a fiber has its own streams, and rank 0 alone has input" \
    alike_with '^0 begins and reads hello$' -np 4 ./carriers streams
check "a fiber runs its own handlers and destructors, but not after _exit" \
    alike_with '^3 is destructed$' -np 4 ./carriers farewell 7
check "the exit status of a fiber is passed on" test "$status" -eq 7
check "windows may lie in static data and on the stack" alike_with '^0 wrong$' -np 3 ./carriers windows
check "none of their bytes is wrong" test "$(sort -u out)" = '0 wrong'
"$MPICC" -O0 -g -no-pie "$SOURCE_DIR/tests/programs/carriers.c" -o fixed -lm
check "a program at a fixed address can be fibers" alike_with '^3: 1 103 10 d 1003 1 3$' -np 4 ./fixed variables

cxx=("${MPICC/mpicc/mpicxx}" -DMPICH_SKIP_MPICXX "$SOURCE_DIR/tests/programs/carriers.cpp")
# shellcheck disable=SC2016 # it is for the loader
"${cxx[@]}" -DLIBRARY -shared -fPIC -o libtickets.so && "${cxx[@]}" -o objects -L. -ltickets -Wl,-rpath,'$ORIGIN'
check "a fiber has its own static objects, C++ streams and exceptions, and its own library" \
    alike_with '^2: caught 2, 0.333, ticket 12$' -np 3 ./objects

fiber=(rmasim run --carrier fiber --json result.json)
# Rank 0 sleeps for 5000 us, and its put takes 1 us.
ideal=(-np 2 --platform "$STAR" --ppn 1 --profile ideal)
for carrier in process fiber; do
    spin=("${none[@]}" --carrier "$carrier" "${ideal[@]}" ./carriers flag)
    check "a $carrier that spins without a call is woken in time" measures 5001 0.1 "${spin[@]}"
    check "a $carrier that spins through libc is woken in time" measures 5001 0.1 "${spin[@]}" 1
done
check "a fiber that spins is woken where computation is measured" measures 5001 10 "${fiber[@]}" "${ideal[@]}" ./carriers flag
check "four fibers that compute for 20 ms each take 20 ms" measures 20 15 "${fiber[@]}" -np 4 ./carriers compute
check "a fiber's CPU clock leaves out the others" near "$(cut -d' ' -f1 out)" 20 15
check "a fiber's getrusage leaves out the others" near "$(cut -d' ' -f2 out)" 20 15
check "fibers may have several passes" measures 20 15 "${fiber[@]}" -np 2 --passes 2 ./carriers compute
check "each pass begins with new variables" prints '^1: 1 101 8 b 1001 1 1$' "${fiber[@]}" -np 2 --passes 3 ./carriers variables
check "fibers that meet by a file before MPI_Init do not hang" fails 0 '2 ranks' "${fiber[@]}" -np 2 --wall-limit 60 ./carriers meet
check "fibers fold their memory" alike -np 3 --fold 64KiB ./carriers fold
check "folded fibers see the same pages" test "$(sort -u out)" = 42

line_of() {
    grep -n "$1" "$SOURCE_DIR/tests/programs/carriers.c" | cut -d: -f1
}
last_call="its last call was MPI_Barrier at carriers.c:$(line_of 'the last call')"
for carrier in process fiber; do
    crash=("${none[@]}" -np 3 --carrier "$carrier" --wall-limit 60 ./carriers crash)
    check "a $carrier that crashes is named" fails 139 "rank 1 was killed by signal 11 .*$last_call" "${crash[@]}" 0
    [ "$carrier" = process ] || check "the line of a fiber's crash is named" grep -q "at carriers.c:$(line_of 'the crash');" err
    check "a $carrier that aborts is named" fails 134 "rank 1 was killed by signal 6 .*$last_call" "${crash[@]}" 1
    check "a $carrier fails an assertion" fails 134 '^carriers: .*carriers.c:[0-9]+: crash: Assertion' "${crash[@]}" 2
    check "a $carrier that exits early is named" fails 5 'rank 1 exited with status 5 without MPI_Finalize' "${crash[@]}" 3
    check "a $carrier with a wild buffer is named" fails 1 'rank 0 .*buffer.*MPI_Bcast' "${crash[@]}" 4
    deep=(prlimit --stack=$((1 << 20)) "${none[@]}" --carrier "$carrier" -np 3 ./carriers overflow)
    check "a $carrier has as much stack as ulimit says" prints '^0$' "${deep[@]}" 800
    check "a $carrier that overflows its stack is named" fails 139 'rank 2 was killed by signal 11' "${deep[@]}" 1200
done
check "the overflow of a fiber is called one" grep -q 'at carriers.c:[0-9]*, since its stack has overflowed' err
# So many take turns on one stack.
many=(rmasim run -q --compute none --carrier fiber -np 8001 --ppn 1 --profile ideal)
check "an overflow is noticed among thousands of fibers" fails 139 'rank 8000 .*stack has overflowed' \
    prlimit --stack=$((1 << 20)) "${many[@]}" ./carriers overflow 1200
check "thousands of fibers may have buffers on the stack" prints '^0 wrong$' "${many[@]}" ./carriers ring
check "none of their bytes is wrong either" test "$(sort -u out)" = '0 wrong'
check "--wall-limit ends a fiber that makes no call" fails 124 'limit of 0.2 seconds of wall time .* rank 1' \
    "${none[@]}" -np 2 --carrier fiber --wall-limit 0.2 ./carriers crash 5
check "a fiber that closes a standard descriptor is told what to do" fails 125 'use --carrier process' \
    "${none[@]}" -np 2 --carrier fiber ./carriers crash 6

closed_pipe() {
    env --default-signal=PIPE "${none[@]}" -np 2 --carrier fiber ./carriers crash 7 2>err | head -n 1 >out
    [ "${PIPESTATUS[0]}" -eq 141 ] && grep -q 'rank . was killed by signal 13' err
}
check "a closed pipe ends fibers" closed_pipe

interrupted() {
    run timeout --preserve-status -s INT 0.2 env --default-signal=INT "${none[@]}" -np 2 --carrier fiber ./carriers crash 5
    [ "$status" -eq 130 ]
}
check "Ctrl-C ends fibers" interrupted

for example in counter gups halo locks transpose; do
    check "auto takes fibers for $example" takes fiber 'no computation' "${none[@]}" -np 2 "./$example" 1
done
if [ "$(env -u OMP_NUM_THREADS nproc)" -gt 1 ]; then
    check "auto takes processes for measured computation" takes process 'all cores' rmasim run --json result.json -np 2 ./ring
fi
core=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
check "auto takes fibers for it on one core" takes fiber 'one core' taskset -c "$core" rmasim run --json result.json -np 2 ./ring
check "auto takes processes for folded memory" takes process folded "${none[@]}" -np 2 --fold 1MiB ./ring
check "auto takes processes under a preloaded tool" takes process LD_PRELOAD env LD_PRELOAD=libm.so.6 "${none[@]}" -np 2 ./ring
printf '#!/bin/sh\nexec ./ring\n' >script
chmod +x script
check "auto takes processes for a script" takes process script "${none[@]}" -np 2 ./script

# variant DEFINITIONS [FLAG...]: builds ./variant from ring and that text.
"$MPICC" -c "$SOURCE_DIR/examples/ring.c" -o ring.o
variant() {
    echo "$1" | "$MPICC" -w -fno-builtin -x c - -x none ring.o -o variant "${@:2}"
}
for function in pthread_create fork dlopen sigaction chdir getpid setlocale; do
    variant "int $function(); void *used = $function;"
    check "auto takes processes for $function" takes process "variant uses $function" "${none[@]}" -np 2 ./variant
done
check "fibers are refused for an unsafe program, with the reason" \
    fails 125 'variant uses setlocale.*use --carrier process' rmasim run -np 2 --carrier fiber ./variant
echo 'int fork(); int split(void) { return fork(); }' | "$MPICC" -w -shared -fPIC -x c - -o libsplit.so
variant 'int split(); void *used = split;' "$PWD/libsplit.so"
check "auto takes processes for an unsafe library" takes process 'libsplit.so uses fork' "${none[@]}" -np 2 ./variant
variant 'int PMPI_Finalize(); int MPI_Finalize(void) { return PMPI_Finalize(); }'
check "auto takes processes for a profiling tool" takes process profiling "${none[@]}" -np 2 ./variant
variant 'char table[1 << 20];'
check "auto takes processes for large variables" takes process 'would copy 1' "${none[@]}" -np 2 ./variant
check "fibers may have large variables if asked to" alike -np 2 ./variant
variant 'int fetestexcept(); void *used = fetestexcept;' -lm
check "auto takes processes for exception flags" takes process fetestexcept "${none[@]}" -np 2 ./variant
check "auto takes processes under a limit on memory" takes process 'limit on memory' prlimit --data=4000000000 "${none[@]}" -np 2 ./ring
build descriptors
check "a fiber's descriptors, input and memory streams are its own" alike_with '^1 kept 0 text$' -np 3 ./descriptors
check "auto takes processes if the ranks' files would not fit" \
    takes process 'open files' prlimit --nofile=40 "${none[@]}" -np 8 ./carriers x
