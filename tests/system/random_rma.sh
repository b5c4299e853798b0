#!/bin/bash
# Random RMA programs give what a sequential model gives: under every profile and both network models, under random
# mixtures of protocols, and in random placements. PROGRAMS, MIXTURES and SEED ask for more, or for others.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build random_rma
programs=${PROGRAMS:-5}
seed=${SEED:-1}
RANDOM=$seed

# try DESCRIPTION HOSTS OPTION...
try() {
    local description=$1 hosts=$2 ranks=$((2 + RANDOM % 6)) rank
    shift 2
    for ((rank = 0; rank < ranks; rank++)); do
        echo "node-$((RANDOM % hosts))"
    done >hosts
    check "random programs agree with the model: $description, $ranks ranks on up to $hosts hosts, from seed $seed" \
        prints '^ok [1-9]' \
        rmasim run -np "$ranks" --platform "$STAR" --hostfile hosts "$@" ./random_rma "$seed" "$programs"
    seed=$((seed + programs))
}

for profile in "$SOURCE_DIR"/platforms/profiles/*.ini; do
    name=$(basename "$profile" .ini)
    try "$name" 1 --profile "$profile" --compute none
    try "$name, flows" 3 --profile "$profile" --compute none --set net.model=flow
    try "$name, packets" 64 --profile "$profile" --compute none
    try "$name, measured computation" 2 --profile "$profile"
done

try "a progress thread" 3 --compute none --set progress.mode=thread

choices=('progress.mode nic mpi thread' 'shm.direct none allocated all' 'rma.transfer nic contiguous software'
    'rma.completion ack flush' 'rma.fragment 0 256B 8KiB' 'message.eager-limit 128B 16KiB'
    'accumulate.nic-types all words none' 'accumulate.nic-limit 0 8B' 'accumulate.fallback software origin'
    'lock.protocol queue lazy piggyback atomic' 'lock.all fan-out sequential on-demand' 'flush.scope target window'
    'fence.protocol barrier reduce-scatter' 'fence.nosucceed barrier skip' 'pscw.protocol message atomic slots'
    'net.model packet flow')
for ((mixture = 0; mixture < ${MIXTURES:-8}; mixture++)); do
    settings=()
    for choice in "${choices[@]}"; do
        read -ra words <<<"$choice"
        settings+=(--set "${words[0]}=${words[1 + RANDOM % (${#words[@]} - 1)]}")
    done
    try "${settings[*]}" $((2 + RANDOM % 6)) --compute none "${settings[@]}"
done
