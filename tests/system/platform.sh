#!/usr/bin/env bash
# `rmasim platform`, and changes, routing, background jobs and noise in whole runs.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# A link carries 1 MiB in M = 83.886 us.
IDEAL=(--profile ideal --quiet)

# flows FILE RANKS PUTS SOURCE:TARGET...: a trace in which each source puts so many times 1 MiB to its target.
flows() {
    local file=$1 ranks=$2 puts=$3 rank flow put
    shift 3
    {
        printf 'rmasim-trace 1\nranks %d\n' "$ranks"
        for ((rank = 0; rank < ranks; rank++)); do
            printf '%s\n' "$rank init" "$rank win_allocate 1MiB" "$rank win_lock_all"
            for flow in "$@"; do
                for ((put = 0; put < puts && ${flow%:*} == rank; put++)); do
                    echo "$rank put ${flow#*:} 0 1MiB"
                done
            done
            printf '%s\n' "$rank win_unlock_all" "$rank finalize"
        done
    } >"$file"
}

# microseconds OPTION... TRACE: prints the simulated time of a replay.
microseconds() {
    rmasim replay "${IDEAL[@]}" --json result.json "$@" &&
        sed -n 's/.*"simulated_seconds": *\([-+.e0-9]*\).*/\1/p' result.json | awk '{ printf "%.6f\n", $1 * 1e6; exit }'
}

# takes MICROSECONDS PERCENT OPTION... TRACE
takes() {
    near "$(microseconds "${@:3}" 2>err)" "$1" "$2"
}

has() {
    grep -Eq -- "$1" out
}

