/* A send has four patterns, which are the receives that it fits: its address with neither, one or both of the
 * wildcards. The index is sorted by pattern and then by number. It has each send under all four, and each receive under
 * its own address. */
#include "engine/match_queue.h"

#include "command/command.h"

enum { PATTERNS = 4, LONGEST_SEARCH = 64 };

typedef struct {
    address_t pattern;
    int64_t number;
} index_key_t;

static bool fits(const address_t *wanted, const address_t *sent)
{
    return wanted->context == sent->context && (wanted->source == sent->source || wanted->source == ANY_PEER) &&
           (wanted->tag == sent->tag || wanted->tag == ANY_TAG);
}

static index_key_t key_of(const address_t *address, int pattern, int64_t number)
{
    return (index_key_t){
        {address->context, pattern & 1 ? ANY_PEER : address->source, pattern & 2 ? ANY_TAG : address->tag}, number};
}

static int compare_keys(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const index_key_t *one = left, *other = right;
    int order = memcmp(&one->pattern, &other->pattern, sizeof one->pattern);
    return order ? order : (one->number > other->number) - (one->number < other->number);
}

static void add_to_index(GTree *index, match_side_t side, match_entry_t *entry)
{
    for (int pattern = 0; pattern < (side == MATCH_SENDS ? PATTERNS : 1); pattern++) {
        index_key_t key = key_of(&entry->address, pattern, entry->number);
        g_tree_insert(index, g_memdup2(&key, sizeof key), entry);
    }
}

static match_entry_t *look_up(GTree *index, match_side_t side, const address_t *address)
{
    match_entry_t *first = NULL;
    for (int pattern = 0; pattern < (side == MATCH_RECEIVES ? PATTERNS : 1); pattern++) {
        index_key_t key = key_of(address, pattern, 0);
        GTreeNode *node = g_tree_lower_bound(index, &key);
        if (!node || memcmp(g_tree_node_key(node), &key.pattern, sizeof key.pattern) != 0)
            continue;
        match_entry_t *entry = g_tree_node_value(node);
        first = !first || entry->number < first->number ? entry : first;
    }
    return first;
}

void match_queue_clear(match_queue_t *queue)
{
    g_clear_pointer(&queue->index, g_tree_unref);
}

void match_queue_add(match_queue_t *queue, match_side_t side, match_entry_t *entry)
{
    entry->next = NULL;
    entry->previous = queue->last;
    entry->number = queue->last ? queue->last->number + 1 : 0;
    *(queue->last ? &queue->last->next : &queue->first) = entry;
    queue->last = entry;
    if (G_UNLIKELY(queue->index))
        add_to_index(queue->index, side, entry);
}

void match_queue_remove(match_queue_t *queue, match_side_t side, match_entry_t *entry)
{
    *(entry->previous ? &entry->previous->next : &queue->first) = entry->next;
    *(entry->next ? &entry->next->previous : &queue->last) = entry->previous;
    if (!queue->first)
        match_queue_clear(queue);
    for (int pattern = 0; queue->index && pattern < (side == MATCH_SENDS ? PATTERNS : 1); pattern++) {
        index_key_t key = key_of(&entry->address, pattern, entry->number);
        g_tree_remove(queue->index, &key);
    }
}

match_entry_t *match_queue_find(match_queue_t *queue, match_side_t side, const address_t *address)
{
    if (G_LIKELY(!queue->index)) {
        match_entry_t *entry = queue->first;
        for (int passed = 0; entry && passed < LONGEST_SEARCH; entry = entry->next, passed++)
            if (side == MATCH_SENDS ? fits(address, &entry->address) : fits(&entry->address, address))
                return entry;
        if (!entry)
            return NULL;
        queue->index = g_tree_new_full(compare_keys, NULL, g_free, NULL);
        for (entry = queue->first; entry; entry = entry->next)
            add_to_index(queue->index, side, entry);
    }
    return look_up(queue->index, side, address);
}
