/* Finds the gets whose data has stayed the same since their origin last got it, and so may still be in its cache.
 *
 * Only direct.c needs that, and only where a fence or a post makes it assume that the target has rewritten its part. It
 * is found on any path all the same, so that a trace has it for other platforms. */
#include "rma/unchanged.h"

enum { SAMPLED_WORDS = 16, MOST_KEPT = 4096 };

static uint64_t mix(uint64_t state, uint64_t word)
{
    state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return state ^ state >> 29;
}

/* Of words from the first to the last, evenly apart. */
static uint64_t digest(const char *data, int64_t bytes)
{
    int64_t each = MIN(bytes, (int64_t)sizeof(uint64_t));
    uint64_t state = bytes;
    for (int i = 0; i < SAMPLED_WORDS; i++) {
        uint64_t word = 0;
        memcpy(&word, data + (bytes - each) * i / (SAMPLED_WORDS - 1), each);
        state = mix(state, word);
    }
    return state | 1;
}

bool unchanged_check(const operation_t *operation)
{
    const peer_t *peer = operation->peer;
    part_t *origin = peer->origin;
    if (operation->kind != COMMAND_GET || !peer->target->mapped || operation->steps || operation->bytes == 0 ||
        peer->locked || origin->locked_all)
        return false;
    if (!origin->got)
        origin->got = g_hash_table_new(NULL, NULL);
    void *place = GSIZE_TO_POINTER(mix(mix(0, peer->target->membership.rank), operation->offset));
    void *now = GSIZE_TO_POINTER(digest(peer->target->mapped + operation->offset, operation->bytes));
    void *before = g_hash_table_lookup(origin->got, place);
    if (before != now && (before || g_hash_table_size(origin->got) < MOST_KEPT))
        g_hash_table_insert(origin->got, place, now);
    return before == now;
}
