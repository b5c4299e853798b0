# shellcheck shell=bash
# What would otherwise be wrong in silence is an error, and a refusal names the way on.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=trace_lib.sh
. "$SOURCE_DIR/tests/system/trace_lib.sh"
unset RMASIM_LAST_OPTION_WINS

# refused DESCRIPTION PATTERN ARGUMENT...
refused() {
    check "$1" fails 125 "$2" rmasim "${@:3}"
}

# The commands, and in place of one that has its own, those.
commands() {
    local name
    for name in $(rmasim --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
        rmasim "$name" --help | sed -En "s/^(Usage:)? +rmasim ($name( [a-z]+)?) .*\[OPTION.*/\2/p"
    done
}

# refuses_each_twice WORD...: all of its options that take a value, but those that are made to repeat.
refuses_each_twice() {
    local option
    for option in $(rmasim "$@" --help | sed -En 's/^  (-., )?(--[a-z0-9-]+)=.*/\2/p'); do
        [[ $option =~ ^--(set|vary|with|sbatch|route|hwloc|check|one-host|user-code|library-code)$ ]] ||
            fails 125 "$option is given twice, as \"2\" and as \"3\"" rmasim "$@" "$option" 2 "$option=3" ||
            { echo "# $option" && return 1; }
    done
}

while read -ra command; do
    check "${command[*]} refuses each option that is given two values" refuses_each_twice "${command[@]}"
    check "${command[*]} --help fails if its text is lost" \
        fails 125 'cannot write to standard output' bash -c "rmasim ${command[*]} --help >/dev/full"
done < <(commands)

trace 2 '0 send 1 0 0' '1 recv 0 0 0'
ideal=(--platform "$STAR" --profile ideal --ppn 1)
refused "two spellings are one option" '--np is given twice' run -np 2 -n 4 true
refused "a letter and its name are one option" '--output is given twice' platform new star --hosts 2 -o a --output b
refused "a key of --set is given once" '--set lock.backoff is given twice' \
    replay --set lock.backoff=1us --set 'lock.backoff = 2us' t
refused "the command of a sweep is checked before it runs" '--ppn is given twice' \
    sweep --vary seed=1,2 -- replay -ppn 1 --ppn=2 t
build halo
for wrapper in 'sweep --vary seed=1' 'tolerance --of latency'; do
    # shellcheck disable=SC2086 # several words
    check "the command of ${wrapper%% *} may repeat what run lets repeat" prints . rmasim $wrapper -- run -np 2 \
        --compute none --user-code a --user-code b --library-code c --library-code d ./halo 1
done
check "the same value twice is harmless" near "$(seconds replay "${ideal[@]}" --ppn 1 -q t)" 1e-6 0
check "different keys may change one part of the platform: 2 x 3 x L" \
    near "$(seconds replay "${ideal[@]}" --set tier.1.latency-scale=2 --set 'link.*.latency-scale=3' t)" 6e-6 0
check "RMASIM_LAST_OPTION_WINS lets the last value count" near "$(RMASIM_LAST_OPTION_WINS=1 seconds replay \
    "${ideal[@]}" --set net.latency-scale=2 --set net.latency-scale=3 t)" 3e-6 0
check "a varied value replaces that of a sweep's command" prints '^3,3e-06,' rmasim sweep --csv /dev/stdout \
    --vary net.latency-scale=3 --repeat 2 -- replay "${ideal[@]}" --seed 5 --set net.latency-scale=2 t
check "the program's own options may repeat" prints '^--seed 1 --seed 2$' rmasim run -np 1 echo --seed 1 --seed 2

printf '# OSU MPI Latency Test v7.0\n# Size Latency (us)\n8 3.00\n' >latency
for command in --version profile 'platform new star --hosts 2' 'platform check star' \
    'calibrate --profile ideal -o fit latency' 'sweep --vary seed=1 -- replay t' 'replay --json /dev/stdout t'; do
    check "rmasim $command fails if its output is lost" \
        fails 125 'cannot write (to standard output|/dev/stdout)' bash -c "rmasim $command >/dev/full"
done
check "a closed standard output is an error" fails 125 'cannot write to standard output' bash -c 'rmasim profile >&-'

refused "a replay on other ranks is told how to get them" 'leave out -np, or .*run -np 4 --record' replay -np 4 t
refused "a misspelt subcommand is named" 'did you mean .rmasim replay' repaly t
refused "options without a subcommand are told of run" 'begin with .rmasim run' -np 2 ./halo
refused "a misspelt option is named" 'did you mean --platform' replay --platfrom star t
refused "an option with one dash is named" 'Unknown option -seed: did you mean --seed' replay -seed 2 t
refused "a misspelt key is named" 'such as lock.protocol' replay --set lock.protocl=queue t
refused "a trace in place of the program is sent to replay" 'rmasim replay' run -np 2 ./t
refused "a program in place of the trace is sent to run" 'is a program: .*rmasim run' replay "$(type -P true)"
refused "source code in place of the program is sent to the compiler" 'compile it first' \
    run -np 2 "$SOURCE_DIR/examples/halo.c"

# passes_range DESCRIPTION OPTION...: the trace t does.
passes_range() {
    refused "past the range of time: $1" 'passed its limit of 20 days' replay "${ideal[@]}" "${@:2}" t
}
trace 2 '0 compute 1000s'
passes_range "a slow core" --set cpu.speed-scale=1e-4
passes_range "a slow core, under a longer --time-limit" --set cpu.speed-scale=1e-4 --time-limit 1000d
check "11.6 days are in range" near "$(seconds replay --set cpu.speed-scale=1e-3 t)" 1e6 1e-6
trace 2 '0 sleep 15d' '0 sleep 15d'
passes_range "a sum"
trace 2 '0 compute 1e15'
passes_range "flops that a faster core scales down again" --set 'host.*.speed=1Mf' --set cpu.speed-scale=10
trace 2 '0 poll 1000000000000000000'
passes_range "polls" --set progress.poll=1us
trace 2 '0 send 1 0 1GB' '1 recv 0 0 1GB'
for model in packet flow; do
    passes_range "a thin link, in the $model model" --set "net.model=$model" --set net.packet-size=1MB \
        --set net.bandwidth-scale=1e-9
    passes_range "a long link, in the $model model" --set "net.model=$model" --set net.packet-size=1MB \
        --set 'link.*.latency=1d' --set net.latency-scale=100
done
