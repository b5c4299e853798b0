/* A radix queue. A time is read as digits, and an event waits in the bucket of the highest digit in which its time
 * differs from the clock, so buckets in index order hold ever later times. When the clock reaches a bucket, its events
 * spread over the buckets of lower digits. Equal times always share a bucket, and keep their order in it.
 *
 * A binary heap would pay log(n) cache misses an event, and need a sequence number to break ties. */
#include "base/events.h"

#include "base/pool.h"

enum { DIGIT_BITS = 9, DIGIT_VALUES = 1 << DIGIT_BITS, DIGITS = 7, BUCKETS = DIGITS * DIGIT_VALUES, BLOCK_EVENTS = 7 };

enum { PREFETCHED_BYTES = 3 * CACHE_LINE_BYTES };

typedef struct {
    simtime_t time;
    event_handler_t handler;
    void *argument;
    const void *hint;
} event_t;

typedef struct block {
    struct block *next;
    int count;
    event_t events[BLOCK_EVENTS];
} block_t;

typedef struct {
    block_t *first, *last;
    simtime_t earliest, latest;
} bucket_t;

typedef struct {
    int key;
    event_handler_t handler;
    void *argument;
} last_event_t;

struct event_store {
    bucket_t due;    /* the events of the present time */
    int fired;       /* of the first block of `due` */
    GSequence *last; /* of last_event_t, by key */
    int last_count;
    int passed_key; /* the greatest that has fired at `passed_time` */
    simtime_t passed_time;
    uint64_t occupied_words;
    uint64_t occupied[BUCKETS / 64];
    pool_t blocks;
    bucket_t buckets[BUCKETS];
};

G_STATIC_ASSERT(BUCKETS / 64 <= 64 && DIGITS * DIGIT_BITS >= 63);

events_t *events_new(void)
{
    events_t *events = g_new0(events_t, 1);
    events->store = g_new0(event_store_t, 1);
    events->store->blocks = POOL_OF(block_t);
    events->store->last = g_sequence_new(g_free);
    return events;
}

void events_free(events_t *events)
{
    if (!events)
        return;
    pool_clear(&events->store->blocks);
    g_sequence_free(events->store->last);
    g_free(events->store);
    g_free(events);
}

static inline void append(event_store_t *store, bucket_t *bucket, event_t event)
{
    block_t *block = bucket->last;
    if (!block || block->count == BLOCK_EVENTS) {
        block_t *fresh = pool_take(&store->blocks);
        fresh->next = NULL;
        fresh->count = 0;
        *(block ? &block->next : &bucket->first) = fresh;
        bucket->last = block = fresh;
    }
    block->events[block->count++] = event;
}

static inline void insert(event_store_t *store, simtime_t now, event_t event)
{
    if (event.time == now) {
        append(store, &store->due, event);
        return;
    }
    unsigned digit = (63U - __builtin_clzll(event.time ^ now)) / DIGIT_BITS;
    unsigned index = digit * DIGIT_VALUES + ((event.time >> (digit * DIGIT_BITS)) & (DIGIT_VALUES - 1));
    bucket_t *bucket = &store->buckets[index];
    if (bucket->first) {
        bucket->earliest = MIN(bucket->earliest, event.time);
        bucket->latest = MAX(bucket->latest, event.time);
    } else {
        bucket->earliest = bucket->latest = event.time;
        store->occupied[index / 64] |= UINT64_C(1) << (index % 64);
        store->occupied_words |= UINT64_C(1) << (index / 64);
    }
    append(store, bucket, event);
}

void events_schedule_hinted(events_t *events, simtime_t time, event_handler_t handler, void *argument, const void *hint)
{
    g_assert(time >= events->now);
    insert(events->store, events->now, (event_t){time, handler, argument, hint});
}

static int compare_keys(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return ((const last_event_t *)left)->key - ((const last_event_t *)right)->key;
}

void events_schedule_last(events_t *events, int key, event_handler_t handler, void *argument)
{
    last_event_t event = {key, handler, argument};
    g_sequence_insert_sorted(events->store->last, g_memdup2(&event, sizeof event), compare_keys, NULL);
    events->store->last_count++;
}

bool events_has_passed(const events_t *events, int key)
{
    return events->store->passed_time == events->now && events->store->passed_key > key;
}

static void fire_last(events_t *events)
{
    event_store_t *store = events->store;
    GSequenceIter *first = g_sequence_get_begin_iter(store->last);
    last_event_t event = *(last_event_t *)g_sequence_get(first);
    g_sequence_remove(first);
    store->last_count--;
    if (!events_has_passed(events, event.key))
        store->passed_key = event.key;
    store->passed_time = events->now;
    event.handler(event.argument);
}

static unsigned first_occupied(const event_store_t *store)
{
    unsigned word = __builtin_ctzll(store->occupied_words);
    return word * 64 + __builtin_ctzll(store->occupied[word]);
}

simtime_t events_next_time(const events_t *events)
{
    const event_store_t *store = events->store;
    if (store->due.first || store->last_count)
        return events->now;
    return store->occupied_words ? store->buckets[first_occupied(store)].earliest : SIMTIME_NEVER;
}

/* Moves the clock to the earliest event, which becomes due. */
static void advance(events_t *events)
{
    event_store_t *store = events->store;
    unsigned index = first_occupied(store);
    bucket_t bucket = store->buckets[index];
    store->buckets[index].first = store->buckets[index].last = NULL;
    store->occupied[index / 64] &= ~(UINT64_C(1) << (index % 64));
    if (!store->occupied[index / 64])
        store->occupied_words &= ~(UINT64_C(1) << (index / 64));

    events->now = bucket.earliest;
    if (bucket.earliest == bucket.latest) {
        store->due = bucket;
        return;
    }
    for (block_t *block = bucket.first, *next; block; block = next) {
        next = block->next;
        prefetch(next, sizeof *next);
        for (int i = 0; i < block->count; i++)
            insert(store, bucket.earliest, block->events[i]);
        pool_give(&store->blocks, block);
    }
}

/* With many messages in flight, waiting for memory is most of the engine's time. */
static inline void prefetch_after(const event_store_t *store, const block_t *current)
{
    const block_t *block = current->next;
    if (!block && !store->occupied_words)
        return;
    if (!block)
        block = store->buckets[first_occupied(store)].first;
    if (block->next)
        prefetch(block->next, sizeof *block);
    for (int i = 0; i < block->count; i++) {
        prefetch(block->events[i].argument, PREFETCHED_BYTES);
        prefetch(block->events[i].hint, PREFETCHED_BYTES);
    }
}

bool events_fire_next(events_t *events)
{
    event_store_t *store = events->store;
    if (events->stopped || (!store->due.first && !store->last_count && !store->occupied_words))
        return false;
    if (!store->due.first && store->last_count) {
        fire_last(events);
        return true;
    }
    if (!store->due.first)
        advance(events);

    block_t *block = store->due.first;
    g_assert(block);
    if (store->fired == 0)
        prefetch_after(store, block);
    event_t event = block->events[store->fired++];
    if (store->fired == block->count) {
        store->fired = 0;
        store->due.first = block->next;
        if (!block->next)
            store->due.last = NULL;
        pool_give(&store->blocks, block);
    }
    event.handler(event.argument);
    return true;
}
