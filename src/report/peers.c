#include "report/peers.h"

struct peers {
    pairs_t table;
    transfers_t *all; /* the system gives its pages only as they are used */
    guint count, most;
    bool has_forgotten;
    peer_list_t (*lists)[PEERS_WAYS]; /* by rank */
    transfers_t **sorted[PEERS_WAYS];
};

peers_t *peers_new(int ranks, guint most_pairs)
{
    peers_t *peers = g_new(peers_t, 1);
    *peers = (peers_t){
        .all = g_new(transfers_t, most_pairs), .most = most_pairs, .lists = g_malloc0_n(ranks, sizeof *peers->lists)};
    return peers;
}

void peers_free(peers_t *peers)
{
    pairs_clear(&peers->table);
    g_free(peers->all);
    g_free(peers->lists);
    for (int way = 0; way < PEERS_WAYS; way++)
        g_free(peers->sorted[way]);
    g_free(peers);
}

/* At most half of the pairs have more than twice the mean. */
static void forget_light_pairs(peers_t *peers)
{
    uint64_t sum = 0;
    for (guint i = 0; i < peers->count; i++)
        sum += peers->all[i].count;
    pairs_clear(&peers->table);
    guint kept = 0;
    for (guint i = 0; i < peers->count; i++) {
        if (peers->all[i].count <= 2 * sum / peers->count)
            continue;
        peers->all[kept] = peers->all[i];
        pairs_add(&peers->table, &peers->all[kept++].pair);
    }
    peers->count = kept;
    peers->has_forgotten = true;
}

void peers_note(peers_t *peers, int origin, int target, int64_t bytes)
{
    transfers_t *transfers = pairs_find(&peers->table, origin, target);
    if (!transfers) {
        if (peers->count == peers->most)
            forget_light_pairs(peers);
        transfers = &peers->all[peers->count++];
        *transfers = (transfers_t){.pair = {.source = origin, .destination = target}};
        pairs_add(&peers->table, &transfers->pair);
    }
    transfers->count++;
    transfers->bytes += (double)bytes;
    peer_list_t *const lists[] = {&peers->lists[origin][PEERS_TARGETS], &peers->lists[target][PEERS_ORIGINS]};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        lists[i]->count++;
        lists[i]->bytes += (double)bytes;
    }
}

static int compare_transfers(const void *left, const void *right)
{
    const transfers_t *a = left, *b = right;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? 1 : -1;
    if (a->count != b->count)
        return a->count < b->count ? 1 : -1;
    return a->pair.source != b->pair.source ? a->pair.source - b->pair.source
                                            : a->pair.destination - b->pair.destination;
}

static void fill_lists(peers_t *peers, peers_way_t way)
{
    transfers_t **room = peers->sorted[way] = g_new(transfers_t *, peers->count);
    for (guint i = 0; i < peers->count; i++)
        peers->lists[peers_end(&peers->all[i], !way)][way].peer_count++;
    for (guint i = 0; i < peers->count; i++) {
        peer_list_t *list = &peers->lists[peers_end(&peers->all[i], !way)][way];
        if (!list->peers) {
            list->peers = room;
            room += list->peer_count;
            list->peer_count = 0;
        }
        list->peers[list->peer_count++] = &peers->all[i];
    }
}

bool peers_finish(peers_t *peers)
{
    qsort(peers->all, peers->count, sizeof *peers->all, compare_transfers);
    fill_lists(peers, PEERS_TARGETS);
    fill_lists(peers, PEERS_ORIGINS);
    return !peers->has_forgotten;
}

const peer_list_t *peers_of(const peers_t *peers, int rank, peers_way_t way)
{
    return &peers->lists[rank][way];
}
