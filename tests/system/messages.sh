#!/bin/bash
# What MPI's messages, collectives, communicators and datatypes compute. message_times.sh checks how long they take.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

for program in messages collectives communicators datatypes; do
    build "$program" -pthread -Wno-stringop-overflow # GCC misreads MPI_STATUSES_IGNORE
done

simulate=(rmasim run --platform "$STAR" --compute none)

# passes RANKS PROGRAM TOPIC...: under both profiles, with one rank a host and with two.
passes() {
    local ranks=$1 program=$2 topic
    shift 2
    for topic; do
        check "$program: $topic on $ranks ranks, ideal" prints '^ok$' \
            "${simulate[@]}" -np "$ranks" --profile ideal --ppn 1 "./$program" "$topic"
        check "$program: $topic on $ranks ranks, mpich" prints '^ok$' \
            "${simulate[@]}" -np "$ranks" --profile mpich --ppn 2 "./$program" "$topic"
    done
}

passes 4 messages modes order exchanges probes waits persistent cancel generalized errors
passes 2 datatypes random partial contents external compact
passes 6 communicators groups constructors intercommunicators grids graphs attributes handlers threads profiling
for ranks in 1 2 7 8; do
    passes "$ranks" collectives intra in-place user-operation neighbors any-order
done
passes 7 collectives inter operations errors

check "MPI_Comm_split_type groups the ranks by host" prints '^ok$' "${simulate[@]}" -np 6 --ppn 2 ./communicators hosts
for algorithm in barrier={doubling,tree,linear} bcast={scatter-allgather,linear} \
    allreduce={rabenseifner,ring,reduce-bcast} reduce-large=0; do
    check "the results of collectives do not depend on $algorithm" prints '^ok$' \
        "${simulate[@]}" -np 11 --set "collective.$algorithm" ./collectives intra
done

for part in mpich openmpi-4.0 openmpi-4.1; do
    echo "include = $part-collectives" >"$part.ini"
    for placement in block round-robin; do
        for topic in intra in-place; do
            check "the results of $topic collectives do not depend on $part's rules, in $placement placement" \
                prints '^ok$' "${simulate[@]}" -np 11 --ppn 4 --placement "$placement" --profile "./$part.ini" \
                ./collectives "$topic"
        done
    done
done

check "an unsupported call fails by name" fails 44 'MPI_ERR_UNSUPPORTED_OPERATION.*MPI_Comm_connect' \
    "${simulate[@]}" -np 6 ./communicators unsupported
check "ranks that name different roots are told" fails 1 'names the root 1, where rank 0 names 0' \
    "${simulate[@]}" -np 2 ./collectives wrong-root
check "ranks in different collectives are told" fails 1 'meets rank 0 in MPI_Allreduce' \
    "${simulate[@]}" -np 2 ./collectives wrong-call

exported() {
    nm -D --defined-only "$1" | awk '$3 ~ /^P?MPIX?_/ { print $3 }' | sort
}
exported "$("$MPICC" -print-file-name=libmpich.so)" >theirs
exported "$BUILD_DIR/lib/rmasim/libmpich.so.12" | comm -23 theirs - >out
check "every MPI symbol of MPICH exists" test -s theirs -a ! -s out
