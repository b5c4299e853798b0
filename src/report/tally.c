#include "report/tally.h"

#include "command/calls.h"
#include "engine/region.h"

enum { MAX_GROUPS = 256 };
/* The critical path slows the engine. For a summary alone it is given up after some tens of thousands of messages,
 * unless it may have to show a slow link. */
enum { SUMMARY_NODES = 600000, SUMMARY_COMMANDS = SUMMARY_NODES / 10 };

static void count_details(tally_t *tally, const site_t *site, const record_t *record)
{
    const command_t *command = &record->order->command;
    parts_add_record(&tally->ranks[record->rank].parts, record);
    longest_waits_note(&tally->longest_waits, record, site);
    for (int cause = 0; record->waited && !record->outside && cause < WAIT_COUNT; cause++)
        if (record->waits[cause] && record_culprit(record, cause) != NO_RANK)
            tally->ranks[record_culprit(record, cause)].waited_for += (double)record->waits[cause];
    if (command_is_operation(command->kind)) {
        volume_t *cell =
            &tally->traffic[record->rank / tally->group_size * tally->groups + record->peer / tally->group_size];
        cell->count++;
        cell->bytes += (double)command->bytes;
    }
}

static void count_file(file_tally_t *files, const command_t *command)
{
    files->are_used = true;
    if (!command_has(command->kind, TRAIT_MOVES_FILE_DATA))
        return;
    volume_t *volume = command_has(command->kind, TRAIT_WRITES_FILE) ? &files->writes : &files->reads;
    volume->count++;
    volume->bytes += (double)command->bytes;
}

static void count(tally_t *tally, site_t *site, const record_t *record)
{
    const command_t *command = &record->order->command;
    ledger_count(tally->ledger, site, record);
    workloads_note(tally->workloads, record);
    tally->has_stated |= command->kind == COMMAND_COMPUTE && command->flags & FLAG_STATED;
    tally->has_slept |= command->kind == COMMAND_SLEEP;
    if (command_is_operation(command->kind)) {
        tally->operations[command->kind].count++;
        tally->operations[command->kind].bytes += (double)command->bytes;
    }
    if (command_family(command->kind) == FAMILY_FILE)
        count_file(&tally->files, command);
    if (tally->ranks)
        count_details(tally, site, record);
}

static void show_queues(tally_t *tally)
{
    if (tally->timeline)
        timeline_note_queues(tally->timeline, tally->job->events->now, tally->inside ? locks_waiting(tally->locks) : 0,
                             locks_longest(tally->locks));
}

static void void_the_past(tally_t *tally)
{
    int ranks = tally->job->setup.ranks;
    tally->opened = true;
    tally->region_start = tally->job->events->now;
    tally->inside = 0;
    g_free(tally->regions);
    tally->regions = g_new0(rank_region_t, ranks);
    ledger_reset(tally->ledger);
    if (tally->path)
        critical_path_reset(tally->path);
    workloads_free(tally->workloads);
    tally->workloads = workloads_new(ranks);
    if (tally->uncertainty)
        uncertainty_reset(tally->uncertainty);
    tally->has_stated = tally->has_slept = false;
    usage_free(tally->usage);
    tally->usage = usage_new(tally->job);
    memset(tally->operations, 0, sizeof tally->operations);
    tally->files = (file_tally_t){0};
    if (tally->ranks) {
        memset(tally->ranks, 0, ranks * sizeof *tally->ranks);
        memset(tally->traffic, 0, tally->groups * tally->groups * sizeof *tally->traffic);
        locks_reset(tally->locks);
        tally->longest_waits = (longest_waits_t){0};
    }
    if (tally->timeline)
        timeline_restart(tally->timeline, tally->region_start);
}

static void follow_path(tally_t *tally, rank_region_t *region)
{
    if (region->inside)
        region->opened_at = tally->job->events->now;
    else
        critical_path_leave(tally->path, region->opened_at, region->time);
    if (region->inside && tally->inside == 1)
        critical_path_resume(tally->path);
    else if (tally->inside == 0)
        critical_path_pause(tally->path);
}

static void follow_region(tally_t *tally, const record_t *record)
{
    bool opens = region_opens(&record->order->command);
    if (!opens && !region_closes(&record->order->command))
        return;
    if (opens && !tally->opened)
        void_the_past(tally);
    if (!tally->regions) {
        tally->regions = g_new0(rank_region_t, tally->job->setup.ranks);
        for (int rank = 0; rank < tally->job->setup.ranks; rank++)
            tally->regions[rank] = (rank_region_t){.inside = true, .entered = true};
    }
    rank_region_t *region = &tally->regions[record->rank];
    if (region->inside == opens)
        return;
    region->inside = opens;
    region->entered = true;
    region->time += opens ? -record->ended : record->ended;
    tally->inside += opens ? 1 : -1;
    if (tally->path)
        follow_path(tally, region);
    usage_run(tally->usage, tally->inside > 0);
    show_queues(tally);
}

static void notice_end_of_chains(tally_t *tally)
{
    if (!tally->job->events->chains)
        g_clear_pointer(&tally->path, critical_path_free);
}

static void command_done(observer_t *observer, const record_t *record)
{
    tally_t *tally = (tally_t *)observer;
    command_kind_t kind = record->order->command.kind;
    if (tally_is_past_the_end(tally->job, kind))
        return;
    notice_end_of_chains(tally);
    site_t *site = ledger_find(tally->ledger, record);
    bool inside = !tally->regions || tally->regions[record->rank].inside;
    simtime_t noise = tally->uncertainty ? uncertainty_note(tally->uncertainty, record, inside) : 0;
    if (inside) {
        count(tally, site, record);
        site->noise += (double)noise;
    }
    if (tally->timeline)
        timeline_add(tally->timeline, record, inside ? site : NULL);
    if (kind == COMMAND_REGION)
        follow_region(tally, record);
    if (tally->path)
        critical_path_note_command(tally->path, kind == COMMAND_FINALIZE);
}

