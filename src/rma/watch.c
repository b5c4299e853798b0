#include "rma/watch.h"

#include "engine/chain.h"

typedef struct {
    const part_t *target;
    int64_t offset;
} word_name_t;

/* A word that some origin has fetched twice in a row. Its address keeps the chain of its latest write. */
typedef struct {
    word_name_t name;
    int watchers;
    uint64_t writes;
} word_t;

typedef struct {
    word_name_t fetched; /* by its last operation, if that wrote nothing */
    word_t *word;
    uint64_t writes_seen;
    bool waits;
} watcher_t;

struct watches {
    GHashTable *words;
    watcher_t by_rank[];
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

static void stop_watching(const window_t *window, watcher_t *watcher)
{
    if (watcher->word && --watcher->word->watchers == 0) {
        events_take_chain(window->job->events, watcher->word);
        g_hash_table_remove(window->watches->words, watcher->word);
    }
    *watcher = (watcher_t){0};
}

void watches_free(window_t *window)
{
    if (!window->watches)
        return;
    for (int rank = 0; rank < window->size; rank++)
        stop_watching(window, &window->watches->by_rank[rank]);
    g_hash_table_unref(window->watches->words);
    g_free(window->watches);
}

static void start_watching(GHashTable *words, watcher_t *watcher)
{
    word_t *word = g_hash_table_lookup(words, &watcher->fetched);
    if (!word) {
        word = g_new(word_t, 1);
        *word = (word_t){.name = watcher->fetched};
        g_hash_table_add(words, word);
    }
    word->watchers++;
    watcher->word = word;
    watcher->writes_seen = word->writes;
}

static void fetch_again(const actor_t *origin, watcher_t *watcher)
{
    events_t *events = origin->job->events;
    bool is_unchanged = watcher->writes_seen == watcher->word->writes;
    if (watcher->waits && !is_unchanged)
        events->chain = chain_of_command(origin, chains_kept(events->chains, watcher->word, events->chain), events->now,
                                         ACTIVITY_POLLING);
    watcher->waits = is_unchanged;
    watcher->writes_seen = watcher->word->writes;
}

void watch_note(const operation_t *operation)
{
    const part_t *origin = operation->peer->origin;
    window_t *window = origin->window;
    bool writes = operation_operand_bytes(operation) > 0;
    if (writes)
        chain_note_news(operation->peer->target->actor);
    if (!window->watches && writes)
        return;
    if (!window->watches) {
        window->watches = g_malloc0(sizeof(struct watches) + window->size * sizeof(watcher_t));
        window->watches->words = g_hash_table_new_full(hash_name, names_equal, g_free, NULL);
    }
    GHashTable *words = window->watches->words;
    watcher_t *watcher = &window->watches->by_rank[origin->membership.rank];
    word_name_t name = {operation->peer->target, operation->offset};
    if (writes) {
        stop_watching(window, watcher);
        word_t *word = g_hash_table_size(words) ? g_hash_table_lookup(words, &name) : NULL;
        if (word) {
            word->writes++;
            chains_keep(window->job->events->chains, word, window->job->events->chain);
        }
    } else if (!names_equal(&name, &watcher->fetched)) {
        stop_watching(window, watcher);
        watcher->fetched = name;
    } else if (!watcher->word) {
        start_watching(words, watcher);
    } else {
        fetch_again(origin->actor, watcher);
    }
}
