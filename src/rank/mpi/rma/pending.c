#include "rank/mpi/rma/pending.h"

#include "command/command.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

void pending_add(pending_t *pending, int target, unsigned owed)
{
    for (int kind = 0; kind < OWES_KINDS; kind++) {
        if (owed >> kind & 1)
            rank_set_add(&pending->owing[kind], target);
    }
}

bool pending_is_empty(const pending_t *pending)
{
    return !pending->owing[__builtin_ctz(OWES_BUFFERS)].count && !pending->owing[__builtin_ctz(OWES_WRITE)].count;
}

void pending_stage(pending_t *pending, staged_result_t result)
{
    if (pending->staged_count == pending->staged_capacity) {
        pending->staged_capacity = 2 * pending->staged_capacity + 4;
        pending->staged = heap_resize(pending->staged, pending->staged_capacity, sizeof result);
    }
    pending->staged[pending->staged_count++] = result;
}

unsigned pending_settle(pending_t *pending, int target, bool only_locally)
{
    unsigned settled = only_locally ? OWES_BUFFERS | OWES_RESULT : ~0U, owed = 0;
    for (int kind = 0; kind < OWES_KINDS; kind++) {
        rank_set_t *set = &pending->owing[kind];
        if (settled >> kind & 1 && (target == ANY_PEER ? rank_set_clear(set) : rank_set_remove(set, target)))
            owed |= 1U << kind;
    }
    return owed;
}

void pending_deliver(pending_t *pending, int target)
{
    size_t kept = 0;
    for (size_t i = 0; i < pending->staged_count; i++) {
        staged_result_t *result = &pending->staged[i];
        if (target == ANY_PEER || result->target == target)
            packed_deliver(&result->packed, result->bytes);
        else
            pending->staged[kept++] = *result;
    }
    pending->staged_count = kept;
}

void pending_destroy(pending_t *pending)
{
    for (int kind = 0; kind < OWES_KINDS; kind++)
        rank_set_destroy(&pending->owing[kind]);
    free(pending->staged);
}
