#!/usr/bin/env bash
# The first cost names a planted cause, and its remedy applies.
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/trace_lib.sh
source "$SOURCE_DIR/tests/system/trace_lib.sh"
build planted -I"$BUILD_DIR/include"
rmasim platform new fat-tree --hosts 64 --cores 4 -o tree.xml 2>/dev/null

# first_cost PATTERN ARGUMENT...: its sentence and remedy match.
first_cost() {
    seconds run -np 16 --platform tree.xml --compute none "${@:2}" >/dev/null &&
        jq -r '.costs[0] | "\(.sentence) \(.remedy)"' result.json >out && grep -Eq -- "$1" out
}

never_advises() {
    field "any(.costs[]; .remedy // \"\" | test(\"$1\")) | not"
}

for ppn in 1 4; do
    for way in fence pscw flush messages; do
        case="$way, $ppn a host"
        check "a narrow link is the first cost ($case)" first_cost 'slow link ".*node-1.*" of host "node-1".* 5.0 % of the bandwidth' \
            --ppn $ppn --set host.node-1.bandwidth-scale=0.05 ./planted $way none
        check "and nothing advises to balance the work ($case)" never_advises Balance
        check "a long link is the first cost ($case)" first_cost 'slow link .* of host "node-1".* 50 times the latency' \
            --ppn $ppn --set host.node-1.latency-scale=50 ./planted $way none
        check "a slow host is the first cost ($case)" first_cost 'Host "node-1" is slow.* 4 times .*Leave that host out' \
            --ppn $ppn --set host.node-1.speed-scale=0.25 ./planted $way none 100
        check "a late rank is the first cost ($case)" first_cost 'waiting for .*rank 5.* Rank 5 computes for 3 times' \
            --ppn $ppn ./planted $way late 100
        check "a hot lock is the first cost ($case)" first_cost "lock that guards rank 5's part.* at planted.c.*Hold the lock" \
            --ppn $ppn ./planted $way lock 10
        check "and nothing advises lock_all or balance ($case)" never_advises 'lock_all|Balance'
        check "a busy target is the first cost ($case)" first_cost 'rank 5 to call MPI and make progress' \
            --ppn $ppn ./planted $way target 100
    done
done
check "a host that is only a little slow is named beside the computation" \
    first_cost 'outside MPI.* Host "node-1" is slow.* 1.25 times' --set host.node-1.speed-scale=0.8 ./planted fence none 100
printf 'node-0\nnode-1\nnode-2\n%.0s' 1 2 3 4 >hosts
printf 'node-0\n%.0s' 1 2 3 4 >>hosts
check "a host with more ranks than cores is named" first_cost 'Host "node-0" .* 2 times as many ranks for each core' \
    --hostfile hosts ./planted fence none 100

check "crowded hosts are named, and no rank, though they are most of the hosts" \
    first_cost 'Host "node-0" .* 5 times as many ranks for each core as host "node-3". There are 2 other hosts' \
    --platform "$STAR" --ppn 5 ./planted fence none 100
check "a slow host is named though it has most of the ranks" first_cost 'Host "node-0" is slow.* 4 times .* host "node-1"' \
    -np 6 --set host.node-0.speed-scale=0.25 ./planted fence none 100
check "two slow hosts are not taken for one" first_cost 'One other host is like it. Leave those hosts out' \
    --ppn 1 --set 'host.node-[15].speed-scale=0.25' ./planted fence none 100
check "slow links of a torus name the host that they share" first_cost 'slow links.* of host "node-1".*Mend those links' \
    --platform torus --ppn 1 --set host.node-1.bandwidth-scale=0.05 ./planted fence none
check "a late sender is advised to balance the work" first_cost 'Rank 5 computes.* Balance the work' ./planted messages late 100

trace 4 '* win_allocate 8' '* win_fence' '* compute 1ms stated' '* accumulate 0 0 8 sum double' '* win_fence' '* win_free'
seconds replay --set host.node-0.speed-scale=0.25 t >/dev/null
check "a slow host that is a target is the first cost" field '.costs[0].cause | .kind == "slow_host" and .host == "node-0"'
check "and nothing advises a progress thread for a fence" never_advises thread

trace 4 '* barrier' '1 compute 1ms' '2 compute 1ms' '3 compute 1ms' '* barrier'
seconds replay t >/dev/null
check "an idle rank makes none of the others a root" field 'all(.costs[]; .cause == null)'

# Ranks take a lock in turn, and then wait for their neighbours.
steps=()
for _ in 1 2 3; do
    steps+=('* win_lock 0 exclusive' '* get 0 0 8' '* win_flush 0' '* compute 100us' '* win_unlock 0')
    for rank in {0..7}; do
        left=$(((rank + 7) % 8)) right=$(((rank + 1) % 8))
        steps+=("$rank irecv $left 0 8 req=0" "$rank irecv $right 0 8 req=1" "$rank send $left 0 8" "$rank send $right 0 8")
    done
    steps+=('* waitall req=0,1')
done
trace 8 '* win_allocate 8' '* barrier' '* pcontrol 1' "${steps[@]}" '* pcontrol 0' '* win_free'
seconds replay --profile ideal t >/dev/null
check "a hot lock is the root of the waits in a non-blocking exchange" \
    field '.costs[0] | .cause.kind == "wait" and .part == "lock_contention"'

for kind in shared exclusive; do
    trace 2 '* win_allocate 8' '* pcontrol 1' "0 win_lock 1 $kind at=a.c:1" '0 win_unlock 1 at=a.c:1' '* pcontrol 0' '* win_free'
    seconds replay --profile ideal t >/dev/null
    jq -r '.costs[0].remedy' result.json >"$kind"
done
check "shared locks get the advice to take lock_all" grep -q lock_all shared
check "exclusive locks do not" lacks exclusive lock_all

trace 2 '* win_allocate 8' '* pcontrol 1' '0 compute 3us' '0 win_lock 1 shared at=a.c:1' '0 win_unlock 1 at=a.c:1' \
    '* pcontrol 0' '* win_free'
seconds replay --platform "$STAR" --profile ideal --set lock.protocol=queue t >/dev/null
check "two round trips at one line, of 2 us each, cost more than 3 us of computation" \
    field '.costs[0] | .source == "a.c:1" and (.seconds - 4e-6 | fabs) < 1e-8'

trace 8 '* win_allocate 1048576' '* win_fence' '* pcontrol 1' '* put 0 0 1048576' '* win_fence' '* pcontrol 0' '* win_free'
seconds replay --platform "$STAR" --profile ideal t >/dev/null
check "an incast names the link of its target" field '.costs[0].sentence | test("link \".* to node-0\" of host \"node-0\"")'
check "and nothing advises to balance work that there is not" never_advises Balance

run rmasim run -np 16 --compute none --profile ideal --record steps.trace ./planted flush lock 10
check "steps that look like retries, but have a barrier, are not delayed" lacks steps.trace ' poll '
