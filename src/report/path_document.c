#include "report/path_document.h"

#include "analysis/sensitivity.h"
#include "command/calls.h"

enum { LISTED_ITEMS = 100 };

static const int part_of[ACTIVITY_COUNT] = {
    [ACTIVITY_COMPUTING] = PART_COMPUTATION,
    [ACTIVITY_SLEEPING] = PART_COMPUTATION,
    [ACTIVITY_SOFTWARE] = PART_SOFTWARE,
    [ACTIVITY_SERVING] = PART_SOFTWARE,
    [ACTIVITY_MEMORY] = PART_WAITS + WAIT_MEMORY,
    [ACTIVITY_LOCKING] = PART_WAITS + WAIT_LOCK,
    [ACTIVITY_POLLING] = PART_WAITS + WAIT_POLLING,
    [ACTIVITY_STORAGE] = PART_WAITS + WAIT_STORAGE,
    [ACTIVITY_PASSING] = PART_TRANSFER,
    [ACTIVITY_NIC_BACKLOG] = PART_WAITS + WAIT_QUEUEING,
    [ACTIVITY_LATENCY] = PART_TRANSFER,
    [ACTIVITY_SENDING] = PART_TRANSFER,
    [ACTIVITY_LINK_BACKLOG] = PART_WAITS + WAIT_QUEUEING,
};

static unsigned activities_of(int part)
{
    unsigned activities = 0;
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        activities |= (unsigned)(part_of[activity] == part) << activity;
    return activities;
}

static json_t *list_parts(const critical_path_t *path)
{
    json_t *object = json_object();
    simtime_t times[PART_COUNT];
    for (int part = 0; part < PART_COUNT; part++)
        times[part] = critical_path_time(path, activities_of(part));
    for (;;) {
        int longest = 0;
        for (int part = 1; part < PART_COUNT; part++)
            longest = times[part] > times[longest] ? part : longest;
        if (!times[longest])
            return object;
        json_object_set_new(object, part_name(longest), json_real(simtime_to_seconds(times[longest])));
        times[longest] = 0;
    }
}

static json_t *list_ranks(const critical_path_t *path)
{
    json_t *array = json_array();
    g_autoptr(GArray) sums = critical_path_sums(path, ALL_ACTIVITIES, BY_RANK);
    for (guint i = 0; i < MIN(sums->len, LISTED_ITEMS); i++) {
        const path_item_t *sum = &g_array_index(sums, path_item_t, i);
        json_array_append_new(
            array, json_pack("{si sf}", "rank", sum->label.endpoint, "seconds", simtime_to_seconds(sum->time)));
    }
    return array;
}

static json_t *list_links(const critical_path_t *path)
{
    json_t *array = json_array();
    g_autoptr(GArray) sums = critical_path_sums(path, ON_LINKS, BY_LINK);
    for (guint i = 0; i < MIN(sums->len, LISTED_ITEMS); i++) {
        const path_item_t *sum = &g_array_index(sums, path_item_t, i);
        g_autofree char *name = topology_link_name(path->job->setup.topology, sum->label.link);
        json_array_append_new(array,
                              json_pack("{so sf}", "name", page_text(name), "seconds", simtime_to_seconds(sum->time)));
    }
    return array;
}

typedef struct {
    const char *source;
    unsigned call;
    int part;
    simtime_t time;
} line_sum_t;

static int by_line(const void *left, const void *right)
{
    const line_sum_t *a = left, *b = right;
    return a->call != b->call   ? (int)a->call - (int)b->call
           : a->part != b->part ? a->part - b->part
                                : g_strcmp0(a->source, b->source);
}

static int by_falling_time(const void *left, const void *right)
{
    const line_sum_t *a = left, *b = right;
    return (a->time < b->time) - (a->time > b->time);
}

/* Several sites may lie at one line, and several activities in one part. */
static json_t *list_sites(const critical_path_t *path)
{
    source_t *source = path->job->setup.source;
    g_autoptr(GArray) sums = critical_path_sums(path, ALL_ACTIVITIES, BY_SITE | BY_ACTIVITY);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(line_sum_t));
    for (guint i = 0; i < sums->len; i++) {
        const path_item_t *sum = &g_array_index(sums, path_item_t, i);
        line_sum_t line = {source->site_name ? source->site_name(source, sum->label.site) : NULL, sum->label.call,
                           part_of[sum->label.activity], sum->time};
        g_array_append_val(lines, line);
    }
    g_array_sort(lines, by_line);
    line_sum_t *all = (line_sum_t *)lines->data;
    guint distinct = 0;
    for (guint i = 0; i < lines->len; i++) {
        if (distinct && by_line(&all[distinct - 1], &all[i]) == 0)
            all[distinct - 1].time += all[i].time;
        else
            all[distinct++] = all[i];
    }
    g_array_sort(g_array_set_size(lines, distinct), by_falling_time);
    json_t *array = json_array();
    for (guint i = 0; i < MIN(distinct, LISTED_ITEMS); i++)
        json_array_append_new(array, json_pack("{so so ss sf}", "call",
                                               page_text(all[i].call == CALL_NONE ? NULL : call_name(all[i].call)),
                                               "source", page_text(all[i].source), "part", part_name(all[i].part),
                                               "seconds", simtime_to_seconds(all[i].time)));
    return array;
}

