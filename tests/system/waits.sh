#!/usr/bin/env bash
# Every cause of waiting gets its time, source line and rank. Times are in us, summed over the ranks.
# On the star one way takes L = 1, and 1 MiB takes M = 83.886. Arguments to jq are no shell variables:
# shellcheck disable=SC2016
source "$(dirname "$0")/lib.sh"
build probes
build waits -fno-optimize-sibling-calls

# simulate RANKS "PROGRAM NAME" [OPTION...]: leaves result.json.
simulate() {
    local ranks=$1 command
    read -ra command <<<"$2"
    shift 2
    rm -f result.json
    run rmasim run -np "$ranks" --platform "$STAR" --profile ideal --compute none --json result.json "$@" "./${command[0]}" "${command[1]}"
}

# line PROGRAM TEXT: the source line that has the text.
line() {
    echo "$1.c:$(grep -nF -- "$2" "$SOURCE_DIR/tests/programs/$1.c" | head -n 1 | cut -d: -f1)"
}

# blames CAUSE SOURCE TIME RANK: the line has that wait, and waited longest for that rank.
blames() {
    local time rank
    read -r time rank < <(jq -r --arg cause "$1" --arg source "$2" '.sites[] | select(.source == $source) |
        "\(.waits[$cause] * 1e6) \(.waited_for[$cause][0].rank)"' result.json)
    near "$time" "$3" 1 && { [ "$rank" = "$4" ] || ! echo "# blamed rank $rank"; }
}

# total PATH TIME: a figure of the whole job.
total() {
    near "$(jq "$1 * 1e6" result.json)" "$2" 1
}

# experiment NAME RANKS CAUSE TIME RANK TRANSFER [OPTION...]: this is the only wait, at the line marked NAME.
experiment() {
    simulate "$2" "waits $1" "${@:7}"
    blames "$3" "$(line waits "/* $1 */")" "$4" "$5" && total .time.waiting "$4" && total .time.transfer "$6"
}

adds_up() {
    jq -e '.simulated_seconds as $time | .per_rank as $ranks | [range(.ranks) as $rank |
        ([$ranks.computation, $ranks.software, $ranks.transfer, $ranks.waits[]] | map(.[$rank]) | add) / $time - 1 |
        fabs < 1e-9] | all' result.json >/dev/null
}

# The k-th writer waits for k turns of grant L, put 2L, 100 and release L: 104 (0 + 1 + ... + 7).
for model in packet flow; do
    simulate 9 "probes writers" --set net.model=$model
    check "writers: the queue for the lock is lock contention, $model" \
        blames lock_contention "$(line probes 'MPI_Win_lock(type')" 2912 0
done
check "writers: request and grant are transfer, 8 x 2L" total '(.sites[] | select(.call == "MPI_Win_lock").time.transfer)' 16
check "writers: the longest queue is 7" total '.locks[0].longest_queue / 1e6' 7
check "writers: the queue's integral equals the lock contention" total '.locks[0].queued_seconds' 2912
check "writers: the parts add up to each rank's time" adds_up
simulate 9 "probes writers" --set lock.protocol=lazy
check "writers: a lazy lock is waited for in the flush" blames lock_contention "$(line probes '            MPI_Win_flush')" 2912 0
check "writers: a lazy lock's grant and put are transfer in the flush, 8 x 4L" \
    total '(.sites[] | select(.call == "MPI_Win_flush").time.transfer)' 32
simulate 9 "probes readers"
check "readers: a shared lock has no contention" total .waits.lock_contention 0

# The accumulate arrives at 100 + L, and the target comes back at 1000.
simulate 2 "probes busy-target" --profile mpich
check "busy-target: a flush waits for progress at a target outside MPI" \
    blames progress "$(line probes 'MPI_Win_flush(0')" 899 0
check "busy-target: the parts add up to each rank's time" adds_up
simulate 2 "probes busy-target" --profile mpich --set progress.mode=thread --set progress.interval=10us
check "busy-target: a progress thread leaves no wait" total '(.sites[] | select(.call == "MPI_Win_flush").time.waiting)' 0

simulate 2 "probes late-post"
check "late-post: MPI_Win_start waits for the late post" blames late_post "$(line probes MPI_Win_start)" 500 0
check "late-post: the post's way is transfer" total '(.sites[] | select(.call == "MPI_Win_start").time.transfer)' 1

