/* A radix queue. A time is read as digits, and an event waits in the bucket of the highest digit in which its time
 * differs from the clock, so buckets in index order hold ever later times. When the clock reaches a bucket, its events
 * spread over the buckets of lower digits. Equal times always share a bucket, and keep their order in it.
 *
 * The second digit spans the delays of most events, and one of its buckets seldom holds more than a few. Those are
 * sorted where they lie, so that most events are stored only once.
 *
 * A binary heap would pay log(n) cache misses an event, and need a sequence number to break ties. */
#include "base/events.h"

#include "base/pool.h"

enum { FINE_BITS = 10, NEAR_BITS = 12, FAR_BITS = 7, FAR_DIGITS = 6, BLOCK_EVENTS = 7 };
enum {
    FIRST_NEAR = 1 << FINE_BITS,
    FIRST_FAR = FIRST_NEAR + (1 << NEAR_BITS),
    BUCKETS = FIRST_FAR + (FAR_DIGITS << FAR_BITS),
    WORDS = BUCKETS / 64,
    GROUPS = (WORDS + 63) / 64
};
G_STATIC_ASSERT(FINE_BITS + NEAR_BITS + FAR_DIGITS * FAR_BITS >= 63);

/* With fewer blocks in use, what the events touch is in the cache anyway. */
enum { PREFETCH_FROM_BLOCKS = 64 };
enum { PREFETCHED_BYTES = 3 * CACHE_LINE_BYTES, MOST_FETCHED_BLOCKS = 24 };

typedef struct {
    simtime_t time;
    event_handler_t handler;
    void *argument;
    event_handler_t prepare;
    chain_t chain;
} event_t;

/* A bucket is a list of blocks. */
typedef struct block {
    struct block *next;
    int count;
    /* In the first block only. */
    bool is_mixed; /* not all events have one time */
    simtime_t earliest;
    struct block *last;

    event_t events[BLOCK_EVENTS];
} block_t;

typedef struct {
    int key;
    event_handler_t handler;
    void *argument;
    chain_t chain;
} last_event_t;

struct event_store {
    /* The earliest events have left their bucket, and are in order: [next, end) of `due`, and the blocks after it. */
    const event_t *next, *end;
    block_t *due;
    simtime_t due_until;
    simtime_t fetched_until; /* by fetch_bucket */
    const block_t *fetched;  /* the last whose arguments were; it may be gone */

    /* Many events are for the same time as the one before them. That time, or -1; and the last block of its bucket. */
    simtime_t recent_time;
    block_t *recent;

    int last_count;
    int passed_key; /* the greatest that has fired at `passed_time` */
    simtime_t passed_time;
    GSequence *last; /* of last_event_t, by key */

    pool_t blocks;
    uint64_t occupied_words[GROUPS], occupied[WORDS];
    block_t *buckets[BUCKETS]; /* only those that are `occupied` are valid */
};

events_t *events_new(void)
{
    events_t *events = g_new0(events_t, 1);
    events->store = g_new0(event_store_t, 1);
    events->store->recent_time = -1;
    events->store->blocks = POOL_OF(block_t);
    events->store->last = g_sequence_new(g_free);
    return events;
}

void events_free(events_t *events)
{
    if (!events)
        return;
    events_drop_chains(events);
    pool_clear(&events->store->blocks);
    g_sequence_free(events->store->last);
    g_free(events->store);
    g_free(events);
}

/* With room for its first event taken. */
static inline block_t *new_block(event_store_t *store)
{
    block_t *block = pool_take(&store->blocks);
    block->next = NULL;
    block->count = 1;
    return block;
}

/* Makes room for an event of that time. */
static inline event_t *append(event_store_t *store, unsigned index, simtime_t time)
{
    uint64_t bit = UINT64_C(1) << (index % 64);
    store->recent_time = time;
    if (!(store->occupied[index / 64] & bit)) {
        store->occupied[index / 64] |= bit;
        store->occupied_words[index / 64 / 64] |= UINT64_C(1) << (index / 64 % 64);
        block_t *first = store->recent = store->buckets[index] = new_block(store);
        first->is_mixed = false;
        first->earliest = time;
        first->last = first;
        return first->events;
    }
    block_t *first = store->buckets[index], *last = store->recent = first->last;
    first->is_mixed |= time != first->earliest;
    first->earliest = MIN(first->earliest, time);
    if (last->count < BLOCK_EVENTS)
        return &last->events[last->count++];
    store->recent = first->last = last->next = new_block(store);
    return first->last->events;
}

