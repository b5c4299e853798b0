#include "rank/mpi/rma/staged.h"

#include "command/command.h"
#include "rank/runtime/heap.h"

void staged_add(staged_t *staged, staged_result_t result)
{
    if (staged->count == staged->capacity) {
        staged->capacity = 2 * staged->capacity + 4;
        staged->results = heap_resize(staged->results, staged->capacity, sizeof result);
    }
    result.number = staged->added++;
    staged->results[staged->count++] = result;
}

void staged_deliver(staged_t *staged, int target, uint64_t added)
{
    size_t kept = 0;
    for (size_t i = 0; i < staged->count; i++) {
        staged_result_t *result = &staged->results[i];
        if ((target == ANY_PEER || result->target == target) && result->number < added)
            packed_deliver(&result->packed, result->bytes);
        else
            staged->results[kept++] = *result;
    }
    staged->count = kept;
}
