#include "base/chains.h"

enum { LEAST_ROOM = 1 << 14, MOST_SLICES = 1024, MERGE_SLOTS = 1 << 16 };
/* With more nodes than this, slices get longer. */
enum { BUDGET = 1 << 16, BUDGET_PER_RANK = 32 };
/* A node's uses are its children. One that is held or has several ends a branch, and stays as it is. */
enum { ENDS_BRANCH = 2 };
/* Tells a new index from a count of uses. */
static const uint32_t RENUMBERED = UINT32_C(1) << 31;

typedef struct {
    chain_holder_t visit;
    void *context;
} holder_t;

struct chains_upkeep {
    GArray *holders;
    GHashTable *kept;
    GArray *branch; /* of chain_node_t, the latest first */
    uint32_t budget;
    int slices; /* of the time so far; only nodes within one slice are merged */

    /* While compacting. By node: its uses, and once `renumbers` its new index. */
    uint32_t *uses;
    bool renumbers;
    size_t visited;
    uint32_t merged[MERGE_SLOTS]; /* by a label's hash: the latest new node that may have it */
};

guint label_hash(const void *argument)
{
    const label_t *label = argument;
    uint64_t mixed = ((uint64_t)label->endpoint << 32 | label->link) * UINT64_C(0x9e3779b97f4a7c15) +
                     ((uint64_t)label->site << 32 | (uint32_t)label->call << 8 | label->activity);
    return (guint)(mixed * UINT64_C(0xbf58476d1ce4e5b9) >> 32);
}

gboolean label_equal(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(label_t)) == 0;
}

chains_t *chains_new(int ranks)
{
    struct chains_upkeep *upkeep = g_new0(struct chains_upkeep, 1);
    upkeep->holders = g_array_new(FALSE, FALSE, sizeof(holder_t));
    upkeep->kept = g_hash_table_new(NULL, NULL);
    upkeep->branch = g_array_new(FALSE, FALSE, sizeof(chain_node_t));
    upkeep->budget = BUDGET + (uint32_t)ranks * BUDGET_PER_RANK;
    upkeep->slices = MOST_SLICES;
    chains_t *chains = g_new(chains_t, 1);
    *chains = (chains_t){g_new0(chain_node_t, 1), .count = 1, .capacity = 1, .limit = LEAST_ROOM, .upkeep = upkeep};
    return chains;
}

void chains_free(chains_t *chains)
{
    g_array_unref(chains->upkeep->holders);
    g_hash_table_unref(chains->upkeep->kept);
    g_array_unref(chains->upkeep->branch);
    g_free(chains->upkeep);
    g_free(chains->nodes);
    g_free(chains);
}

void chains_bound(chains_t *chains, uint32_t count)
{
    chains->is_bounded = true;
    chains->limit = count;
    chains->capacity = count + LEAST_ROOM;
    chains->nodes = g_renew(chain_node_t, chains->nodes, chains->capacity);
}

void chains_grow(chains_t *chains)
{
    chains->capacity += chains->capacity / 2 + LEAST_ROOM;
    chains->nodes = g_renew(chain_node_t, chains->nodes, chains->capacity);
}

void chains_keep(chains_t *chains, const void *key, chain_t chain)
{
    g_hash_table_insert(chains->upkeep->kept, (void *)key, GUINT_TO_POINTER(chain));
}

chain_t chains_kept(const chains_t *chains, const void *key, chain_t otherwise)
{
    void *chain;
    return g_hash_table_lookup_extended(chains->upkeep->kept, key, NULL, &chain) ? GPOINTER_TO_UINT(chain) : otherwise;
}

void chains_forget(chains_t *chains, const void *key)
{
    g_hash_table_remove(chains->upkeep->kept, key);
}

void chains_add_holder(chains_t *chains, chain_holder_t holder, void *context)
{
    g_array_append_val(chains->upkeep->holders, ((holder_t){holder, context}));
}

void chains_visit(chains_t *chains, chain_t *place)
{
    struct chains_upkeep *upkeep = chains->upkeep;
    if (upkeep->renumbers)
        *place = upkeep->uses[*place] & ~RENUMBERED;
    else
        upkeep->uses[*place] = ENDS_BRANCH;
    upkeep->visited++;
}

static void visit_all(chains_t *chains, bool renumbers)
{
    struct chains_upkeep *upkeep = chains->upkeep;
    upkeep->renumbers = renumbers;
    upkeep->visited = 0;
    for (guint i = 0; i < upkeep->holders->len; i++) {
        const holder_t *holder = &g_array_index(upkeep->holders, holder_t, i);
        holder->visit(chains, holder->context);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, upkeep->kept);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        chain_t chain = GPOINTER_TO_UINT(value);
        chains_visit(chains, &chain);
        g_hash_table_iter_replace(&iterator, GUINT_TO_POINTER(chain));
    }
}