for platform in "$SOURCE_DIR"/platforms/*.xml; do
    platform=$(basename "$platform" .xml)
    [ "$platform" = star ] || check "the shipped platform $platform is valid" \
        prints '^farthest' rmasim platform check "$platform"
done

rmasim platform new fat-tree --hosts 16 --radix 6 --taper 2:1 --cores 8 --latency 0.25us -o tapered.xml
run rmasim platform check tapered.xml --route node-1,node-14 --links
check "platform check counts hosts and cores" has '^cores +128: 8 a host, at 10 Gf$'
check "platform check counts links by tier" has '^tier 2 +8 links, leaf to spine: 12.5 GBps, 250 ns$'
check "platform check gives the bisection: 16 / 2 / 2 links" has '^bisection +50 GBps'
check "platform check gives the nearest pair" has '^nearest +500 ns over 2 links'
check "platform check gives the farthest pair" has '^farthest +1 us over 4 links'
check "platform check gives a route, by names for people" has 'tier 2 .* spine 0 to leaf 3$'
check "platform check shows what --set does" prints '^bisection +25 GBps' \
    rmasim platform check tapered.xml --set tier.2.bandwidth-scale=0.5
check "platform new says when it rounds up" \
    fails 0 'has 16 hosts' rmasim platform new fat-tree --hosts 13 --radix 6 --taper 2
check "platform new refuses too few ports" fails 125 'hold at most 32 hosts' \
    rmasim platform new fat-tree --hosts 33 --radix 8 --levels 2
check "platform new refuses another shape's option" fails 125 'taper: a torus has no such option' \
    rmasim platform new torus --hosts 8 --taper 2
check "platform new refuses a number without a unit" fails 125 "bandwidth: '100' has no unit" \
    rmasim platform new star --hosts 8 --bandwidth 100
check "platform new refuses a dragonfly that no file could hold" fails 125 'a file of 64 MiB' \
    rmasim platform new dragonfly --hosts 1000000
check "platform new reports a full disk" fails 125 'cannot write' sh -c 'rmasim platform new star --hosts 8 >/dev/full'

cat >crash.xml <<'EOF'
<platform version="4.1">
  <cluster id="c" prefix="n" radical="0-71" speed="1Gf" bw="100Gbps" lat="1us"
           topology="DRAGONFLY" topo_parameters="9,1;1,1;4,1;2"/>
</platform>
EOF
check "a dragonfly that would crash SimGrid is refused" fails 125 '^rmasim: crash.xml:2: .*rmasim platform new' \
    rmasim platform check crash.xml
read -ra remedy < <(sed 's/.*with: //' err)
"${remedy[@]}" -o good.xml
check "the command that a refusal suggests makes a valid dragonfly" prints 'a dragonfly of 9 groups of 4 routers' \
    rmasim platform check good.xml

cat >odd.xml <<'EOF'
<platform version="4.1">
  <config><prop id="network/model" value="SMPI"/></config>
  <zone id="z" routing="Full">
    <host id="a&quot;\N&amp;lt;" speed="1Gf"><disk id="d" read_bw="1GBps" write_bw="1GBps"/></host>
    <host id="b" speed="1Gf"><prop id="wattage_off" value="9"/></host>
    <host id="c" speed="1Gf"/>
    <link id="x" bandwidth="1GBps"/>
    <route src="b" dst="c"><link_ctn id="x"/></route>
  </zone>
</platform>
EOF
check "platform check refuses a missing route" fails 125 "^rmasim: odd.xml:3: the zone 'z' has no route" \
    rmasim platform check odd.xml --draw odd.dot
for ignored in '2: <config>' '4: <disk>' "5: <prop>"; do
    check "platform check warns that it ignores line $ignored" \
        grep -q "^rmasim: warning: odd.xml:$ignored is ignored" err
done
check "a name stays text in a drawing" grep -qF 'label="a\"\\N&amp;lt;"' odd.dot
if command -v dot >/dev/null; then
    rmasim platform check tapered.xml --draw tapered.svg >out
    check "Graphviz draws all 16 + 8 cables" test "$(grep -c 'class="edge"' tapered.svg)" = 24
fi
check "a drawing without Graphviz names the package" fails 125 'install the package graphviz' \
    env PATH=/nonexistent "$BUILD_DIR/bin/rmasim" platform check tapered.xml --draw tapered.png

# A sanitizer cannot start under a cap on memory.
capped=(bash -c 'ulimit -v 300000 && exec "$@"' -)
"${capped[@]}" rmasim --version >out 2>&1 || capped=()
sed 's/0-71/0-2000000000/' crash.xml >many.xml
awk 'BEGIN { for (i = 0; i <= 2097152; i++) printf "<a/>" }' >tags.xml
for limited in many.xml:hosts tags.xml:tags /dev/zero:larger; do
    check "the oversized platform ${limited%:*} is refused in little memory" fails 125 "${limited#*:} than the limit" \
        "${capped[@]}" rmasim platform check "${limited%:*}"
done

build probes
for model in packet flow; do
    on=(--set "net.model=$model")
    # 2L + 4M
    check "$model: a get from a host at a quarter of its bandwidth takes 2L + 4M" \
        measures 337.5 1 rmasim run -np 2 "${IDEAL[@]}" \
        "${on[@]}" --compute none --set host.node-1.bandwidth-scale=0.25 ./probes get-large

    # The 4 hosts of a leaf put 32 MiB each: 64M over 2 links up, or 32M inside the leaf.
    flows across 8 32 0:4 1:5 2:6 3:7
    flows inside 4 32 0:1 1:2 2:3 3:0
    on+=(--platform tapered.xml --ppn 1)
    check "$model: traffic is bound by a tier" takes 5369 1 "${on[@]}" across
    check "$model: halving a tier's bandwidth doubles the time of traffic across it" \
        takes 10737 1 "${on[@]}" --set tier.2.bandwidth-scale=0.5 across
    check "$model: halving the upper tier's bandwidth leaves traffic inside a leaf alone" \
        takes 2684 1 "${on[@]}" --set tier.2.bandwidth-scale=0.5 inside

    # One host puts 32 MiB to each of two: 64M, or 32M with two NICs.
    flows fan 3 32 0:1 0:2
    check "$model: one NIC injects at the rate of one link" takes 5369 1 "${on[@]}" fan
    check "$model: two NICs inject twice as fast" takes 2684 1 "${on[@]}" --set nic.count=2 fan

    # Even hosts are reached through spine 0. Alone a job takes 32M, and 64M beside its like.
    flows pair 2 32 0:1
    printf 'node-%d\n' 0 4 >job
    printf 'node-%d\n' 1 6 >near
    printf 'node-%d\n' 8 12 >far
    on+=(--hostfile job)
    check "$model: an equal job across the bottleneck halves the bandwidth" \
        takes 5369 1 "${on[@]}" --background pair --background-hostfile near pair
    check "$model: a background job that shares no link changes nothing" \
        takes "$(microseconds "${on[@]}" pair)" 0 "${on[@]}" --background pair --background-hostfile far pair
    sed 's/1MiB/1GiB/' pair >endless
    check "$model: a background transfer that outlasts the job has its half of the link" \
        fails 0 'leaf 0 to spine 0: this job 50 % of the time, the background 50 %' \
        rmasim replay --profile ideal "${on[@]}" --background endless --background-hostfile near pair
done

beside=(rmasim replay --profile ideal --platform tapered.xml --ppn 1 --hostfile job)
flows short 2 4 0:1
# A lap of 4 MiB pauses for a few round trips.
check "a short background job loops" takes 5369 3 "${beside[@]:2}" --background short --background-hostfile near pair
check "the summary names a link that the background job shares" fails 0 'leaf 0 to spine 0: this job' \
    "${beside[@]}" --background pair --background-hostfile near pair
check "the summary says when the background job shares no link" fails 0 'no link shared' \
    "${beside[@]}" --background pair --background-hostfile far pair
check "a job and its background job cannot share a host" fails 125 "job: both jobs would run on 'node-0'" \
    "${beside[@]}" --background pair --background-hostfile job pair
check "a live run has a background job, on hosts that are left" measures 85.9 1 \
    rmasim run -np 2 "${IDEAL[@]}" --compute none --background pair ./probes get-large

printf '%s\n' 'rmasim-trace 1' 'ranks 2' '0 init' '0 barrier' '0 finalize' '1 init' '1 finalize' >stuck
sed 's/0 barrier/0 sleep 3ms/' stuck >sleeper
sed -i 's/0 barrier/0 recv 1 0 8/' stuck
check "a deadlock is found beside a background job" fails 124 '^rmasim: deadlock' rmasim replay --background pair stuck
check "a sleep beside a background job is no deadlock" takes 3000 0.1 --background pair sleeper
check "a background job that sticks is an error" fails 124 '^rmasim: the background job: deadlock' \
    rmasim replay --background stuck pair

# The hosts of a leaf send to the first host of 4 other leaves, through the same spine: 4 x 8M, or 8M at line rate.
rmasim platform new fat-tree --hosts 32 --radix 8 -o full.xml
flows collide 32 8 0:4 1:8 2:12 3:16
check "a permutation collides under static routing" \
    takes 2684 2 --platform full.xml --set net.routing=static collide
check "a colliding permutation runs at line rate under adaptive routing" \
    takes 671 15 --platform full.xml --set net.routing=adaptive collide
check "the summary names the routing" fails 0 'adaptive' \
    rmasim replay --platform full.xml --set net.routing=adaptive collide

printf '%s\n' 'rmasim-trace 1' 'ranks 2' '0 init' '0 compute 1s' '0 finalize' '1 init' '1 finalize' >work
sed 's/^1 finalize/1 compute 1s\n&/' work >both-work
cat >varying.xml <<'EOF'
<platform version="4.1">
  <zone id="z" routing="Full">
    <host id="a" speed="1Gf"/>
    <trace id="throttled">0.5 0.25</trace>
    <trace_connect kind="SPEED" trace="throttled" element="a"/>
  </zone>
</platform>
EOF
check "a named host computes at half its speed" takes 2e6 0.001 --set host.node-0.speed-scale=0.5 work
check "a host's speed varies: 0.5 s + 0.5 s / 0.25" takes 2.5e6 0.001 --platform varying.xml work
check "two ranks share a core whose speed varies: 0.5 s + 1.5 s / 0.25" \
    takes 6.5e6 0.001 --platform varying.xml both-work

# n interruptions of 1 s / n double the time, with a deviation of 1 s / sqrt(n): 1.7 % and 0.5 % of it.
noise=(--set noise.rate=900Hz --set noise.duration=1.111ms)
check "noise is off by default" takes 1e6 0.001 work
check "noise adds its rate times its duration to computation" takes 2e6 6 "${noise[@]}" work
check "frequent noise adds its rate times its duration to computation" \
    takes 2e6 2 --set noise.rate=10kHz --set noise.duration=100us work
check "a seed repeats its noise" takes "$(microseconds "${noise[@]}" --seed 7 work)" 0 "${noise[@]}" --seed 7 work
check "another seed gives other noise" \
    test "$(microseconds "${noise[@]}" --seed 7 work)" != "$(microseconds "${noise[@]}" --seed 8 work)"

ln -s "$SOURCE_DIR/examples" .
if command -v dot >/dev/null; then
    run "$SOURCE_DIR/tools/run-page" "$SOURCE_DIR/docs/platforms.md"
    check "the commands of the page on platforms succeed" [ "$status" -eq 0 ]
fi
