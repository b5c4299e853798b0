#include "analysis/critical_path.h"

enum { MOST_SEGMENTS = 4096 };

static void visit_chains(chains_t *chains, void *context)
{
    critical_path_t *path = context;
    chains_visit(chains, &path->rise.chain);
    chains_visit(chains, &path->at_finish);
}

static GHashTable *new_items(void)
{
    return g_hash_table_new_full(label_hash, label_equal, g_free, NULL);
}

critical_path_t *critical_path_new(job_t *job)
{
    critical_path_t *path = g_new(critical_path_t, 1);
    *path = (critical_path_t){job, .items = new_items(), .segments = g_array_new(FALSE, FALSE, sizeof(path_segment_t))};
    events_add_chains(job->events, job->setup.ranks);
    network_hold_chains(job->setup.network);
    chains_add_holder(job->events->chains, visit_chains, path);
    return path;
}

void critical_path_free(critical_path_t *path)
{
    events_drop_chains(path->job->events);
    g_hash_table_unref(path->items);
    g_array_unref(path->segments);
    g_free(path);
}

void critical_path_reset(critical_path_t *path)
{
    g_hash_table_remove_all(path->items);
    *path = (critical_path_t){path->job, .items = path->items, .segments = g_array_set_size(path->segments, 0)};
}

static void add_item(GHashTable *items, const label_t *label, simtime_t time)
{
    path_item_t *item = g_hash_table_lookup(items, label);
    if (!item) {
        item = g_new(path_item_t, 1);
        *item = (path_item_t){*label, 0};
        g_hash_table_add(items, item);
    }
    item->time += time;
}

/* Joins the two if they can count as one. The longer gives it its rank. */
static bool join_segments(path_segment_t *last, path_segment_t next, simtime_t shortest)
{
    if (next.end - last->start > shortest && (last->rank != next.rank || next.start - last->end > shortest))
        return false;
    if (next.end - next.start > last->end - last->start)
        last->rank = next.rank;
    last->end = next.end;
    return true;
}

static void thin_segments(critical_path_t *path)
{
    path_segment_t *all = (path_segment_t *)path->segments->data, *last = all;
    simtime_t span = all[path->segments->len - 1].end - all->start;
    path->shortest_segment = MAX(2 * path->shortest_segment, 2 * (span / MOST_SEGMENTS + 1));
    for (guint i = 1; i < path->segments->len; i++)
        if (!join_segments(last, all[i], path->shortest_segment))
            *++last = all[i];
    g_array_set_size(path->segments, last - all + 1);
}

static void add_activity(void *context, const label_t *label, simtime_t start, simtime_t end)
{
    critical_path_t *path = context;
    add_item(path->items, label, end - start);
    path->length += end - start;
    GArray *segments = path->segments;
    path_segment_t segment = {label->endpoint, start, end};
    path_segment_t *last = segments->len ? &g_array_index(segments, path_segment_t, segments->len - 1) : NULL;
    if (last && end <= last->end)
        return;
    segment.start = last ? MAX(start, last->end) : start;
    if (!last || !join_segments(last, segment, path->shortest_segment))
        g_array_append_val(segments, segment);
    if (segments->len > MOST_SEGMENTS)
        thin_segments(path);
}

static void settle_rise(critical_path_t *path)
{
    chains_t *chains = path->job->events->chains;
    chains_read(chains, path->rise.chain, path->rise.end - path->rise.length, path->rise.end, add_activity, path);
    chains->since = MAX(chains->since, path->rise.end);
    path->rise.chain = EMPTY_CHAIN;
    path->rise.length = 0;
}

void critical_path_resume(critical_path_t *path)
{
    path->job->events->chains->since = path->job->events->now;
}

void critical_path_pause(critical_path_t *path)
{
    settle_rise(path);
}

static void raise_record(critical_path_t *path, chain_t chain, simtime_t entered, simtime_t total, simtime_t end)
{
    if (total <= path->length + path->rise.length)
        return;
    if (entered >= path->rise.end)
        settle_rise(path);
    path->rise.chain = chain;
    path->rise.length = total - path->length;
    path->rise.end = end;
}

void critical_path_leave(critical_path_t *path, simtime_t entered, simtime_t total)
{
    raise_record(path, path->job->events->chain, entered, total, path->job->events->now);
}

/* A host's loopback link is no part of the network: options that scale the links leave it alone. */
static void sum_activities(critical_path_t *path)
{
    g_autoptr(GHashTable) items = g_steal_pointer(&path->items);
    path->items = new_items();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, items);
    for (path_item_t *item; g_hash_table_iter_next(&iterator, (void **)&item, NULL);) {
        label_t label = item->label;
        if (activity_is_on_link(label.activity) &&
            network_link_facts(path->job->setup.network, label.link).is_loopback) {
            label.activity = ACTIVITY_PASSING;
            label.link = 0;
        }
        add_item(path->items, &label, item->time);
        path->of[label.activity] += item->time;
    }
}

void critical_path_finish(critical_path_t *path, simtime_t entered, simtime_t total, simtime_t end)
{
    raise_record(path, path->at_finish, entered, total, end);
    settle_rise(path);
    sum_activities(path);
}

simtime_t critical_path_time(const critical_path_t *path, unsigned activities)
{
    simtime_t time = 0;
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        time += activities >> activity & 1 ? path->of[activity] : 0;
    return time;
}

static int by_falling_time(const void *left, const void *right)
{
    const path_item_t *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? 1 : -1;
    return a->label.endpoint != b->label.endpoint ? a->label.endpoint - b->label.endpoint
                                                  : memcmp(&a->label, &b->label, sizeof a->label);
}

GArray *critical_path_sums(const critical_path_t *path, unsigned activities, unsigned fields)
{
    g_autoptr(GHashTable) sums = new_items();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, path->items);
    for (const path_item_t *item; g_hash_table_iter_next(&iterator, (void **)&item, NULL);) {
        const label_t *label = &item->label;
        label_t key = {.endpoint = fields & BY_RANK ? label->endpoint : 0,
                       .link = fields & BY_LINK ? label->link : 0,
                       .site = fields & BY_SITE ? label->site : 0,
                       .call = fields & BY_SITE ? label->call : 0,
                       .activity = fields & BY_ACTIVITY ? label->activity : 0};
        if (activities >> label->activity & 1)
            add_item(sums, &key, item->time);
    }
    GArray *array = g_array_new(FALSE, FALSE, sizeof(path_item_t));
    g_hash_table_iter_init(&iterator, sums);
    for (const path_item_t *item; g_hash_table_iter_next(&iterator, (void **)&item, NULL);)
        g_array_append_vals(array, item, 1);
    g_array_sort(array, by_falling_time);
    return array;
}
