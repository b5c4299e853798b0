#include "rma/watch.h"

#include "engine/chain.h"

enum { WATCHED_WORDS = 4, WORD_BYTES = 16 };

typedef struct {
    const part_t *target;
    int64_t offset;
} word_name_t;

/* A word that some origin has fetched twice. Its address keeps the chain of its latest write. */
typedef struct {
    word_name_t name;
    int watchers;
    uint64_t writes;
    const part_t *writer; /* the last to start a write; this field's address keeps its chain of then */
} word_t;

/* One of an origin's latest fetches. While it has a word, its address keeps the chain at which the wait began. */
typedef struct {
    word_name_t name;
    char value[WORD_BYTES];
    word_t *word;
    uint64_t writes_seen;
} watch_t;

typedef struct {
    watch_t watches[WATCHED_WORDS];
    unsigned count;    /* of all so far; a new one replaces the oldest */
    int64_t repeats;   /* its fetches that have found no change, since the last that did */
    uint32_t meetings; /* the origin's, at its latest fetch */
} watcher_t;

struct watches {
    GHashTable *words;
    watcher_t *by_rank[];
};

static guint hash_name(const void *argument)
{
    const word_name_t *name = argument;
    return g_direct_hash(name->target) * 31 + g_int64_hash(&name->offset);
}

static gboolean names_equal(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(word_name_t)) == 0;
}

static void stop_waiting(const window_t *window, watch_t *watch)
{
    word_t *word = g_steal_pointer(&watch->word);
    if (!word)
        return;
    events_take_chain(window->job->events, watch);
    if (--word->watchers == 0) {
        events_take_chain(window->job->events, word);
        events_take_chain(window->job->events, (void *)&word->writer);
        g_hash_table_remove(window->watches->words, word);
    }
}

static void forget_fetches(const window_t *window, watcher_t *watcher)
{
    if (!watcher)
        return;
    for (unsigned i = 0; i < MIN(watcher->count, WATCHED_WORDS); i++)
        stop_waiting(window, &watcher->watches[i]);
    watcher->count = 0;
    watcher->repeats = 0;
}

void watches_free(window_t *window)
{
    if (!window->watches)
        return;
    for (int rank = 0; rank < window->size; rank++) {
        forget_fetches(window, window->watches->by_rank[rank]);
        g_free(window->watches->by_rank[rank]);
    }
    g_hash_table_unref(window->watches->words);
    g_free(window->watches);
}

static void start_waiting(const window_t *window, watch_t *watch)
{
    word_t *word = g_hash_table_lookup(window->watches->words, &watch->name);
    if (!word) {
        word = g_new(word_t, 1);
        *word = (word_t){.name = watch->name};
        g_hash_table_add(window->watches->words, word);
    }
    word->watchers++;
    watch->word = word;
    events_keep_chain(window->job->events, watch);
}

/* If no operation has written the word, a store has, whose chain is not known: then all the wait is polling. The origin
 * gets the chain as news too, since its flush may end on another message than this operation's reply. */
static void end_wait(const part_t *origin, watch_t *watch)
{
    events_t *events = origin->window->job->events;
    const void *key = watch->writes_seen == watch->word->writes ? (void *)watch : watch->word;
    events->chain =
        chain_of_command(origin->actor, chains_kept(events->chains, key, events->chain), events->now, ACTIVITY_POLLING);
    chain_keep_news(origin->actor);
    stop_waiting(origin->window, watch);
}

static watcher_t *watcher_of(const part_t *origin)
{
    window_t *window = origin->window;
    if (!window->watches) {
        window->watches = g_malloc0(sizeof(struct watches) + window->size * sizeof(watcher_t *));
        window->watches->words = g_hash_table_new_full(hash_name, names_equal, g_free, NULL);
    }
    watcher_t **watcher = &window->watches->by_rank[origin->membership.rank];
    if (!*watcher)
        *watcher = g_new0(watcher_t, 1);
    /* Steps with a barrier or a fence between them are no loop that waits. */
    if ((*watcher)->meetings != origin->actor->meetings)
        forget_fetches(window, *watcher);
    (*watcher)->meetings = origin->actor->meetings;
    return *watcher;
}