static inline unsigned near_index(simtime_t time)
{
    return FIRST_NEAR + (time >> FINE_BITS & ((1 << NEAR_BITS) - 1));
}

static inline unsigned index_of(simtime_t time, simtime_t now)
{
    uint64_t far = (time ^ now) >> (FINE_BITS + NEAR_BITS);
    if (!far)
        return (time ^ now) >> FINE_BITS ? near_index(time) : time & (FIRST_NEAR - 1);
    unsigned digit = (63U - __builtin_clzll(far)) / FAR_BITS;
    return FIRST_FAR + (digit << FAR_BITS) +
           (time >> (FINE_BITS + NEAR_BITS + digit * FAR_BITS) & ((1 << FAR_BITS) - 1));
}

static void spread(event_store_t *store, simtime_t now, const event_t *event, const event_t *end)
{
    for (; event < end; event++)
        *append(store, index_of(event->time, now), event->time) = *event;
}

static __attribute__((noinline)) void schedule_any(events_t *events, simtime_t time, event_handler_t handler,
                                                   void *argument, event_handler_t prepare, chain_t chain)
{
    event_store_t *store = events->store;
    g_assert(time >= events->now);
    unsigned index = index_of(time, events->now);
    /* It may belong among the events that were sorted. */
    if (index < FIRST_NEAR && store->due_until > events->now) {
        spread(store, events->now, store->next, store->end);
        store->next = store->end;
        store->due_until = events->now;
    }
    *append(store, index, time) = (event_t){time, handler, argument, prepare, chain};
}

/* The usual cases call nothing, and so save few registers. */
void events_schedule_after(events_t *events, simtime_t time, event_handler_t handler, void *argument,
                           event_handler_t prepare, chain_t chain)
{
    event_store_t *store = events->store;
    uint64_t near = (uint64_t)(time ^ events->now) >> FINE_BITS;
    if (time == store->recent_time && store->recent->count < BLOCK_EVENTS)
        store->recent->events[store->recent->count++] = (event_t){time, handler, argument, prepare, chain};
    else if (G_LIKELY(near && near < 1 << NEAR_BITS && time > events->now && store->blocks.free_list))
        *append(store, near_index(time), time) = (event_t){time, handler, argument, prepare, chain};
    else
        schedule_any(events, time, handler, argument, prepare, chain);
}

static int compare_keys(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return ((const last_event_t *)left)->key - ((const last_event_t *)right)->key;
}

void events_schedule_last(events_t *events, int key, event_handler_t handler, void *argument)
{
    last_event_t event = {key, handler, argument, events->chain};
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
    events->chain = event.chain;
    event.handler(event.argument);
}

/* BUCKETS if there is none. */
static inline unsigned first_occupied(const event_store_t *store)
{
    for (unsigned group = 0; group < GROUPS; group++) {
        if (store->occupied_words[group]) {
            unsigned word = group * 64 + __builtin_ctzll(store->occupied_words[group]);
            return word * 64 + __builtin_ctzll(store->occupied[word]);
        }
    }
    return BUCKETS;
}

/* Of the events that are not scheduled to be last. */
static simtime_t earliest_time(const event_store_t *store)
{
    if (store->next != store->end)
        return store->next->time;
    if (store->due && store->due->next)
        return store->due_until;
    unsigned index = first_occupied(store);
    return index < BUCKETS ? store->buckets[index]->earliest : SIMTIME_NEVER;
}

simtime_t events_next_time(const events_t *events)
{
    return events->store->last_count ? events->now : earliest_time(events->store);
}

static inline void sort(block_t *block)
{
    for (event_t *next = block->events + 1; next < block->events + block->count; next++) {
        event_t event = *next, *place = next;
        for (; place > block->events && place[-1].time > event.time; place--)
            *place = place[-1];
        *place = event;
    }
}

static inline void prefetch_arguments(const block_t *block)
{
    if (block->next)
        prefetch(block->next, sizeof *block);
    for (int i = 0; i < block->count; i++)
        prefetch(block->events[i].argument, PREFETCHED_BYTES);
}

static inline void prepare_events(const block_t *block)
{
    for (int i = 0; i < block->count; i++)
        if (block->events[i].prepare)
            block->events[i].prepare(block->events[i].argument);
}

/* Once spread, its events lie too thinly for look_ahead, so their misses overlap here. False if it has too many. */
static bool fetch_bucket(const block_t *first)
{
    int blocks = 0;
    for (const block_t *block = first; block; block = block->next) {
        if (++blocks > MOST_FETCHED_BLOCKS)
            return false;
        prefetch_arguments(block);
    }
    for (const block_t *block = first; block; block = block->next)
        prepare_events(block);
    return true;
}

