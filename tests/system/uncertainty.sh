#!/bin/bash
# The uncertainty of a single pass, and what the summary says that a result rests on.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/system/trace_lib.sh"

build bursts
eight=(rmasim run --json result.json -np 8 --ppn 1 --profile ideal)
# One rank in each step takes 0.4 ms more, which noise might have done.
run "${eight[@]}" ./bursts spiky 30 1000
check 'the time without the spikes, 30 ms, lies within the uncertainty, but for the first step' \
    field '.simulated_seconds - .uncertainty_seconds < 30e-3 + 1e-3 and .simulated_seconds > 41e-3'
check 'the uncertainty is little more than the noise' field '.simulated_seconds - .uncertainty_seconds > 28e-3'
check 'the summary shows it' grep -Eq '^  The uncertainty is [0-9]+ ms, or [0-9]+ %' err
check 'the predicted time has no more digits than that supports' grep -Eq 'predicted time [0-9]{2} ms,' err
check 'a wait that noise can explain is not blamed on the program' lacks err 'Balance'
check 'the summary names the cure' grep -q 'Run with --passes 5' err
check 'a large uncertainty is a caveat' field '.caveats | any(test("noise"))'

run "${eight[@]}" ./bursts heavy 30 4000
check 'a rank that always does more is no noise' field '.uncertainty_seconds < 0.1 * .simulated_seconds'
check 'and gets the advice to balance the work' grep -q 'Balance the work' err
run "${eight[@]}" ./bursts moving 10 8000
check 'nor is imbalance that noise cannot reach' grep -q 'Balance the work' err

# blames WORDS DELAY_MICROSECONDS OPTION...: for the wait of 7 ranks after that delay, which follows a step of 10 ms and
# its barrier. Between 1 % and all of the step is in doubt.
blames() {
    local line
    line=$(grep -n MPI_Barrier "$SOURCE_DIR/tests/programs/bursts.c" | sed -n '2s/:.*//p')
    DELAY=$2 run "${eight[@]}" "${@:3}" ./bursts delayed 1 10000
    field ".costs | any(.source == \"bursts.c:$line\" and (.sentence | test(\"waiting for $1\")))"
}
check 'what passes leave of the noise explains a later wait too: 2 x 8 x 0.1 ms is more than 7 x 0.2' \
    blames 'ranks that this machine' 200 --passes 2
check 'but not a longer wait: 2 x 8 x 10 ms is less than 7 x 50' blames 'rank 1' 50000 --passes 2 --keep-computation kept
check 'kept times say that they come from passes' blames 'ranks that this machine' 200 --computation kept
# Without doubts of their own, all ranks have 1 % in doubt, so none takes more over from rank 1.
sed -E '4,$s/[0-9]+ 2$/0/' kept >sure
check 'the noise of one pass does not explain a later wait' blames 'rank 1' 200 --computation sure
sed -E '4,$s/[0-9]+ 2$/5000000000/' kept >unsure
run "${eight[@]}" --computation unsure ./bursts delayed 1 10000
check 'passes are advised for the run that keeps the times, where 5 of 10 ms are in doubt' \
    field '.caveats | any(test("--passes 5 .* the run that keeps"))'

run "${eight[@]}" --compute none --record even.trace ./bursts even 3 100
check 'without measurement nothing is uncertain' field '.uncertainty_seconds == 0 and .measurement == null'
check 'and the summary does not speak of it' lacks err uncertainty
run rmasim replay --json result.json even.trace
check 'a replay does not know the noise in its trace' field '.uncertainty_seconds == null'
run "${eight[@]}" --compute raw ./bursts even 10 1000
check '--compute raw measures too' field '.simulated_seconds > 10e-3 and .simulated_seconds < 14e-3'

if [ "$(env -u OMP_NUM_THREADS nproc)" -gt 1 ]; then
    run "${eight[@]}" ./bursts crowded 20 4000
    check 'ranks that slow each other get fewer cores: all but a few of 20 steps take 4 ms, and not 6' \
        field '.simulated_seconds > 80e-3 and .simulated_seconds < 100e-3'
    run "${eight[@]}" --compute raw ./bursts crowded 5 4000
    check 'under --compute raw they keep all cores' field '.simulated_seconds > 29e-3'
    build confined -pthread
    regains_cores() {
        run rmasim run -np 2 --ppn 1 ./confined "$1"
        [ "$status" -eq 0 ] && [ "$(cat out)" -eq "$(env -u OMP_NUM_THREADS nproc)" ]
    }
    check 'a rank that starts a thread gets all cores back within its burst' regains_cores thread
    check 'so does one whose burst outgrows the trial' regains_cores phase
    if [ -e "/proc/$$/task/$$/children" ]; then
        check "a child does not keep its rank's one core" regains_cores child
    else
        skip "a child does not keep its rank's one core" 'this kernel does not list children'
    fi
else
    skip 'ranks that slow each other get fewer cores' 'this machine has one core'
fi

rests_on() {
    run rmasim run -np 2 --compute none "${@:2}" ./bursts even 1 1
    [ "$status" -eq 0 ] && [ "$(grep -c '^  Basis ' err)" -eq $((${#1} > 0)) ] && grep -q "$1" err
}
check 'the summary says that the default profile is uncalibrated' rests_on uncalibrated
for profile in ideal openmpi tcp intelmpi cray-mpich; do
    check "the summary says that $profile is uncalibrated" rests_on uncalibrated --profile "$profile"
done
printf 'inherit = mpich\nlock.protocol = lazy\n' >protocol.ini
check 'another protocol does not calibrate a profile' rests_on uncalibrated --profile protocol.ini
printf 'inherit = mpich\nmessage.send = 312 ns\n' >fitted.ini
check "a user's own costs do" rests_on '' --profile fitted.ini
check 'a fitted profile that ships is calibrated' rests_on '' --profile noctua2
check 'the summary says that a progress thread has a free core' \
    rests_on 'progress thread is given a free core' --profile noctua2 --set progress.mode=thread

run "${eight[@]}" ./bursts parent 1 30000
check "the CPU time of a rank's children is named as not counted" grep -Eq 'started used 3[0-9.]+ ms of CPU time' err

build store_chain -I"$BUILD_DIR/include"
run rmasim run -np 1 --compute none ./store_chain allocate stated sync fetch
check 'stated computation is called that' grep -q 'outside MPI, in stated computation' err
check 'and not sleeping' lacks err sleep