# Rank 1 is 500 late. Of 8 ranks 7 wait for it, and most hear of it only through others.
simulate 8 "waits fence"
check "the wait at a fence is blamed on the late rank" blames fence "$(line waits '/* fence */')" 3500 1
simulate 8 "waits fence" --set fence.protocol=reduce-scatter
check "the wait at a fence of two collectives is blamed on the late rank" \
    blames fence "$(line waits '/* fence */')" 3500 1
simulate 8 "waits barrier"
check "the wait at a collective is blamed on the late rank" blames collective "$(line waits '/* barrier */')" 3500 1
simulate 2 "waits window-life"
check "the wait to create a window is blamed on the late rank" blames window_create "$(line waits '/* create */')" 500 1
# Rank 0 hears of rank 1 after L, and so comes to the free L later than rank 1 begins its sleep.
check "the wait to free a window is blamed on the late rank" blames window_free "$(line waits '/* free */')" 499 1
check "the wait at finalize is blamed on the late rank, and nothing follows it" experiment finalize 2 finalize 500 1 0
simulate 2 "waits fence-with-data"
check "data that a fence must move is no wait" total .time.waiting 0
simulate 8 "waits large-allreduce"
check "the rounds of a large reduction are no wait" total .waits.collective 0

# Start takes L, so complete is called at 501. Then put and answer, M + 2L, at both ranks; and the signal, L.
check "MPI_Win_wait blames a late complete on its origin" experiment late-complete 2 late_complete 501 1 173.8
# Envelope L and leave L. The sender is done after M, and the receiver L later: 2M + 5L.
check "a receive blames its wait on the late sender" experiment late-sender 2 late_sender 500 1 172.8
# The envelope is there already: 2M + 3L.
check "a send blames its wait on the late receiver" experiment late-receiver 2 late_receiver 500 1 170.8
# The envelope lies in the inbox from L until 500: 2M + 4L is left.
check "a receiver outside MPI is late" experiment absent-receiver 2 late_receiver 499 1 171.8 --set progress.mode=mpi
# The leave lies in the inbox from 2L until 500: 2M + 3L.
check "a sender outside MPI makes no progress" experiment absent-sender 2 progress 498 1 170.8 \
    --set progress.mode=mpi --set message.rendezvous=software
# Rank 1 holds back its second round, which is for rank 3.
simulate 4 "waits absent-from-barrier" --set progress.mode=mpi
check "a rank that leaves a non-blocking barrier is late" blames collective "$(line waits '/* absent-from-barrier */')" 500 1
simulate 2 "waits polling"
check "a loop of tests counts as polling until the message arrives at 501" \
    blames polling "$(line waits '/* polling */')" 501 null

# Each of 8 puts takes 8M in place of M, and then M + 2L is its own.
check "puts that share a link wait by queueing" experiment incast 9 queueing 4698 0 687.1
# The flush overtakes data that needs a handshake, and is answered once that is there. The handshake is 2L more.
check "puts that share a link wait by queueing behind a flush request too" \
    experiment incast 9 queueing 4698 0 703.1 --set rma.transfer=software --set rma.completion=flush
# 8 requests come at once, and take 10 each: 10 (0 + 1 + ... + 7).
simulate 9 "waits crowd" --set progress.mode=mpi --set accumulate.nic-types=none --set rma.serve=10us
check "requests that come at once wait for a busy target" blames target_busy "$(line waits '/* crowd */')" 280 0
check "a target inside MPI causes no wait for progress" total .waits.progress 0
# Rank 1's last request arrives at 2, finds the target away until 10, and 9 others ahead. Rank 2's arrives at 21, and
# the target serves until 110, and is away until 160.
simulate 3 "waits backlog" --set progress.mode=mpi --set accumulate.nic-types=none --set rma.serve=10us
check "a backlog is the busy target's: 90 + 89" blames target_busy "$(line waits '/* backlog */')" 179 0
check "only a busy target's absence is wait for progress: 8 + 50" blames progress "$(line waits '/* backlog */')" 58 0

# The request arrives at 101, and the lock is free at 501. The put that follows is no part of the wait.
for protocol in queue lazy piggyback atomic; do
    simulate 2 "waits held-lock" --set lock.protocol=$protocol
    check "the wait for a held lock is lock contention, $protocol" total .waits.lock_contention 400
done
# In turn, rank 0's own lock comes first, and two free ones after the held one.
simulate 4 "waits held-lock-all" --set lock.all=sequential
check "a sequential lock_all blames its wait on the rank whose lock is held" \
    blames lock_contention "$(line waits '/* held-lock-all */')" 399 1