/* Takes the earliest events from their bucket: many of one time, or a sorted block. NULL if there are none. */
static inline block_t *take_earliest(event_store_t *store)
{
    for (unsigned index; (index = first_occupied(store)) < BUCKETS;) {
        block_t *first = store->buckets[index];
        uint64_t others = store->occupied[index / 64] &= store->occupied[index / 64] - 1;
        store->recent_time = -1;
        store->occupied_words[index / 64 / 64] ^= (uint64_t)!others << (index / 64 % 64);
        simtime_t earliest = store->due_until = first->earliest;
        if (!first->is_mixed)
            return first;
        if (index < FIRST_FAR && !first->next) {
            sort(first);
            store->due_until = first->events[first->count - 1].time;
            return first;
        }
        if (index < FIRST_FAR && store->blocks.in_use > PREFETCH_FROM_BLOCKS && fetch_bucket(first))
            store->fetched_until = earliest | (FIRST_NEAR - 1);
        for (block_t *block = first, *next; block; block = next) {
            next = block->next;
            prefetch(next, sizeof *next);
            spread(store, earliest, block->events, block->events + block->count);
            pool_give(&store->blocks, block);
        }
    }
    return NULL;
}

/* With many messages in flight, waiting for memory is most of the engine's time. So the block after the current one
 * is prepared, and the one after that has its arguments fetched. */
static void look_ahead(event_store_t *store, const block_t *current)
{
    unsigned index = current->next ? 0 : first_occupied(store);
    if (index == BUCKETS || (index < FIRST_NEAR && store->due_until <= store->fetched_until))
        return;
    const block_t *block = current->next ? current->next : store->buckets[index];
    uint64_t later = store->occupied[index / 64] & (store->occupied[index / 64] - 1);
    if (later)
        prefetch(store->buckets[index / 64 * 64 + __builtin_ctzll(later)], 2 * CACHE_LINE_BYTES);
    if (block != store->fetched)
        prefetch_arguments(block);
    if ((store->fetched = block->next))
        prefetch_arguments(block->next);
    prepare_events(block);
}

/* Goes on to the next block of events, if there is one. */
static inline bool advance(event_store_t *store)
{
    block_t *block = store->due ? store->due->next : NULL;
    if (store->due)
        pool_give(&store->blocks, store->due);
    store->due = block = block ? block : take_earliest(store);
    if (!block)
        return false;
    store->next = block->events;
    store->end = block->events + block->count;
    if (store->blocks.in_use > PREFETCH_FROM_BLOCKS)
        look_ahead(store, block);
    return true;
}

static void thin_chains(events_t *events)
{
    if (events->chains->is_bounded)
        events_drop_chains(events);
    else
        chains_compact(events->chains, events->now);
}

void events_fire(events_t *events, int64_t most)
{
    event_store_t *store = events->store;
    for (; most > 0 && !events->stopped; most--) {
        if (G_UNLIKELY(store->last_count) && earliest_time(store) > events->now) {
            fire_last(events);
            continue;
        }
        if (store->next == store->end) {
            if (events->chains && events->chains->count >= events->chains->limit)
                thin_chains(events);
            if (!advance(store))
                return;
        }
        const event_t *event = store->next++;
        events->now = event->time;
        events->chain = event->chain;
        event->handler(event->argument);
    }
}

static void visit_blocks(chains_t *chains, block_t *block)
{
    for (; block; block = block->next)
        for (int i = 0; i < block->count; i++)
            chains_visit(chains, &block->events[i].chain);
}

/* Chains are compacted only when the first of the due blocks is used up. */
static void visit_chains(chains_t *chains, void *context)
{
    events_t *events = context;
    event_store_t *store = events->store;
    chains_visit(chains, &events->chain);
    visit_blocks(chains, store->due ? store->due->next : NULL);
    for (unsigned word = 0; word < WORDS; word++)
        for (uint64_t left = store->occupied[word]; left; left &= left - 1)
            visit_blocks(chains, store->buckets[word * 64 + __builtin_ctzll(left)]);
    for (GSequenceIter *at = g_sequence_get_begin_iter(store->last); !g_sequence_iter_is_end(at);
         at = g_sequence_iter_next(at))
        chains_visit(chains, &((last_event_t *)g_sequence_get(at))->chain);
}

void events_add_chains(events_t *events, int ranks)
{
    events->chains = chains_new(ranks);
    chains_add_holder(events->chains, visit_chains, events);
}

void events_drop_chains(events_t *events)
{
    g_clear_pointer(&events->chains, chains_free);
}
