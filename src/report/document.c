#include "report/document.h"

#include "command/calls.h"
#include "config.h"
#include "report/assumptions.h"
#include "report/path_document.h"
#include "report/remedies.h"
#include "report/sentences.h"

enum { LISTED_COSTS = 10, LISTED_CULPRITS = 16, LISTED_BUSIEST = 10000, LINKS_IN_SUMMARY = 3 };

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static json_t *seconds(double picoseconds)
{
    return json_real(parts_seconds(picoseconds));
}

static json_t *whole(double number)
{
    return number < 0x1p62 ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *texts(char *const *strings, guint count)
{
    json_t *array = json_array();
    for (guint i = 0; i < count; i++)
        json_array_append_new(array, page_text(strings[i]));
    return array;
}

static json_t *call_text(unsigned call)
{
    return page_text(call == CALL_NONE ? NULL : call_name(call));
}

static json_t *window_id(const window_group_t *window)
{
    return window ? json_integer(window->index) : json_null();
}

static void set_parts(json_t *object, const parts_t *parts, bool with_zeros)
{
    json_t *time = json_object(), *waits = json_object();
    for (int part = 0; part < PART_COUNT; part++)
        if (part < PART_WAITS || with_zeros || parts->of[part] > 0)
            set(part < PART_WAITS ? time : waits, part_name(part), seconds(parts->of[part]));
    set(time, "waiting", seconds(parts_sum(parts, PART_WAITS)));
    set(object, "time", time);
    set(object, "waits", waits);
}

static void set_setup(json_t *root, const report_request_t *request, const job_t *job)
{
    int count;
    const profile_key_t *keys = profile_keys(&count);
    json_t *values = json_object();
    for (int i = 0; i < count; i++) {
        g_autofree char *value = profile_format(job->profile, &keys[i]);
        set(values, keys[i].name, page_text(value));
    }
    set(root, "command", texts(request->command, request->command ? g_strv_length(request->command) : 0));
    set(root, "replayed", json_boolean(request->replayed));
    set(root, "carrier", page_text(request->carrier));
    set(root, "carrier_reason", page_text(request->carrier_reason));
    set(root, "compute", json_string(job->setup.computes ? "measured" : "none"));
    set(root, "platform", page_text(request->platform));
    set(root, "background", page_text(request->background));
    set(root, "profile", page_text(request->profile));
    set(root, "settings", texts(request->settings, request->settings ? g_strv_length(request->settings) : 0));
    set(root, "profile_values", values);
}

static json_t *describe_root(const root_t *root)
{
    static const char *const kinds[] = {[ROOT_SLOW_LINK] = "slow_link",
                                        [ROOT_SLOW_HOST] = "slow_host",
                                        [ROOT_CROWDED_HOST] = "crowded_host",
                                        [ROOT_RANK] = "late_rank",
                                        [ROOT_WAIT] = "wait"};
    return json_pack("{ss so so so}", "kind", kinds[root->kind], "rank",
                     root->rank == NO_RANK ? json_null() : json_integer(root->rank), "host",
                     page_text(root->host ? root->host : root->slow_link.host), "link",
                     page_text(root->slow_link.link));
}

static json_t *list_costs(const tally_t *tally)
{
    json_t *array = json_array();
    g_auto(root_t) root = root_find(tally);
    g_autoptr(GArray) costs = costs_largest(tally, &root, LISTED_COSTS);
    for (guint i = 0; i < costs->len; i++) {
        const cost_t *cost = &g_array_index(costs, cost_t, i);
        const site_t *site = cost->part == PART_COMPUTATION ? &(site_t){0} : cost->site;
        g_autofree char *sentence = sentence_of_cost(cost, &root, tally), *remedy = remedy_of_cost(cost, &root, tally);
        json_array_append_new(array, json_pack("{ss so sf so so so so so so so}", "part", part_name(cost->part),
                                               "seconds", seconds(cost->time), "share", cost->share, "part_seconds",
                                               seconds(cost->part_time), "call", call_text(site->call), "source",
                                               page_text(site->source), "function", page_text(site->function), "cause",
                                               cost->is_root ? describe_root(&root) : json_null(), "sentence",
                                               page_text(sentence), "remedy", page_text(remedy)));
    }
    return array;
}

static json_t *list_operations(const tally_t *tally)
{
    json_t *object = json_object();
    for (const operation_name_t *named = tally_operation_names; named->name; named++)
        set(object, named->name,
            json_pack("{sI so}", "count", (json_int_t)tally->operations[named->kind].count, "bytes",
                      whole(tally->operations[named->kind].bytes)));
    return object;
}

static json_t *list_files(const file_tally_t *files)
{
    return json_pack("{s{sI so} s{sI so}}", "read", "count", (json_int_t)files->reads.count, "bytes",
                     whole(files->reads.bytes), "write", "count", (json_int_t)files->writes.count, "bytes",
                     whole(files->writes.bytes));
}

static json_t *list_calls(const tally_t *tally)
{
    json_t *array = json_array();
    g_autoptr(GArray) calls = tally_calls(tally);
    for (guint i = 0; i < calls->len; i++) {
        const call_tally_t *call = &g_array_index(calls, call_tally_t, i);
        json_array_append_new(array, json_pack("{ss sI sb so}", "call", call_name(call->call), "count",
                                               (json_int_t)call->count, "polled", call->polled, "seconds",
                                               seconds(call->time)));
    }
    return array;
}

static json_t *list_culprits(const site_t *site)
{
    json_t *object = json_object();
    for (int cause = 0; cause < WAIT_COUNT; cause++) {
        if (!site->culprits[cause])
            continue;
        json_t *array = json_array();
        g_autoptr(GArray) culprits = ledger_culprits(&site, 1, cause);
        for (guint i = 0; i < MIN(culprits->len, LISTED_CULPRITS); i++) {
            const culprit_t *culprit = &g_array_index(culprits, culprit_t, i);
            json_array_append_new(array,
                                  json_pack("{si so}", "rank", culprit->rank, "seconds", seconds(culprit->time)));
        }
        set(object, part_name(PART_WAITS + cause), array);
    }
    return object;
}

static json_t *list_frames(const call_path_t *path)
{
    json_t *array = json_array();
    for (int i = 0; path && i < path->count; i++) {
        const frame_t *frame = &path->frames[i];
        json_array_append_new(array, json_pack("{so so so sb}", "function", page_text(frame->function), "source",
                                               page_text(frame->source), "address", page_text(frame->address), "user",
                                               frame->is_user));
    }
    return array;
}

static int compare_sites(const void *left, const void *right)
{
    double a = parts_sum(&(*(site_t *const *)left)->parts, PART_SOFTWARE);
    double b = parts_sum(&(*(site_t *const *)right)->parts, PART_SOFTWARE);
    return (a < b) - (a > b);
}

static json_t *list_sites(const tally_t *tally)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    g_ptr_array_extend(sites, (GPtrArray *)ledger_sites(tally->ledger), NULL, NULL);
    g_ptr_array_sort(sites, compare_sites);
    json_t *array = json_array();
    for (guint i = 0; i < sites->len; i++) {
        const site_t *site = sites->pdata[i];
        if (!site_is_used(site))
            continue;
        json_t *object =
            json_pack("{si so so so sI sb sI so}", "id", site->index, "call", call_text(site->call), "source",
                      page_text(site->source), "window", window_id(site->window), "count", (json_int_t)site->calls,
                      "polled", site->polled, "operations", (json_int_t)site->operations, "bytes", whole(site->bytes));
        set(object, "function", page_text(site->function));
        set(object, "path", list_frames(site->path));
        set_parts(object, &site->parts, false);
        set(object, "waited_for", list_culprits(site));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *list_windows(const tally_t *tally)
{
    const GPtrArray *windows = ledger_windows(tally->ledger), *sites = ledger_sites(tally->ledger);
    g_autofree site_t *sums = g_new0(site_t, windows->len);
    for (guint i = 0; i < sites->len; i++) {
        const site_t *site = sites->pdata[i];
        if (!site->window)
            continue;
        site_t *sum = &sums[site->window->index];
        sum->operations += site->operations;
        sum->bytes += site->bytes;
        parts_add(&sum->parts, &site->parts);
    }
    json_t *array = json_array();
    for (guint i = 0; i < windows->len; i++) {
        const window_group_t *window = windows->pdata[i];
        json_t *object = json_pack("{so so si si sI so}", "name", page_text(window->name), "created_at",
                                   page_text(window->created_at), "first", window->first, "count", window->count,
                                   "operations", (json_int_t)sums[i].operations, "bytes", whole(sums[i].bytes));
        set_parts(object, &sums[i].parts, false);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *list_locks(const tally_t *tally)
{
    json_t *array = json_array();
    g_autoptr(GPtrArray) locks = locks_busiest(tally->locks);
    for (guint i = 0; i < MIN(locks->len, LISTED_BUSIEST); i++) {
        const lock_t *lock = locks->pdata[i];
        json_array_append_new(array,
                              json_pack("{so si si so}", "window", window_id(lock->window), "rank", lock->rank,
                                        "longest_queue", lock->longest, "queued_seconds", seconds(lock->queued)));
    }
    return array;
}

static json_t *list_traffic(const tally_t *tally)
{
    json_t *cells = json_array();
    for (int i = 0; i < tally->groups * tally->groups; i++)
        if (tally->traffic[i].count)
            json_array_append_new(cells,
                                  json_pack("[ii I o]", i / tally->groups * tally->group_size,
                                            i % tally->groups * tally->group_size, (json_int_t)tally->traffic[i].count,
                                            whole(tally->traffic[i].bytes)));
    return json_pack("{si so}", "ranks_per_group", tally->group_size, "cells", cells);
}

/* The busiest of the shared links, and the busiest of the others. */
static json_t *list_links(const usage_t *usage, guint most)
{
    json_t *array = json_array();
    guint listed[2] = {0};
    for (guint i = 0; i < usage->links->len; i++) {
        const link_usage_t *link = &g_array_index(usage->links, link_usage_t, i);
        if (listed[link_is_shared(link)]++ >= most)
            continue;
        json_array_append_new(array, json_pack("{so si sf sf sI sf sI sf}", "name", page_text(link->name), "tier",
                                               link->tier, "bandwidth", link->bandwidth, "latency", link->latency,
                                               "bytes", (json_int_t)link->bytes, "load", usage_load(usage, link->busy),
                                               "background_bytes", (json_int_t)link->background_bytes,
                                               "background_load", usage_load(usage, link->background_busy)));
    }
    return array;
}

static json_t *list_nics(const usage_t *usage, const host_t *hosts)
{
    json_t *array = json_array();
    for (guint i = 0; i < MIN(usage->nics->len, LISTED_BUSIEST); i++) {
        const host_usage_t *host = &g_array_index(usage->nics, host_usage_t, i);
        const nic_usage_t *nic = &host->usage;
        json_array_append_new(
            array, json_pack("{so sI sI sI sI sf sf so}", "host", page_text(hosts[host->host].name), "messages",
                             (json_int_t)nic->messages, "bytes_sent", (json_int_t)nic->bytes_sent, "bytes_received",
                             (json_int_t)nic->bytes_received, "atomics", (json_int_t)nic->atomics, "message_load",
                             usage_load(usage, nic->busy), "atomics_load", usage_load(usage, nic->atomics_busy),
                             "queued_seconds", seconds((double)nic->queued)));
    }
    return array;
}

/* Columns take far less room than an object for each rank. */
static json_t *list_ranks(const tally_t *tally, const host_t *hosts)
{
    const job_setup_t *setup = &tally->job->setup;
    json_t *names = json_array(), *totals = json_array(), *waited_for = json_array();
    for (int rank = 0; rank < setup->ranks; rank++) {
        json_array_append_new(names, page_text(hosts[setup->host_of[rank]].name));
        json_array_append_new(totals, seconds(parts_sum(&tally->ranks[rank].parts, 0)));
        json_array_append_new(waited_for, seconds(tally->ranks[rank].waited_for));
    }
    json_t *object = json_pack("{so so so}", "host", names, "seconds", totals, "waited_for", waited_for);
    json_t *waits = json_object();
    for (int part = 0; part < PART_COUNT; part++) {
        if (part >= PART_WAITS && tally->total.of[part] == 0)
            continue;
        json_t *column = json_array();
        for (int rank = 0; rank < setup->ranks; rank++)
            json_array_append_new(column, seconds(tally->ranks[rank].parts.of[part]));
        set(part < PART_WAITS ? object : waits, part_name(part), column);
    }
    set(object, "waits", waits);
    return object;
}

/* A trace does not tell how noisy its computation was. */
static void set_trust(json_t *root, const report_request_t *request, const tally_t *tally)
{
    const measured_t *measured = &tally->job->setup.source->measured;
    bool is_known = measured->has_doubts || !tally->job->setup.computes;
    g_autoptr(GPtrArray) assumptions = assumptions_list(request, tally);
    set(root, "uncertainty_seconds", is_known ? json_real(simtime_to_seconds(tally->doubt.all)) : json_null());
    set(root, "assumptions", texts((char **)assumptions->pdata, assumptions->len));
    g_autofree char *digest = g_strdup_printf("%016" G_GINT64_MODIFIER "x", request->computation_digest);
    set(root, "measurement",
        measured->has_doubts
            ? json_pack("{si so ss? sb so sf sf}", "passes", measured->passes, "file", page_text(request->computation),
                        "digest", request->computation_digest ? digest : NULL, "reused", measured->reuses, "factors",
                        page_text(request->factors), "recalled_share", measured->recalled_share,
                        "own_uncertainty_seconds",
                        simtime_to_seconds(request->computation ? tally->doubt.fresh : tally->doubt.all))
            : json_null());
}

static void set_placement(json_t *root, const placement_request_t *placement)
{
    static const char *const orders[] = {
        [PLACEMENT_BLOCK] = "block", [PLACEMENT_ROUND_ROBIN] = "round-robin", [PLACEMENT_RANDOM] = "random"};
    set(root, "placement", json_string(orders[placement->order]));
    set(root, "ppn", placement->ranks_per_host ? json_integer(placement->ranks_per_host) : json_null());
    set(root, "hostfile", page_text(placement->hostfile));
    set(root, "seed", json_integer(placement->seed));
}

json_t *document_make(const report_request_t *request, const tally_t *tally)
{
    const job_t *job = tally->job;
    const usage_t *usage = tally->usage;
    const GPtrArray *caveats = job->setup.source->caveats;
    int host_count;
    const host_t *hosts = topology_hosts(job->setup.topology, &host_count);

    json_t *root =
        json_pack("{si ss si si sf sf}", "format", DOCUMENT_FORMAT, "version", PACKAGE_VERSION, "ranks",
                  job->setup.ranks, "hosts", (int)usage->nics->len, "simulated_seconds",
                  simtime_to_seconds(tally->predicted), "whole_run_seconds", simtime_to_seconds(tally->whole_run));
    set(root, "region",
        tally->region_ranks ? json_pack("{si sf}", "ranks", tally->region_ranks, "start_seconds",
                                        simtime_to_seconds(tally->region_start))
                            : json_null());
    if (request->races)
        set(root, "races", json_incref(races_finish(request->races)));
    set(root, "caveats", caveats ? texts((char **)caveats->pdata, caveats->len) : json_array());
    set_trust(root, request, tally);
    set_parts(root, &tally->total, true);
    set(root, "costs", list_costs(tally));
    set(root, "critical_path", document_of_path(tally, tally->ranks != NULL));
    set(root, "sensitivity", document_of_sensitivity(tally));
    set(root, "operations", list_operations(tally));
    set(root, "files", list_files(&tally->files));
    set(root, "calls", list_calls(tally));
    set_setup(root, request, job);
    set_placement(root, &request->placement);
    set(root, "network",
        json_pack("{sI sI si si}", "messages", (json_int_t)usage->messages, "bytes", (json_int_t)usage->message_bytes,
                  "links_used", (int)usage->links->len, "links_shared", usage->shared_links));
    set(root, "links", list_links(usage, tally->ranks ? LISTED_BUSIEST : LINKS_IN_SUMMARY));
    if (!tally->ranks)
        return root;
    set(root, "nics", list_nics(usage, hosts));
    set(root, "sites", list_sites(tally));
    set(root, "windows", list_windows(tally));
    set(root, "locks", list_locks(tally));
    set(root, "longest_waits", longest_waits_list(&tally->longest_waits));
    set(root, "traffic", list_traffic(tally));
    set(root, "per_rank", list_ranks(tally, hosts));
    if (tally->timeline)
        set(root, "timeline", timeline_finish(tally->timeline));
    return root;
}

json_t *document_make_partial(const report_request_t *request, const tally_t *tally, const char *reason,
                              char **findings)
{
    static const char *const of_the_whole[] = {"simulated_seconds", "whole_run_seconds", "critical_path",
                                               "sensitivity"};
    g_autoptr(json_t) whole_document = document_make(request, tally);
    json_t *root =
        json_pack("{si s{so sf so}}", "format", DOCUMENT_FORMAT, "partial", "reason", page_text(reason), "seconds",
                  simtime_to_seconds(tally->whole_run), "findings", texts(findings, g_strv_length(findings)));
    json_object_update(root, whole_document);
    for (size_t i = 0; i < G_N_ELEMENTS(of_the_whole); i++)
        json_object_del(root, of_the_whole[i]);
    set(root, "uncertainty_seconds", json_null());
    json_array_insert_new(json_object_get(root, "caveats"), 0,
                          json_string("This report is partial, and gives no time for the program. It leaves out the "
                                      "calls that had not returned when the run stopped."));
    return root;
}
