#!/bin/bash
# Large buffers, which the engine reads late instead of copying them. Each has 1 MiB.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
build loans

pair=(rmasim run -np 2 --compute none)
arrives() {
    prints '^0 wrong' "${pair[@]}" "$@" && ! grep -q 'changed the buffer' err
}
for profile in ideal mpich openmpi tcp; do
    for ppn in 1 2; do
        for case in 'put create' 'put allocate' 'accumulate create' 'accumulate allocate' 'send create' \
            'replace create'; do
            # shellcheck disable=SC2086 # two words
            check "$profile, $ppn a host: $case may change its buffer once it is complete there" \
                arrives --profile "$profile" --ppn "$ppn" ./loans $case 1
        done
    done
done
check 'a direct put has read its buffer when it returns' arrives --ppn 2 ./loans put allocate 1 early
for way in put accumulate send; do
    run "${pair[@]}" --ppn 1 ./loans $way create 2 early
    check "a buffer that changes under its $way gives one caveat" \
        [ "$(grep -c 'Rank 0 changed the buffer of MPI_.* at loans.c:[0-9]* before' err)" -eq 1 ]
done

# peak WAY COUNT: the most MiB of any process.
peak() {
    run env time -f %M -o peak "${pair[@]}" --ppn 1 ./loans "$1" allocate "$2"
    grep -q '^0 wrong' out && echo $(($(<peak) / 1024))
}
for way in put accumulate send; do
    description="100 buffers under one $way each take under 20 MiB more than one"
    if [ -n "${SANITIZERS:-}" ] || ! env time true 2>/dev/null; then
        skip "$description" 'it needs GNU time, and a heap that uses freed memory again'
    else
        check "$description" [ "$(peak $way 100)" -lt $(($(peak $way 1) + 20)) ]
    fi
done
