#!/bin/bash
# rmasim calibrate with IMB's output, layouts, the inside of a host and a given platform. The tables follow from
# arithmetic: a message takes L = 3 us, and a link carries 2000 MB/s. Inside a host it takes l = 0.4 us, at 4000 MB/s.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

# imb TITLE PROCESSES COLUMN FORMULA [HEADING...]: the formula is awk's, in n bytes. A row has 10 repetitions.
imb() {
    printf '#-----\n# Benchmarking %s \n# #processes = %s \n' "$1" "$2"
    [ $# -lt 5 ] || printf '# %s\n' "${@:5}"
    printf '#-----\n       #bytes #repetitions  t_min[usec]  %s   Mbytes/sec\n' "$3"
    awk "BEGIN { for (n = 0; n <= ${largest:-2 ^ 15}; n = n ? 8 * n : 8)
        printf \"%13d %12d %12.2f %12.2f %12.2f\\n\", n, 10, 1, $4, 1 }"
}
calibrate=(rmasim calibrate --profile ideal -o fit)
# meets NAME: the worst error of that table is below 3 %.
meets() {
    grep -F -- "$1, " out | grep -Eq 'worst [0-2]\.[0-9] %'
}
# replays MICROSECONDS RANKS_ON_A_HOST RANKS LINE...: on what was fitted last.
replays() {
    trace "${@:3}"
    near "$(seconds replay --platform fit/platform.xml --profile fit/profile.ini --ppn "$2" t)" "${1}e-6" 3
}

# The last two tell the links' latency from the costs of a message.
{
    imb PingPong 2 't[usec]' '3 + n / 2000'
    imb Unidir_put 2 't[usec]' '6 + n / 2000' 'MODE: NON-AGGREGATE'
    imb Uniband 2 Msg/sec '64e6 / (6 + 64 * n / 2000)'
} >base
{
    imb PingPing 2 't[usec]' '3 + n / 2000'
    imb Exchange 2 't_avg[usec]' '3 + 2 * n / 2000'
    imb Unidir_put 2 't[usec]' '0.6 + n / 2000' 'MODE: AGGREGATE'
    imb Bidir_get 2 't[usec]' '6 + n / 2000' 'MODE: NON-AGGREGATE'
    imb Alltoallv 2 't_avg[usec]' 1
} >pairs
{
    imb Sendrecv 4 't_avg[usec]' '3 + n / 2000' '( 4 additional processes waiting in MPI_Barrier)'
    largest=4096 imb Allgather 8 't_avg[usec]' '9 + 7 * n / 2000'
    # The root leaves the barrier L after the other rank, which so waits 2L.
    largest=8 imb Bcast 2 't_avg[usec]' '(0 + 6) / 2' '( 6 additional processes waiting in MPI_Barrier)'
    printf '%s\n' '# Benchmarking Barrier' '# #processes = 8' ' #repetitions t_min[usec] t_max[usec] t_avg[usec]' \
        '1000 1.00 1.00 9.00'
    printf '%s\n' '# OSU MPI Allreduce Latency Test v5.8' '# Size Avg Latency(us)' '8 9.01' '1024 10.54'
} >many
run "${calibrate[@]}" base --check pairs --check many@8x1
check "IMB's PingPong is fitted" meets 'IMB-MPI1 PingPong'
check 'PingPing takes L' meets 'IMB-MPI1 PingPing'
check 'Exchange sends two messages at once' meets 'IMB-MPI1 Exchange'
check 'Uniband sends 64 messages and waits for an answer' meets 'IMB-MPI1 Uniband'
check 'a put with its flush takes 2L' meets 'IMB-RMA Unidir_put'
check '10 puts share the 2L of one flush' meets 'IMB-RMA Unidir_put (aggregate)'
check 'gets both ways overlap' meets 'IMB-RMA Bidir_get'
check "Sendrecv on the first half of a job's ranks takes L" meets 'IMB-MPI1 Sendrecv @4x1'
check 'an allgather on 8 hosts takes 3L and 7 blocks' meets 'IMB-MPI1 Allgather @8x1'
check "a broadcast's figure is the mean over the ranks" meets 'IMB-MPI1 Bcast'
check 'a barrier on 8 hosts takes 3L' meets 'IMB-MPI1 Barrier @8x1'
check "OSU's allreduce takes its ranks from the layout: 3L" meets 'osu_allreduce -T mpi_float @8x1'
check "a table of IMB's that has no model is named" grep -q 'pairs:.*no model of Alltoallv' err
cp fit/profile.ini clean.ini
rm fit/profile.ini
run "${calibrate[@]}" base many
check 'a table of many ranks without a layout is passed over' grep -q 'many:6: passed over.*FILE@HOSTSxRANKS' err
check 'what is passed over leaves the fit as it was' cmp clean.ini fit/profile.ini
sed 's/^/Mon Jan  5 10:00:00 2026[1,0]<stdout>:/; s/$/\r/; 7a\      100 time-out.; Time limit is over' base >'a@b'
rm fit/profile.ini
run "${calibrate[@]}" 'a@b'
check "timestamps, CRLF, a row that timed out and an @ in the file's name give the same fit" \
    cmp clean.ini fit/profile.ini
sed 's/ /\xc2\xa0/g' base >pasted
rm fit/profile.ini
run "${calibrate[@]}" pasted
check 'no-break spaces give the same fit' cmp clean.ini fit/profile.ini

# Gets start 1 us later than puts, and go at 800 MB/s past the staging size.
largest='2 ^ 21' imb Unidir_put 2 't[usec]' '6 + n / 2000' 'MODE: NON-AGGREGATE' >writes
largest='2 ^ 21' imb Unidir_get 2 't[usec]' '7 + n / (n > 4096 ? 800 : 2000)' 'MODE: NON-AGGREGATE' >reads
run "${calibrate[@]}" base writes reads
check 'gets are fitted beside puts that are quicker' meets 'IMB-RMA Unidir_get'
check 'and the puts keep their speed' meets 'IMB-RMA Unidir_put'
check 'a get of 1 MB then takes L for the window, 7 and 1250' \
    replays 1260 1 2 '* win_allocate 1MB' '0 win_lock 1 nocheck' '0 get 1 0 1MB' '0 win_unlock 1'

imb PingPong 2 't[usec]' '0.4 + n / 4000' >near
run "${calibrate[@]}" base --one-host near
check 'a table from inside a host is fitted' meets 'IMB-MPI1 PingPong @1x2'
check 'a message inside a host then takes l + 10' replays 10.4 2 2 '0 send 1 0 40000' '1 recv 0 0 40000'
check 'a message between hosts still takes L + 20' replays 23 1 2 '0 send 1 0 40000' '1 recv 0 0 40000'
check 'the hosts have as many cores as a table has ranks on one' grep -q 'core="2"' fit/platform.xml
check 'tables of one host alone leave the links unfitted' prints 'nor on the links between hosts' \
    "${calibrate[@]}" --one-host near
run "${calibrate[@]}" --cores 4 near@cross-socket
check 'a distance that the hosts lack gets a note' grep -q 'no two cores .* that far apart.*--sockets' err
check "two ranks leave a cache line's latency at its default" lacks fit/platform.xml 'rmasim.cache-latency'
run "${calibrate[@]}" near
check 'a table that is too quick for a network gets a note' grep -q '0.40 us is too quick.*--one-host' err
imb PingPong 2 't[usec]' '19 * (3 + n / 2000)' >slow
run "${calibrate[@]}" base slow
check 'runs that differ widely get a note' grep -q 'PingPong: its runs differ 19-fold' err

# direct_after PUT_MICROSECONDS ARGUMENT...: shm.direct as fitted beside a ping-pong of 0.4 us.
direct_after() {
    printf '%s\n' '# OSU MPI Latency Test v5.8' '# Size Latency (us)' '8 0.40' '# OSU MPI_Put Latency Test v5.8' \
        '# Window creation: MPI_Win_allocate' '# Synchronization: MPI_Win_flush' '# Size Latency (us)' "8 $1" >puts
    run rmasim calibrate --profile mpich -o fit --one-host puts "${@:2}"
    rmasim profile fit/profile.ini | awk '$1 == "shm.direct" { print $3 }'
}
check 'a put that is quicker than a message is direct' test "$(direct_after 0.1)" = allocated-or-self
check 'a put that takes two messages is not direct' test "$(direct_after 0.8)" = self-transfers
check 'and the output says so' grep -q 'does not reach' out
check 'unless --set says otherwise' test "$(direct_after 0.8 --set shm.direct=allocated-or-self)" = allocated-or-self

# A line takes 0.1 us inside a cache and 0.3 us between sockets, and a message moves two, and one more for its data.
largest=64 imb PingPong 2 't[usec]' '0.1 + (n ? 3 : 2) * 0.1' >close
largest=64 imb PingPong 2 't[usec]' '0.1 + (n ? 3 : 2) * 0.3' >far
rmasim platform new fat-tree --hosts 16 --radix 8 --cores 4 --sockets 2 --cache-latency 100ns --latency 1us -o tree.xml
run "${calibrate[@]}" --set shm.memory=host --set shm.lines=2 --platform tree.xml base close@cache far@cross-socket
check 'a pair in two sockets is fitted' meets 'IMB-MPI1 PingPong @cross-socket'
check "a property that the platform gives is kept" grep -q '"rmasim.cache-latency" value="100ns"' fit/platform.xml
check 'a message between the sockets of the given hosts takes 1' replays 1 4 3 '0 send 2 0 8' '2 recv 0 0 8'
check 'a message inside a socket takes 0.4' replays 0.4 4 3 '0 send 1 0 8' '1 recv 0 0 8'
check 'the two links between the first two hosts take L' replays 23 1 2 '0 send 1 0 40000' '1 recv 0 0 40000'
cp fit/platform.xml fitted.xml
check 'the given topology is kept' grep -qF "$(grep -o 'topo_parameters="[^"]*"' tree.xml)" fitted.xml
run "${calibrate[@]}" --platform "$STAR" base
check "a loopback link is not scaled" grep -qF "$(grep -o 'loopback_lat="[^"]*"' "$STAR")" fit/platform.xml
run "${calibrate[@]}" --platform two-rooms base
check 'a platform of several zones is scaled too' replays 23 1 2 '0 send 1 0 40000' '1 recv 0 0 40000'

# The NIC caches 4 ranks, and takes 0.2 us for a miss. A turn of p pairs is 64p messages, an answer and 2L.
for pairs in 4 8 16; do
    largest=8 imb Uniband $((2 * pairs)) Msg/sec \
        "64e6 * $pairs / (6 + 64 * $pairs * (0.1 + 0.2 * (1 - 4 / $pairs)))" >"rate$pairs"
done
run "${calibrate[@]}" base rate4@2x4 rate8@2x8 rate16@2x16
check "the rates of many pairs give the ranks that a NIC caches" grep -Eq '^  nic.cached-ranks +4$' out

imb Alltoall 1024 't_avg[usec]' 1000 >huge
run "${calibrate[@]}" base huge@32x32
check 'a table that is too large to fit is passed over' grep -q 'Alltoall @32x32: passed over from 8 bytes on' err

# refuses PATTERN ARGUMENT...
refuses() {
    check "refused: $1" fails 125 "$1" "${calibrate[@]}" "${@:2}"
}
refuses "many: '8by1' is no layout" many@8by1
refuses 'from 2 to 8192 ranks' many@1000x1000
refuses 'many:6: the job had 8 processes, but the layout has 4' many@2x2
refuses 'the layout has 8 hosts' --one-host many@8x1
refuses 'absent@2x2: No such file' absent@2x2
refuses 'leave out --hosts' --platform tree.xml --hosts 4 base
refuses 'has a loopback link' --platform "$STAR" --one-host near
refuses 'would be replaced' --platform fit/platform.xml base
rmasim platform new star --hosts 4 -o small.xml
refuses 'small.xml has too few hosts for IMB-MPI1 Allgather' --platform small.xml many@8x1
printf '0 1\n' >speeds
cat >varying.xml <<'XML'
<platform version="4.1"><zone id="z" routing="Full"><host id="a" speed="1Gf" speed_file="speeds"/></zone></platform>
XML
refuses "varying.xml:1: a platform with 'speed_file' cannot" --platform varying.xml --one-host near
sed 's/3\.00/3,00/' base >bad
refuses "bad:6: '3,00' is not a number" bad
sed '/processes/d' base >bad
refuses "bad:4: the table lacks its line '# #processes" bad
sed '/MODE/d' reads >bad
refuses "bad:5: the table lacks its line '# MODE" bad
