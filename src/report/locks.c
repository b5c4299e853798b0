#include "report/locks.h"

/* Both begin with their key, so that they can be members of a set. */
typedef struct {
    gint64 key;
    lock_t lock;
} known_lock_t;

typedef struct {
    gint64 key;
    lock_t *lock;
    int length;
    simtime_t since;
} queue_t;

struct locks {
    GHashTable *known, *queues; /* the queues that are not empty */
    GArray *queues_of_length;   /* of int */
    int waiting, longest;
};

static guint hash_key(const void *key)
{
    guint64 both = *(const guint64 *)key;
    return (guint)(both >> 32) * 1000003U + (guint)both;
}

locks_t *locks_new(void)
{
    locks_t *locks = g_new0(locks_t, 1);
    locks->known = g_hash_table_new_full(hash_key, g_int64_equal, g_free, NULL);
    locks->queues = g_hash_table_new_full(hash_key, g_int64_equal, g_free, NULL);
    locks->queues_of_length = g_array_new(FALSE, TRUE, sizeof(int));
    return locks;
}

void locks_free(locks_t *locks)
{
    g_hash_table_unref(locks->known);
    g_hash_table_unref(locks->queues);
    g_array_unref(locks->queues_of_length);
    g_free(locks);
}

static void *find_or_add(GHashTable *set, int window, int rank, size_t size)
{
    gint64 key = (gint64)window << 32 | rank, *member = g_hash_table_lookup(set, &key);
    if (!member) {
        member = g_malloc0(size);
        *member = key;
        g_hash_table_add(set, member);
    }
    return member;
}

static void resize(locks_t *locks, int old, int length)
{
    if ((guint)length >= locks->queues_of_length->len)
        g_array_set_size(locks->queues_of_length, length + 1);
    int *of_length = (int *)locks->queues_of_length->data;
    of_length[old]--;
    of_length[length]++;
    locks->waiting += length - old;
    locks->longest = MAX(locks->longest, length);
    while (locks->longest > 0 && of_length[locks->longest] == 0)
        locks->longest--;
}

void locks_note(locks_t *locks, simtime_t clock, const window_group_t *window, int number, int rank, int length)
{
    queue_t *queue = find_or_add(locks->queues, number, rank, sizeof *queue);
    if (!queue->lock) {
        queue->lock = &((known_lock_t *)find_or_add(locks->known, window->index, rank, sizeof(known_lock_t)))->lock;
        queue->lock->window = window;
        queue->lock->rank = rank;
    }
    if (clock > queue->since) {
        queue->lock->queued += (double)queue->length * (double)(clock - queue->since);
        queue->lock->longest = MAX(queue->lock->longest, queue->length);
    }
    resize(locks, queue->length, length);
    queue->length = length;
    queue->since = clock;
    if (length == 0)
        g_hash_table_remove(locks->queues, queue);
}

int locks_waiting(const locks_t *locks)
{
    return locks->waiting;
}

int locks_longest(const locks_t *locks)
{
    return locks->longest;
}

void locks_reset(locks_t *locks)
{
    GHashTableIter iterator;
    void *member;
    for (g_hash_table_iter_init(&iterator, locks->known); g_hash_table_iter_next(&iterator, &member, NULL);) {
        lock_t *lock = &((known_lock_t *)member)->lock;
        *lock = (lock_t){.window = lock->window, .rank = lock->rank};
    }
    for (g_hash_table_iter_init(&iterator, locks->queues); g_hash_table_iter_next(&iterator, &member, NULL);)
        ((queue_t *)member)->since = 0;
}

static int compare_locks(const void *left, const void *right)
{
    const lock_t *a = *(lock_t *const *)left, *b = *(lock_t *const *)right;
    if (a->queued != b->queued)
        return a->queued < b->queued ? 1 : -1;
    return a->window != b->window ? a->window->index - b->window->index : a->rank - b->rank;
}

GPtrArray *locks_busiest(const locks_t *locks)
{
    GPtrArray *busiest = g_ptr_array_new();
    GHashTableIter iterator;
    void *member;
    for (g_hash_table_iter_init(&iterator, locks->known); g_hash_table_iter_next(&iterator, &member, NULL);)
        if (((known_lock_t *)member)->lock.queued > 0)
            g_ptr_array_add(busiest, &((known_lock_t *)member)->lock);
    g_ptr_array_sort(busiest, compare_locks);
    return busiest;
}
