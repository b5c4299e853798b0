# shellcheck shell=bash
# rmasim calibrate questions its input, and reads every release of OSU in any log. The tables follow from arithmetic.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# rows FORMULA: awk's, in n bytes.
rows() {
    awk "BEGIN { for (n = 8; n <= 2 ^ 21; n *= 64) printf \"%-10d%18.2f\\n\", n, $1 }"
}
# osu TITLE FORMULA [HEADING...]
osu() {
    printf '# %s\n' "OSU $1" "${@:3}" 'Size Figure'
    rows "$2"
}
calibrate=(rmasim calibrate --profile ideal -o fit)
notes() {
    fails 0 "$1" "${calibrate[@]}" "${@:2}"
}
has_link() {
    near "$(sed -En "s/.* $1=\"([0-9.]+).*/\1/p" fit/platform.xml)" "$2" 3
}

# L = 3 us and 2000 MB/s. Past the eager limit, the clear-to-send takes a round trip.
message='(n > 65536 ? 9 : 3) + n / 2000'
osu 'MPI Latency Test v5.8' "$message" >latency
run "${calibrate[@]}" latency
check "a clean table gets no note" test "$status" -eq 0 -a ! -s err
mv out clean
is_read_alike() {
    run "${calibrate[@]}" "$1"
    [ "$status" -eq 0 ] && [ ! -s err ] && cmp -s out clean
}

# stamped DESCRIPTION FORMAT: awk's, with a number that grows from line to line.
stamped() {
    awk -v format="$2" '{ printf format "%s\n", NR + 6, $0 }' latency >stamped.log
    check "lines may begin with $1" is_read_alike stamped.log
}
stamped "mpirun's time stamp" 'Mon Jan  5 10:00:%02d 2026[1,0]<stdout>:'
stamped "the time of ts" 'Jan 05 10:00:%02d '
stamped "an ISO time" '2026-01-05T10:00:%02d.123456789Z '
stamped "a padded time in brackets" '[%3d.250] '
stamped "seconds alone" '17676072%02d '
stamped "a host's name, a time and a rank" 'node-7 10:00:%02d  0: '
{ printf 'run 1 ' && cat latency; } >glued.log
check "text before a title is not taken for every line's label" is_read_alike glued.log

for build in CUDA ROCM OPENACC; do
    osu "MPI-$build Latency Test v5.8" "$message" 'Send Buffer on HOST (H) and Receive Buffer on HOST (H)' >gpu.log
    check "host buffers of a $build build are read" is_read_alike gpu.log
done
osu 'MPI Latency Test v5.8' 20 'Send Buffer on HOST (H) and Receive Buffer on DEVICE (D)' >device.log
osu 'MPI-CUDA Latency Test v7.5' 20 >>device.log
check "device buffers are passed over" notes "device.log:2: passed over.*GPU" latency device.log
check "a GPU build that does not name its buffers is passed over" grep -q "device.log:9: passed over.*HOST (H)" err
check "tables of a GPU do not change the fit" cmp out clean

# A locked get or put is three round trips through the lock's queue.
{
    osu 'One Sided MPI_Put latency Test v4.2' 6
    osu 'One Sided MPI_Get Passive latency Test v4.2' '18 + n / 2000'
    osu 'MPI One Sided MPI_Accumulate Latency Test v4.2' 6
    osu 'MPI One Sided MPI_Fetch_and_op with Flush Latency Test v4.2' 6
    osu 'One Sided MPI_Put Bandwidth Test v4.2' 100
    osu 'MPI_Get Bandwidth Test v5.3' 100 'Window creation: MPI_Win_allocate' 'Synchronization: MPI_Win_flush'
    printf '\n# OSU MPI Barrier Latency Test v7.1\n    3.00\n'
} >old.log
osu 'MPI_Put Latency Test v5.8' '18 + n / 2000' 'Window creation: MPI_Win_create' 'Synchronization: MPI_Win_lock/unlock' >put
run "${calibrate[@]}" latency put --check old.log
for name in 'put_latency -w create -s pscw' 'acc_latency -w create -s pscw -T mpi_int' 'fop_latency -w create -s flush' \
    'put_bw -w create -s pscw -W 32' 'get_bw -w allocate -s flush -W 32'; do
    check "an early release's table is read as osu_$name" grep -q "^osu_$name, not fitted" out
