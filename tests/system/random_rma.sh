#!/bin/bash
# Random RMA programs give what a sequential model gives, under every profile and in random placements.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build random_rma
programs=${PROGRAMS:-8}
seed=${SEED:-1}
RANDOM=$seed
for profile in "$SOURCE_DIR"/platforms/profiles/*.ini; do
    for hosts in 1 2 3 64; do
        ranks=$((2 + RANDOM % 6))
        for ((rank = 0; rank < ranks; rank++)); do
            echo "node-$((RANDOM % hosts))"
        done >hosts
        check "$(basename "$profile" .ini), $ranks ranks on up to $hosts hosts, from seed $seed" prints '^ok [1-9]' \
            rmasim run -np "$ranks" --platform "$STAR" --hostfile hosts --profile "$profile" --compute none \
            ./random_rma "$seed" "$programs"
        seed=$((seed + programs))
    done
done
