#!/usr/bin/env bash
# The critical path, the sensitivities and `rmasim tolerance`. Times are in us. On the star under the ideal profile, one
# way takes L = 1, and 1 MiB takes M = 83.886. Arguments to jq are no shell variables:
# shellcheck disable=SC2016
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/trace_lib.sh
source "$SOURCE_DIR/tests/system/trace_lib.sh"

ideal=(--platform "$STAR" --profile ideal)

is_whole() {
    field '.critical_path.seconds == .simulated_seconds and
        (([.critical_path.parts[]] | add // 0) - .simulated_seconds | fabs) < 1e-12'
}

# has_path DESCRIPTION [OPTION...] -- EXPRESSION TIME...: in the replay of ./t, each part of the path takes its time.
has_path() {
    local description=$1 options=() word
    for word in "${@:2}"; do
        [ "$word" = -- ] && break
        options+=("$word")
    done
    shift $((${#options[@]} + 2))
    seconds replay "${ideal[@]}" "${options[@]}" t >/dev/null
    check "$description" all_near "$@"
}

all_near() {
    is_whole || return
    for (( ; $#; )); do
        near "$(jq ".simulated_seconds as \$all | .sensitivity as \$to | .critical_path | $1 * 1e6" result.json)" "$2" 0.1 ||
            { echo "# of $1" && return 1; }
        shift 2
    done
}

begin=('* win_allocate 4194304' '* win_lock_all nocheck' '* barrier' '* pcontrol 1')
end=('* pcontrol 0' '* win_unlock_all' '* win_free')
latency='$to.latency * $all' bandwidth='-$to.bandwidth * $all' computation='$to.computation * $all'

trace 2 "${begin[@]}" '0 compute 100us' '0 put 1 0 1048576 at=a.c:7' '0 win_flush 1' "${end[@]}"
for model in packet flow; do
    has_path "computation, a put and its flush take 100 + M + 2L ($model model)" --set net.model=$model -- \
        .seconds 185.886 .parts.computation 100 "$latency" 2 "$bandwidth" 83.886 "$computation" 100 \
        '([.links[].seconds] | add)' 85.886 '([.sites[] | select(.source == "a.c:7" and .part == "transfer").seconds] | add)' 85.886
done

trace 2 "${begin[@]}" '0 put 1 0 1048576' '0 compute 100us' '0 win_flush 1' "${end[@]}"
has_path "a put that is hidden behind computation is not on the path" -- .seconds 100 "$computation" 100 "$latency" 0
check "and that is sure" field '.sensitivity.unsure == []'
trace 2 "${begin[@]}" '0 put 1 0 1048576' '0 compute 86us' '0 win_flush 1' "${end[@]}"
seconds replay "${ideal[@]}" t >/dev/null
check "a put that is only just hidden makes the bandwidth unsure" field '.sensitivity.unsure | index("bandwidth")'

trace 3 "${begin[@]}" '0 compute 50us' '0 send 1 0 0' '1 compute 20us' '1 recv 0 0 0' '1 compute 30us' '1 send 2 0 0' \
    '2 recv 1 0 0' '2 sleep 10us' "${end[@]}"
has_path "the path follows messages from rank to rank: 50 + L + 30 + L + 10" -- .seconds 92 '.ranks[0].seconds' 51 \
    '.ranks[1].seconds' 31 '.ranks[2].seconds' 10 .parts.computation 90 "$computation" 80
check "and so do its segments" field '[.critical_path.segments[][0]] == [0, 1, 2]'

trace 4 "${begin[@]}" '1 put 0 0 1048576' '2 put 0 1048576 1048576' '3 put 0 2097152 1048576' '* win_flush 0' "${end[@]}"
for model in packet flow; do
    has_path "three puts to one host share its link: 3M + 2L ($model model)" --set net.model=$model -- \
        "$bandwidth" 251.658 "$latency" 2
    check "and the path names that link ($model model)" field '.critical_path.links[0].name | test("to node-0$")'
done

trace 2 '0 compute 40us' '* barrier' '* pcontrol 1' '0 compute 10us' '* pcontrol 0' '1 sleep 70us' '* barrier' \
    '* pcontrol 1' '0 sleep 5us' '1 compute 1us' '* pcontrol 0'
has_path "a region that is opened twice has the path of both times" -- .seconds 15 "$computation" 10

trace 5 '* win_allocate 8' '* barrier' '* pcontrol 1' '* win_lock 0 exclusive' '* put 0 0 8' '* win_flush 0' \
    '* compute 100us' '* win_unlock 0' '* pcontrol 0' '* win_free'
for protocol in queue ticket atomic; do
    has_path "the path goes through all five holders of a lock ($protocol)" --set lock.protocol=$protocol -- \
        "$computation" 500
done

build fetch_loop -I"$BUILD_DIR/include"
for setup in '--ppn 1' '--ppn 1 --profile openmpi' '--ppn 3 --profile fompi'; do
    for loop in 'read 1' 'read 2' 'add 2' 'swap 2' 'pair 2'; do
        read -ra words <<<"-np 3 --platform dragonfly --compute none $setup ./fetch_loop $loop"
        seconds run "${words[@]}" >/dev/null
        check "the path goes from a loop of fetches to the writer: $loop, $setup" all_near .parts.computation 2000
    done
done
check "and nothing advises to overlap or combine those fetches" field 'all(.costs[]; .remedy // "" | test("overlap|Combine") | not)'
seconds run -np 3 --compute none ./fetch_loop store 2 >/dev/null
check "a wait for a plain store is polling, and unsure" \
    field '.critical_path.parts.polling > 990e-6 and (.sensitivity.unsure | index("computation"))'
seconds run -np 3 --compute none --record loop.trace ./fetch_loop pair 2 >/dev/null
seconds replay --set cpu.speed-scale=2 loop.trace >/dev/null
check "a replay stays in the loop, so only the computation after it counts" all_near .parts.computation 500
seconds run -np 3 --platform dragonfly --ppn 1 --compute none ./fetch_loop greet 1 >/dev/null
check "a rank that a loop has served does not follow from that loop" all_near .parts.computation 2000

build planted -I"$BUILD_DIR/include"
for example in counter gups halo locks ring tasks transpose; do
    build $example
done

# agrees QUANTITY SETTING COMMAND...: a rerun with a change of 5 % gives the sensitivity in base.json within 0.1.
agrees() {
    jq -e --arg name "$1" '.sensitivity.unsure | index($name)' base.json >/dev/null && return
    sure=$((sure + 1))
    seconds run --set "$2" "${@:3}" >/dev/null && jq -e --arg name "$1" --slurpfile base base.json \
        '$base[0] as $base | (.simulated_seconds / $base.simulated_seconds - 1) / 0.05 - $base.sensitivity[$name] | fabs <= 0.1' \
        result.json >/dev/null
}

foretells() {
    seconds run "$@" >/dev/null && is_whole && cp result.json base.json &&
        agrees latency net.latency-scale=1.05 "$@" && agrees bandwidth net.bandwidth-scale=1.05 "$@" &&
        agrees computation cpu.speed-scale=0.952381 "$@"
}

sure=0
for setup in '--profile mpich' '--profile openmpi --ppn 4 --set net.model=flow'; do
    for command in 'counter 20' 'gups 100' 'halo 5 fence' 'halo 3 pscw 50000' 'locks 10' 'ring 3' 'tasks lock' \
        'tasks atomic' 'transpose 1 5000' 'planted pscw late 20'; do
        read -ra words <<<"-np 12 --platform $FAT_TREE --compute none $setup ./$command"
        check "the path is whole, and reruns bear out the sensitivities: $command, $setup" foretells "${words[@]}"
    done
done
echo "# $sure are sure"
check "most of those 60 sensitivities are sure" test "$sure" -gt 30

trace 2 "${begin[@]}" '0 compute 98us' '0 put 1 0 125000' '0 win_flush 1' "${end[@]}"
run rmasim tolerance --slowdown 10% --json result.json -- replay "${ideal[@]}" t
check "98 + 10 + 2L may have 6.5 times the latency for 10 % more" near "$(jq .latency.scale result.json)" 6.5 2
check "or 10 / 21 of the bandwidth" near "$(jq .bandwidth.scale result.json)" 0.4762 2
check "the text has the option that gives it" grep -Eq 'latency +may rise to 6\.[45].* --set net.latency-scale=6' out
run rmasim tolerance --slowdown 10% --of latency --json result.json -- replay "${ideal[@]}" --set net.latency-scale=6 t
check "a scale in the command is the starting point: 12 of 120 may double" near "$(jq .latency.scale result.json)" 2 2
trace 1 '0 compute 1ms'
check "what does not matter has no bound" prints 'latency +hardly matters' rmasim tolerance -- replay t
check "a live run with measured computation has a tolerance" prints 'latency +may rise' \
    rmasim tolerance --of latency -- run -np 2 ./ring 20
check "a slowdown needs its per cent sign" fails 125 'such as 5%' rmasim tolerance --slowdown 0.05 -- replay t
check "a run that fails gives its message and status" fails 125 'missing' rmasim tolerance -- replay missing
check "a trace in a pipe is refused" fails 125 'is a pipe' rmasim tolerance -- replay <(cat t)
check "no latency has no multiples" fails 125 'no multiple' rmasim tolerance -- replay --set net.latency-scale=0 t
check "an output of the runs is refused" fails 125 'the same --html' rmasim tolerance -- replay --html x t

run rmasim run -np 64 --compute none ./gups 400
check "the summary of a long run says how to get the critical path" grep -q 'Critical .*--json' err
run rmasim run -np 64 --compute none --set host.node-1.latency-scale=20 ./gups 400
check "but follows it by itself where a link may be slow" grep -q 'slow link' err
"$SOURCE_DIR/tools/generate-trace" hot-spot 2 steps=16000 >t
run rmasim replay t
check "a long trace says so too" grep -q 'Critical .*--json' err
run rmasim replay --json result.json t
check "and has its path in the JSON" is_whole