done
check "OSU 4's passive get is predicted: 6L" \
    grep -Eq '^osu_get_latency -w create -s lock \(exclusive\), not fitted: median error [0-4]\.' out
check "OSU 7.1's barrier needs no line of columns" grep -Eq '^ +0 +3\.00 ' out

osu 'MPI Latency Test v5.8' "19 * ($message)" >slow
check "runs of two networks are named by file and line" \
    notes 'osu_latency: its runs differ 19-fold at [0-9]+ bytes \(latency:[3-6] and slow:[3-6]\)' slow latency
check "the error of a table stands beside the disagreement of its runs" grep -q 'median error.*differ 19-fold' out
check "the fit is of the faster network, and not of their mean" has_link bw 2
check "the output ends with a pointer to the notes" grep -q 'read the 1 note' <(tail -1 err)
osu 'MPI Latency Test v5.8' "2 * ($message)" >half
check "runs that differ twofold get a note" notes 'differ 2.0-fold' half latency
osu 'MPI Latency Test v5.8' "1.2 * ($message)" >noisy
run "${calibrate[@]}" noisy latency
check "runs that differ by a fifth get none" test "$status" -eq 0 -a ! -s err

osu 'MPI Latency Test v5.8' '0.2 + n / 15000' >near
cat near latency >mixed
check "a table from inside a host is found" notes 'mixed:3: 0.20 us .* both ranks shared a host' mixed
check "that table is fitted inside a host" grep -q '^osu_latency @1x2, fitted' out
check "and leaves the links to the other" has_link bw 2
osu 'MPI Bandwidth Test v5.8' '(n < 500 ? 80 * n : 15000)' >rate
check "80 million messages a second suggest one host" notes 'rate:3: .* too quick for a network.*--one-host' rate
osu 'MPI Latency Test v5.8' '0.05 + n / 15000' >near
check "a link that is too quick to exist is named" notes 'latency between hosts, .* is not physical' near@2x1
check "the profile keeps that warning" grep -q '^# Warning: the fitted latency between hosts' fit/profile.ini
osu 'MPI Latency Test v5.8' '3 + n / 2e6' >wide
check "a link of 2 TB/s is named" notes 'bandwidth of a link, .* is not physical' wide
osu 'MPI Latency Test v5.8' '2 + n / 12000' >quick
run rmasim calibrate -o fit quick
check "2 us of latency is not put down to sockets and a link that takes no time" test "$status" -eq 0 -a ! -s err

# drops DESCRIPTION PATTERN LINE...: after a title and the columns, in lines 1 and 2.
drops() {
    printf '%s\n' '# OSU MPI Bandwidth Test v5.8' '# Size Bandwidth (MB/s)' "${@:3}" >part
    check "a note says that $1" notes "^rmasim: part:$2" latency --check part --check latency
}
drops "rows of 0.00 are left out" '3: this row and 1 more are left out.*0\.00' '1 0.00' '2 0.00' '4 0.01'
drops "a row of 0 bytes is left out" '3: this row is left out.*0 bytes' '0 0.00' '1 1.00'
drops "a row was cut short" '4: this row is left out.*cut short' '1 1.00' '2'
drops "other text took a row's place" '5: .*rows from 2 bytes' '1 1.00' '[node-7] warning 2 2.00' '4 4.00' '8 8.00'
check "the rows after such text are read" grep -Eq '^ +8 +8\.00' out
drops "numbers after a table are no row" '5: this row is left out.*do not continue' '1 1.00' 'elapsed' '12 4.5'
drops "a table has no rows" '1: passed over.*no rows' 'Segmentation fault'
sed 2d latency >part
check "a note says that a table lacks its columns" notes 'part:1: passed over.*names its columns' latency part
sed 1d latency >part
check "a note says that a table lacks its title" notes 'part:1: passed over.*title is missing' latency part
{ cat latency && printf '# Size Bandwidth (MB/s)\n1 1.00\n'; } >part
check "a table without a title does not join the one before" fails 125 'part:7: .*title missing' "${calibrate[@]}" part
printf '%s\n' '# Benchmarking PingPong' '# #processes = 2' '#bytes #repetitions t[usec] Mbytes/sec' '8 1000 3.00 2.67' \
    '16 time-out.; Time limit (secs_per_sample * msg_sizes_list_len) is over' >part