static void note_fetch(const part_t *origin, watch_t fetch)
{
    watcher_t *watcher = watcher_of(origin);
    watch_t *watch = watcher->watches, *end = watch + MIN(watcher->count, WATCHED_WORDS);
    while (watch < end && !names_equal(&watch->name, &fetch.name))
        watch++;
    if (watch == end) {
        watch = &watcher->watches[watcher->count++ % WATCHED_WORDS];
        stop_waiting(origin->window, watch);
    } else if (memcmp(watch->value, fetch.value, WORD_BYTES) == 0) {
        watcher->repeats++;
        origin->actor->watches_itself = fetch.name.target == origin;
        if (!watch->word)
            start_waiting(origin->window, watch);
        watch->writes_seen = watch->word->writes;
        return;
    } else if (watch->word) {
        origin->window->job->fetches_in_vain += watcher->repeats;
        watcher->repeats = 0;
        origin->actor->watches_itself = false;
        end_wait(origin, watch);
    }
    *watch = fetch;
}

static word_t *find_word(const window_t *window, word_name_t name)
{
    GHashTable *words = window->watches->words;
    return g_hash_table_size(words) ? g_hash_table_lookup(words, &name) : NULL;
}

/* A write that has queued behind the fetches that wait for it has their chain. It follows from its start instead. */
static chain_t chain_of_write(const chains_t *chains, const word_t *word, chain_t applied)
{
    chain_t started = chains_kept(chains, (const void *)&word->writer, applied), at = applied;
    while (at > started)
        at = chains->nodes[at].parent;
    return at == started ? applied : started;
}

static void note_write(const part_t *origin, word_name_t name)
{
    const window_t *window = origin->window;
    chain_note_news(name.target->actor);
    origin->actor->watches_itself = false;
    if (!window->watches)
        return;
    forget_fetches(window, window->watches->by_rank[origin->membership.rank]);
    word_t *word = find_word(window, name);
    if (!word)
        return;
    events_t *events = window->job->events;
    chains_keep(events->chains, word,
                word->writer == origin ? chain_of_write(events->chains, word, events->chain) : events->chain);
    word->writes++;
}

static bool waits_for(const watcher_t *watcher, const word_t *word)
{
    for (int i = 0; watcher && i < WATCHED_WORDS; i++)
        if (watcher->watches[i].word == word)
            return true;
    return false;
}

/* Such as an addition of 0. */
static bool keeps_value(const operation_t *operation)
{
    static const char zeros[WORD_BYTES];
    return operation->operand && operation->bytes <= WORD_BYTES && operation->kind != COMMAND_COMPARE_AND_SWAP &&
           (operation->reduction == REDUCE_SUM || operation->reduction == REDUCE_BOR) &&
           memcmp(operation->operand, zeros, operation->bytes) == 0;
}

void watch_note_start(const operation_t *operation)
{
    const part_t *origin = operation->peer->origin;
    word_t *word = find_word(origin->window, (word_name_t){operation->peer->target, operation->offset});
    const watcher_t *watcher = origin->window->watches->by_rank[origin->membership.rank];
    if (!word || operation_operand_bytes(operation) == 0 || waits_for(watcher, word))
        return;
    word->writer = origin;
    events_keep_chain(origin->window->job->events, (void *)&word->writer);
}

void watch_note(const operation_t *operation, const void *fetched, bool writes)
{
    const part_t *origin = operation->peer->origin;
    watch_t fetch = {.name = {operation->peer->target, operation->offset}};
    origin->window->job->watched_operations++;
    if (fetched && operation->bytes <= WORD_BYTES) {
        memcpy(fetch.value, fetched, operation->bytes);
        note_fetch(origin, fetch);
    }
    if (writes && !(fetched && keeps_value(operation)))
        note_write(origin, fetch.name);
}