static json_t *list_segments(const critical_path_t *path)
{
    json_t *array = json_array();
    for (guint i = 0; i < path->segments->len; i++) {
        const path_segment_t *segment = &g_array_index(path->segments, path_segment_t, i);
        json_array_append_new(array, json_pack("[iff]", segment->rank, simtime_to_seconds(segment->start),
                                               simtime_to_seconds(segment->end)));
    }
    return array;
}

json_t *document_of_path(const tally_t *tally, bool has_details)
{
    const critical_path_t *path = tally->path;
    if (!path)
        return json_null();
    json_t *object = json_pack("{sf so}", "seconds", simtime_to_seconds(path->length), "parts", list_parts(path));
    json_object_set_new(object, "sleep_seconds",
                        json_real(simtime_to_seconds(critical_path_time(path, 1U << ACTIVITY_SLEEPING))));
    if (has_details)
        json_object_update_new(object, json_pack("{so so so so}", "ranks", list_ranks(path), "sites", list_sites(path),
                                                 "links", list_links(path), "segments", list_segments(path)));
    return object;
}

/* The order hardly matters at a single lock that serves in turn. It does where ranks retry, go from one contended lock
 * to another, or may or may not reach a target before it leaves MPI. */
static bool depends_on_order(const tally_t *tally)
{
    const double noticeable = 0.002, large = 0.05, nearly_all = 0.95;
    const double *of = tally->total.of, all = parts_sum(&tally->total, 0), locked = of[PART_WAITS + WAIT_LOCK];
    const GPtrArray *sites = ledger_sites(tally->ledger);
    g_autoptr(GArray) targets = ledger_culprits((const site_t *const *)sites->pdata, sites->len, WAIT_LOCK);
    bool is_one_lock = targets->len && g_array_index(targets, culprit_t, 0).time >= nearly_all * locked;
    return tally->job->has_retries || (locked > noticeable * all && !is_one_lock) ||
           of[PART_WAITS + WAIT_PROGRESS] > large * all;
}

/* Of the one-sided operations, or of all messages if those are larger. */
static double mean_bytes(const tally_t *tally)
{
    volume_t all = {0};
    for (int kind = 0; kind < COMMAND_KIND_COUNT; kind++) {
        all.count += tally->operations[kind].count;
        all.bytes += tally->operations[kind].bytes;
    }
    return MAX(all.bytes / (double)MAX(all.count, 1),
               (double)tally->usage->message_bytes / (double)MAX(tally->usage->messages, 1));
}

json_t *document_of_sensitivity(const tally_t *tally)
{
    static const char *const names[QUANTITY_COUNT] = {"latency", "bandwidth", "computation"};
    if (!tally->path)
        return json_null();
    const GArray *links = tally->usage->links;
    const link_usage_t *busiest = links->len ? &g_array_index(links, link_usage_t, 0) : NULL;
    run_loads_t loads = {.workloads = tally->workloads->ranks,
                         .busiest_link = busiest ? busiest->busy : 0,
                         .shares_links = tally->usage->shared_links > 0,
                         .depends_on_order = depends_on_order(tally),
                         .queueing = tally->total.of[PART_WAITS + WAIT_QUEUEING] / MAX(parts_sum(&tally->total, 0), 1),
                         .message_time = busiest ? mean_bytes(tally) / busiest->bandwidth * (double)SIMTIME_SECOND : 0};
    json_t *object = json_object(), *unsure = json_array();
    for (quantity_t quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
        sensitivity_t sensitivity = sensitivity_to(quantity, tally->path, &loads);
        json_object_set_new(object, names[quantity], json_real(sensitivity.value));
        if (sensitivity.is_unsure)
            json_array_append_new(unsure, json_string(names[quantity]));
    }
    json_object_set_new(object, "unsure", unsure);
    return object;
}