check "a note says that IMB gave a size up" notes 'part:5: this row is left out' part

# OSU 7.1 may print a title twice, and names the datatype below the columns.
{
    sed -n '1p;1,2p' latency
    for type in CHAR INT; do echo "# Datatype: MPI_$type." && rows "$message"; done
} >types.log
run "${calibrate[@]}" types.log
check "OSU 7.1's doubled title and its several datatypes get no note" test "$status" -eq 0 -a ! -s err
check "OSU 7.1's several datatypes give the link" has_link bw 2

# imb BANNER OPTIONS TITLE COLUMN FORMULA [HEADING]
imb() {
    printf '%s\n' "#    Intel(R) MPI Benchmarks $1" '# Calling sequence was: ' '' "# ./IMB $2" '# List of Benchmarks to run:' \
        "# Benchmarking $3 " '# #processes = 2 ' "# ${6:-}" "#bytes #repetitions $4"
    rows "$5" | sed -n '1,2s/ / 10 /p'
}
osu 'MPI Bandwidth Test v5.8' '64 * n / ((n > 65536 ? 12 : 6) + 64 * n / 2000)' >bandwidth
checks_table() {
    run "${calibrate[@]}" latency bandwidth --check part
    grep -Eq "^$1, not fitted: median error [01]\." out
}
for case in '2021.1::64' '2021.2::256' '2021.10::256' '2021.7:-window_size 8:8'; do
    IFS=: read -r release options window <<<"$case"
    imb "$release, MPI-1 part" "$options" Uniband Msg/sec "${window}e6 / (6 + $window * n / 2000)" >part
    check "Uniband of IMB $release $options has $window messages in flight" checks_table 'IMB-MPI1 Uniband[^,]*'
done
imb '2021.7, MPI-2 part' '' Accumulate 't_avg[usec]' 20 'MODE: AGGREGATE' >part
imb '2021.7, MPI-2 part' '' Unidir_Put 't[usec]' 20 'MODE: AGGREGATE' | sed 1,5d >bare
imb '2021.7, IMB-P2P part' '' PingPong 't[usec]' 20 >>part
imb '2021.7, MPI-1 part (GPU)' '' PingPong 't[usec]' 20 >>part
check "IMB-EXT's Accumulate is not taken for IMB-RMA's" notes 'part:6: passed over.*IMB-EXT' latency part bare
check "IMB-EXT's put is known without the preamble" grep -q 'bare:1: passed over.*IMB-EXT' err
check "IMB-P2P's PingPong is not taken for IMB-MPI1's" grep -q 'part:17: passed over.*IMB-P2P' err
check "IMB's tables of a GPU are passed over" grep -q 'part:28: passed over.*GPU' err
check "other programs of IMB do not change the fit" cmp out clean
imb '2021.7, MPI-1 part (GPU)' '-mem_alloc_type cpu -sync on -off_cache -1' PingPong 't[usec]' "$message" >part
check "host buffers of IMB's GPU build are read" checks_table 'IMB-MPI1 PingPong'
check "a note names an option of IMB that has no model" grep -q 'part:4: .*no model of -off_cache -1' err
check "an option of IMB at its default gets no note" grep -q 'read the 1 note' err
