#!/bin/bash
# rmasim calibrate, on tables that follow from arithmetic: a message takes L = 3 us, and a link carries 2000 MB/s.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
build script

# table TITLE FORMULA [HEADING...]: the formula is awk's, in n bytes.
table() {
    echo "# OSU $1 Test v7.0"
    [ $# -lt 3 ] || printf '# %s\n' "${@:3}"
    echo '# Size          Figure'
    awk "BEGIN { for (n = 8; n <= 2 ^ 21; n *= 64) printf \"%-10d%18.2f\\n\", n, $2 }"
}
locked=('Window creation: MPI_Win_allocate' 'Synchronization: MPI_Win_lock/unlock')
# Past the eager limit, the clear-to-send takes a round trip. A locked put is three round trips through the lock's queue.
table 'MPI Latency' '(n > 65536 ? 9 : 3) + n / 2000' >latency
table 'MPI_Put Latency' '18 + n / 2000' "${locked[@]}" >put
table 'MPI_Get latency' '9 + n / 2000' "${locked[0]}" 'Synchronization: MPI_Win_fence' >fence

calibrate=(rmasim calibrate --profile ideal -o fit)
predicts() {
    measures "$1" 3 rmasim run -np 2 --platform fit/platform.xml --profile fit/profile.ini --compute none --quiet \
        ./script "${@:2}"
}

run "${calibrate[@]}" latency put --check fence
cp out clean.out
cp fit/profile.ini clean.ini
check 'calibrate shows each measurement beside its prediction' \
    grep -Eq '^ +32768 +19\.38 +19\.[0-9]+ +[-+][01]\.[0-9] %' out
check 'a calibration meets the table that it was fitted to' \
    grep -Eq '^osu_put_latency -w allocate -s lock, fitted: median error [01]\.' out
# Of three fences and two gets, each get takes 2L and its fence L more.
check 'a calibration predicts a table that it was not fitted to: 3L' \
    grep -Eq '^osu_get_latency -w allocate -s fence, not fitted: median error [0-4]\.' out
check 'calibrate finds the bandwidth of a link' grep -Eq '^  bandwidth of a link +(2|2\.0[0-3].?|1\.9[7-9].?) GBps' out
check 'calibrate lists the keys that it left at their defaults' \
    grep -q 'datatype.reduce' <(sed -n '/^Left at their defaults/,$p' out)
check 'a calibrated platform and profile predict a get: 2L + 100000 bytes' \
    predicts 56 'nocheck shared 1 [ get 1 100000 flush 1 ] unlock 1' ''

gives_the_same() {
    run "${calibrate[@]}" --check fence "$@"
    [ "$status" -eq 0 ] && cmp -s clean.ini fit/profile.ini && diff <(sed 's/, median of . runs//' out) clean.out
}
{ printf '\xef\xbb\xbf'; cat latency put | sed 's/  */\t/g; s/^/ /; s/$/ \r\n\r/'; } >'wé ird.txt'
check 'tables with a byte-order mark, CRLF, tabs and blank lines give the same fit' gives_the_same 'wé ird.txt'
{
    printf 'Job 123 starts\n2 nodes\n'
    sed 's/^/0: /; 4i# a comment' latency
    printf '\nelapsed\n12 4.5\n# OSU MPI Gatherv Latency Test v7.0\n# Size Avg Latency(us)\n4 1.00\n'
    sed 's/^/[1,0]<stdout>:/; s/[0-9]$/& Pass/' put | sed 's/v7.0 Pass/v7.1.1/'
    echo 'Job 123 used 64 cores'
} | gzip >log.gz
check 'tables inside a gzipped batch log, with rank labels, give the same fit' gives_the_same log.gz
check 'calibrate names a table for which it has no model' grep -q 'log.gz:.*no model of MPI Gatherv Latency Test' err
awk '/^[0-9]/ { $2 = sprintf("%.2f", $2 - 0.05) } 1' put | sed 's/v7.0/v5.3.2/' >old-put
predicts_without_clock() {
    run "${calibrate[@]}" latency put --check old-put
    awk '$1 == 8 { predicted[++rows] = $3 } END { exit !(rows == 3 && (predicted[2] - predicted[3] - 0.05) ^ 2 < 0.011 ^ 2) }' out
}
check 'OSU 7 takes 50 ns longer than OSU 5, as it reads the clock in each turn' predicts_without_clock
awk '/^[0-9]/ { $2 = sprintf("%.2f", 5 * $2) } 1' latency >slow
check 'runs of one experiment count by their median' gives_the_same latency slow put latency

printf '# OSU MPI Latency Test v5.8\n# Size Latency (us)\n1 3.00\n[warning] slow link\n2 3.00\n4\n' >short
check 'a table is read past a warning between its rows, though it was cut short' \
    prints '^ +2 +3\.00' "${calibrate[@]}" short

# Atomic locks take 2 round trips with a put, and 5 with an accumulate.
table 'MPI_Put Latency' '12 + n / 2000' "${locked[@]}" >atomic
table 'MPI_Accumulate latency' '30 + 2.5 * n / 2000' "${locked[@]}" >>atomic
check 'without --profile, calibrate finds the protocols' prints 'protocols are those of openmpi' \
    rmasim calibrate -o found latency atomic

# 16 pairs share a NIC that starts a message each 0.1 us. A turn is 1024 messages, an answer and 2L.
printf '%s\n' '# OSU MPI Multiple Bandwidth / Message Rate Test v7.0' '# [ pairs: 16 ] [ window size: 64 ]' \
    '# Size MB/s Messages/s' '8 75.57 9446494.46' '' '# OSU MPI Barrier Latency Test v7.0' '# Avg Latency(us)' \
    '   15.00' >rates
check 'osu_mbw_mr gives the message rate' prints '^  nic.message-rate +(9\.[7-9].*|10(\.[0-3].*)?) MHz' \
    "${calibrate[@]}" --barrier-ranks 8 latency put rates
check 'osu_barrier gives the cost of a round: 15 / 3 - L' \
    grep -Eq '^  collective.round +(1\.[89].*|2(\.[01].*)?) us' out

echo 'lock.protocol = atomic' >own.ini
run rmasim calibrate --profile own.ini --set lock.backoff=7us --hosts 4 --cores 2 -o 'new/deep folder' latency
rm own.ini
check "a profile fitted from the user's own loads without its parent" \
    prints '^lock.protocol = atomic' rmasim profile 'new/deep folder/profile.ini'
check 'a fitted profile has the values of --set' grep -q '^lock.backoff = 7 us' out
check 'a fitted platform has the hosts and cores asked for' \
    grep -q 'radical="0-3" core="2"' 'new/deep folder/platform.xml'

# refuses PATTERN SED_SCRIPT [FILE]
refuses() {
    sed "$2" "${3:-latency}" >bad
    check "refused: $1" fails 125 "$1" "${calibrate[@]}" bad
}
cp fit/profile.ini before.ini
refuses "bad:3: '3,00' is not a number .* decimal point" '3s/\./,/'
refuses "bad:4: '-3.26' is not a number" '4s/3\./-3./'
refuses "bad:4: 'nan' is not a number" '4s/.*/16 nan/'
refuses 'bad:4: the sizes do not rise' '3p'
refuses 'bad:6: the size is past the limit' '6s/^[0-9]*/99999999999999999999/'
refuses 'found no table' 1d
refuses "bad:3: the table lacks its line '# Synchronization" 3d put
refuses "bad:2: 'pairs:' needs a number from 1 to 4096" 's/pairs: 16/pairs: 5000/' rates
{ head -n 2 latency; seq -f '%g 1.00' 70; } >long
check 'refused: a table with too many sizes' fails 125 'long:67: past the limit of 64 sizes' "${calibrate[@]}" long
check 'refused: a missing file of tables' fails 125 'absent' "${calibrate[@]}" latency absent
check 'refused: calibrate without an output folder' fails 125 'needs -o DIR' rmasim calibrate latency
check 'refused: a file in place of the output folder' fails 125 'put' rmasim calibrate -o put latency
check 'refused: a calibration that would replace its input' \
    fails 125 'would be replaced' "${calibrate[@]}" latency fit/profile.ini
check 'refused calibrations leave the earlier output as it was' cmp before.ini fit/profile.ini
