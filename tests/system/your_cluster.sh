# shellcheck shell=bash
# Runs docs/your-cluster.md, and checks what it says of its results.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
ln -s "$SOURCE_DIR/examples" .

run "$SOURCE_DIR/tools/run-page" "$SOURCE_DIR/docs/your-cluster.md"
check "the commands that lead from a cluster's files to a prediction succeed" [ "$status" -eq 0 ]
check "the sample benchmarks are fitted, but for the one that is checked" \
    test "$(grep -c ', fitted: median' fit.txt) $(grep -c ', not fitted: median' fit.txt)" = '8 1'
cp pi.json result.json
check "the prediction has the 8 hosts of the sample host file" field '.ranks == 64 and .hosts == 8'
check "the prediction has an uncertainty, from three passes" field '.uncertainty_seconds > 0 and .measurement.passes == 3'
check "the prediction rests on a calibrated profile" field 'all(.assumptions[]; test("uncalibrated") | not)'
check "the ranks compete for the accumulates' lock" field '.waits.lock_contention > .time.transfer'