/* Returns how many nodes are in use. */
static uint32_t count_uses(chains_t *chains)
{
    uint32_t *uses = chains->upkeep->uses, used = 1;
    for (uint32_t index = chains->count - 1; index > EMPTY_CHAIN; index--) {
        if (!uses[index])
            continue;
        chain_node_t *node = &chains->nodes[index];
        if (node->end < chains->since)
            node->parent = EMPTY_CHAIN;
        uses[node->parent]++;
        used++;
    }
    return used;
}

/* A resource's previous user may have booked it past the time at which the next one gets its turn. So a node ends no
 * later than the one after it. */
static void push(GArray *branch, chain_node_t node, simtime_t *latest)
{
    node.end = *latest = MIN(node.end, *latest);
    g_array_append_val(branch, node);
}

static void inherit_site(label_t *label, const label_t *before)
{
    if (!label->has_site) {
        label->site = before->site;
        label->call = before->call;
        label->has_site = true;
    }
}

/* Turns the lengths of the nodes from `first` on into their ends. */
static void end_slice(chains_t *fresh, uint32_t first, simtime_t start)
{
    for (uint32_t index = first; index < fresh->count; index++)
        start = fresh->nodes[index].end += start;
}

/* Copies the upkeep's branch, which follows `chain` in the new nodes. Returns its new index. */
static chain_t merge_branch(chains_t *fresh, chain_t chain, int slice_bits)
{
    struct chains_upkeep *upkeep = fresh->upkeep;
    chain_node_t *branch = (chain_node_t *)upkeep->branch->data, *node = branch + upkeep->branch->len - 1;
    label_t before = fresh->nodes[chain].label;
    simtime_t time = MIN(fresh->nodes[chain].end, node->end), slice_start = time, slice = -1;
    uint32_t first = fresh->count;
    for (; inherit_site(&node->label, &before), node > branch; node--) {
        before = node->label;
        if (node->end == time)
            continue;
        simtime_t own_slice = node->end < fresh->since ? -2 : (node->end - fresh->since) >> slice_bits;
        if (own_slice != slice) {
            end_slice(fresh, first, slice_start);
            first = fresh->count;
            slice_start = time;
            slice = own_slice;
        }
        uint32_t *like = &upkeep->merged[label_hash(&node->label) % MERGE_SLOTS];
        if (*like < first || *like >= fresh->count || !label_equal(&fresh->nodes[*like].label, &node->label))
            chain = *like = chains_extend(fresh, chain, 0, node->label);
        fresh->nodes[*like].end += node->end - time;
        time = node->end;
    }
    end_slice(fresh, first, slice_start);
    return chains_extend(fresh, chain, node->end, node->label);
}

void chains_compact(chains_t *chains, simtime_t now)
{
    struct chains_upkeep *upkeep = chains->upkeep;
    uint32_t *uses = upkeep->uses = g_new0(uint32_t, chains->count);
    visit_all(chains, false);
    uint32_t used = count_uses(chains);
    int slice_bits = (int)g_bit_storage(MAX(now - chains->since, 0) / upkeep->slices);

    chains_t fresh = {g_new(chain_node_t, used), .count = 1, .capacity = used, .since = chains->since,
                      .upkeep = upkeep};
    fresh.nodes[EMPTY_CHAIN] = chains->nodes[EMPTY_CHAIN];
    uses[EMPTY_CHAIN] = RENUMBERED;
    for (uint32_t last = 1; last < chains->count; last++) {
        if (uses[last] < ENDS_BRANCH)
            continue;
        g_array_set_size(upkeep->branch, 0);
        simtime_t latest = SIMTIME_NEVER;
        chain_t at = last;
        for (; at == last || uses[at] == 1; at = chains->nodes[at].parent)
            push(upkeep->branch, chains->nodes[at], &latest);
        uses[last] = RENUMBERED | merge_branch(&fresh, uses[at] & ~RENUMBERED, slice_bits);
    }
    visit_all(chains, true);

    memcpy(chains->nodes, fresh.nodes, fresh.count * sizeof *fresh.nodes);
    chains->count = fresh.count;
    chains->limit = (uint32_t)MIN(4 * (size_t)fresh.count + upkeep->visited + LEAST_ROOM, RENUMBERED / 2);
    if (fresh.count > upkeep->budget)
        upkeep->slices = MAX(upkeep->slices / 2, 1);
    g_free(fresh.nodes);
    g_free(uses);
}

void chains_read(chains_t *chains, chain_t chain, simtime_t from, simtime_t to, chain_reader_t visit, void *context)
{
    GArray *branch = g_array_set_size(chains->upkeep->branch, 0);
    simtime_t latest = to;
    for (; chain != EMPTY_CHAIN && (latest > from || !chains->nodes[chain].label.has_site);
         chain = chains->nodes[chain].parent)
        push(branch, chains->nodes[chain], &latest);
    label_t label = chains->nodes[chain].label;
    for (guint i = branch->len; i-- > 0;) {
        chain_node_t *node = &g_array_index(branch, chain_node_t, i);
        inherit_site(&node->label, &label);
        label = node->label;
        if (node->end > from) {
            visit(context, &label, from, node->end);
            from = node->end;
        }
    }
    if (to > from)
        visit(context, &label, from, to);
}