static void prepare(observer_t *observer, int rank)
{
    prefetch(&((tally_t *)observer)->workloads->ranks[rank], 1);
}

static void lock_queue(observer_t *observer, simtime_t now G_GNUC_UNUSED, int number, int rank, int length)
{
    tally_t *tally = (tally_t *)observer;
    const window_group_t *window = ledger_window(tally->ledger, number);
    if (!window)
        return;
    locks_note(tally->locks, usage_clock(tally->usage), window, number, rank, length);
    show_queues(tally);
}

static critical_path_t *new_path(job_t *job, detail_t detail)
{
    bool is_bounded = detail == DETAIL_SUMMARY && !network_has_odd_links(job->setup.network);
    if (is_bounded && job->setup.source->length > SUMMARY_COMMANDS)
        return NULL;
    critical_path_t *path = critical_path_new(job);
    if (is_bounded)
        chains_bound(job->events->chains, SUMMARY_NODES);
    return path;
}

tally_t *tally_new(job_t *job, detail_t detail)
{
    int ranks = job->setup.ranks;
    tally_t *tally = g_new(tally_t, 1);
    *tally = (tally_t){.observer = {.command_done = command_done, .prepare = prepare},
                       .job = job,
                       .ledger = ledger_new(job->setup.source, ranks),
                       .usage = usage_new(job),
                       .path = new_path(job, detail),
                       .workloads = workloads_new(ranks),
                       .inside = ranks,
                       .group_size = (ranks + MAX_GROUPS - 1) / MAX_GROUPS};
    tally->groups = (ranks + tally->group_size - 1) / tally->group_size;
    if (job->setup.source->measured.has_doubts)
        tally->uncertainty = uncertainty_new(job);
    if (detail >= DETAIL_JSON) {
        tally->observer.lock_queue = lock_queue;
        tally->ranks = g_new0(rank_tally_t, ranks);
        tally->locks = locks_new();
        tally->traffic = g_new0(volume_t, tally->groups * tally->groups);
    }
    if (detail >= DETAIL_PAGE)
        tally->timeline = timeline_new(ranks, tally->group_size);
    job_observe(job, &tally->observer);
    return tally;
}

void tally_free(tally_t *tally)
{
    ledger_free(tally->ledger);
    usage_free(tally->usage);
    g_clear_pointer(&tally->path, critical_path_free);
    workloads_free(tally->workloads);
    g_free(tally->regions);
    g_free(tally->ranks);
    g_free(tally->traffic);
    g_clear_pointer(&tally->uncertainty, uncertainty_free);
    g_clear_pointer(&tally->locks, locks_free);
    g_clear_pointer(&tally->timeline, timeline_free);
    g_free(tally);
}

void tally_finish(tally_t *tally)
{
    const job_t *job = tally->job;
    notice_end_of_chains(tally);
    tally->whole_run = job->finalizing == job->setup.ranks ? job->finish : job->events->now;
    tally->predicted = tally->regions ? 0 : tally->whole_run;
    simtime_t opened_at = 0;
    for (int rank = 0; tally->regions && rank < job->setup.ranks; rank++) {
        const rank_region_t *region = &tally->regions[rank];
        simtime_t total = region->time + (region->inside ? tally->whole_run : 0);
        tally->region_ranks += region->entered;
        opened_at = total > tally->predicted ? region->opened_at : opened_at;
        tally->predicted = MAX(tally->predicted, total);
    }
    if (tally->path)
        critical_path_finish(tally->path, opened_at, tally->predicted, tally->whole_run);
    if (tally->uncertainty) {
        doubt_t doubt = uncertainty_total(tally->uncertainty);
        tally->doubt = (doubt_t){MIN(doubt.all, tally->predicted), MIN(doubt.fresh, tally->predicted)};
    }
    usage_finish(tally->usage, tally->whole_run);
    const GPtrArray *sites = ledger_sites(tally->ledger);
    for (guint i = 0; i < sites->len; i++)
        parts_add(&tally->total, &((const site_t *)sites->pdata[i])->parts);
}

static int compare_calls(const void *left, const void *right)
{
    const call_tally_t *a = left, *b = right;
    return (a->time < b->time) - (a->time > b->time);
}

GArray *tally_calls(const tally_t *tally)
{
    call_tally_t sums[CALL_COUNT] = {0};
    const GPtrArray *sites = ledger_sites(tally->ledger);
    for (guint i = 0; i < sites->len; i++) {
        const site_t *site = sites->pdata[i];
        call_tally_t *sum = &sums[site->call < CALL_COUNT ? site->call : CALL_NONE];
        sum->call = site->call;
        sum->count += site->calls;
        sum->polled |= site->polled;
        sum->time += parts_sum(&site->parts, PART_SOFTWARE);
    }
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(call_tally_t));
    for (int call = CALL_NONE + 1; call < CALL_COUNT; call++)
        if (sums[call].count || sums[call].polled)
            g_array_append_val(calls, sums[call]);
    g_array_sort(calls, compare_calls);
    return calls;
}

const operation_name_t tally_operation_names[] = {{COMMAND_PUT, "put"},
                                                  {COMMAND_GET, "get"},
                                                  {COMMAND_ACCUMULATE, "accumulate"},
                                                  {COMMAND_GET_ACCUMULATE, "get_accumulate"},
                                                  {COMMAND_FETCH_AND_OP, "fetch_and_op"},
                                                  {COMMAND_COMPARE_AND_SWAP, "compare_and_swap"},
                                                  {0}};
