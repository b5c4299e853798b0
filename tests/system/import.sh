#!/usr/bin/env bash
# `rmasim platform import` as a command, and what `platform new` says of options that do nothing.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
ln -s "$SOURCE_DIR/examples" .

# shows PATTERN ARGUMENT...: `platform check` prints that of the platform that `platform ARGUMENT...` writes.
shows() {
    rmasim platform "${@:2}" -o made.xml 2>notes && prints "$1" rmasim platform check made.xml
}

check "a dump and hwloc's XML make one platform" shows '^sockets +2 a host; NUMA domains: 2 a socket' \
    import examples/hwloc.xml examples/ibnetdiscover.txt
check "an import names a slow cable" grep -q '1 cable of 1xEDR, at 25 Gbps each way, such as node4 to leaf2' notes
check "an imported file repeats what was assumed" grep -q 'Assumed: a cable with its switch takes 300 ns' made.xml
check "an option comes before hwloc's value" shows '^a cache +1 MiB' \
    import examples/topology.conf --hwloc 'node*=examples/hwloc.xml' --cache-size 1MiB
check "some hosts have an inside of their own" shows '^cores +92: 1 to 8 a host' \
    import examples/topology.conf --hwloc 'node[01-04]=examples/hwloc.xml'
printf '%s\n' node01 node01 node64 node64 >nodefile
check "a host file chooses the hosts and gives their cores" shows '^cores +4: 2 a host' import examples/topology.conf nodefile
check "a gzipped pipe is imported" shows '^hosts +64: node01 to node64' import <(gzip -c examples/topology.conf)
check "an import does not replace its input" fails 125 'would replace nodefile' \
    rmasim platform import nodefile -o nodefile
check "two networks are refused" fails 125 'both describe the network' \
    rmasim platform import examples/topology.conf examples/ibnetdiscover.txt
truncate -s 65M large
check "a file past the limit is refused" fails 125 'large: more text than the limit of 64 MiB' rmasim platform import large

for file in examples/{topology.conf,ibnetdiscover.txt,hwloc.xml} nodefile; do
    check "$file as --platform gets a pointer to the import" fails 125 "not a platform: .*rmasim platform import $file -o" \
        rmasim run -np 2 --platform "$file" /bin/true
done

# From the first rack to the last: 8 links of 300 ns there and back, and 1 MiB at 100 Gbps.
build probes
rmasim platform import examples/topology.conf -o cluster.xml 2>err
echo 'node01.example.org slots=1' >hosts
echo 'node[64]' >>hosts
check "a program runs on an imported platform" measures 86.29 1 rmasim run -np 2 --platform cluster.xml --hostfile hosts \
    --profile ideal --quiet --compute none ./probes get-large
check "an imported platform is drawn with all its 64 + 64 cables" \
    test "$(rmasim platform check cluster.xml --draw cluster.dot >out && grep -c ' -- ' cluster.dot)" = 128

check "32 hosts at a taper of 2 get two leaves with 8 links up" shows '^tier 2 +16 links' new fat-tree --hosts 32 --taper 2
check "platform new says that it took smaller switches" grep -q 'a leaf has 16 hosts and 8 links up' notes
check "without a taper, 16 hosts stay on one leaf of 24" prints 'topo_parameters="2;24,1;' rmasim platform new fat-tree --hosts 16
check "a few hosts in three levels get two pods of two leaves" shows '^farthest .* 6 links, from node-0 to node-4' \
    new fat-tree --hosts 8 --levels 3
check "a given radix that holds all hosts builds no spines" shows '^switches +1$' new fat-tree --hosts 32 --taper 2 --radix 48
check "platform new says why a taper does nothing" grep -q 'fit on one leaf.*--taper and --levels do nothing' notes
check "a dragonfly of large routers spreads a few hosts over its groups" shows '^hosts +16:' new dragonfly --hosts 16 --radix 64
while IFS=: read -r options note; do
    read -ra options <<<"$options"
    check "platform new ${options[*]} says: $note" fails 0 "$note" rmasim platform new "${options[@]}"
done <<'END'
fat-tree --hosts 64 --taper 1.7:a leaf has 17 hosts and 10 links up
torus --hosts 8 --dimensions 5:fill only 3 of the 5 dimensions
dragonfly --hosts 8 --groups 4 --routers 8:lie in 1 of the 4 groups
star --hosts 1:one host uses no network
star --hosts 2 --cores 8 --socket-bandwidth 1GBps:applies to no two cores while --sockets is 1
END

run "$SOURCE_DIR/tools/run-page" "$SOURCE_DIR/docs/importing.md"
check "the commands of the page on importing print what it shows" cmp -s out "$SOURCE_DIR/docs/importing.md"
