#!/bin/bash
# A deadlock in one-sided synchronization says who waits for whom, under every profile's protocols.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

build window_deadlocks
for profile in "$SOURCE_DIR"/platforms/profiles/*.ini; do
    while IFS='|' read -r kind finding; do
        check "the deadlock $kind is explained under $(basename "$profile" .ini)" fails 124 "$finding" \
            rmasim run -np 3 --ppn 1 --profile "$profile" --compute none ./window_deadlocks "$kind"
    done <<'EOF'
crossed|rank 0, MPI_Win_.* at window_deadlocks.c:[0-9]+: waits for the lock that guards rank 1's part of window .*, held by rank 1$
readers|rank 0, MPI_Win_lock .* waits for the lock that guards rank 0's part of window .*, held by ranks 1, 2$
writer|rank 0, MPI_Win_.*lock_all .* waits for the lock that guards rank 1's part of window .*, held by rank 2$
no_post|rank 0, MPI_Win_(start|complete) .* waits for rank 2 to post$
no_start|rank 0, MPI_Win_wait .* waits for rank 2 to complete$
no_fence|ranks 0, 1, MPI_Win_fence .* waits for rank 2$
EOF
done
