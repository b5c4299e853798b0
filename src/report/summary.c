#include "report/summary.h"

#include "command/calls.h"
#include "report/assumptions.h"
#include "report/costs.h"

#include <inttypes.h>

enum { SHOWN_COSTS = 3, SHOWN_CALLS = 6, SHOWN_SHARED_LINKS = 3 };

/* Names come from the user's program and files, and must not steer the terminal. */
G_GNUC_PRINTF(2, 3) static void add_line(GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_utf8_make_valid(raw, -1);
    for (const char *at = line; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(text, g_unichar_iscntrl(g_utf8_get_char(at)) ? '?' : g_utf8_get_char(at));
    g_string_append_c(text, '\n');
}

static unit_text_t time_text(double picoseconds)
{
    return units_format(parts_seconds(picoseconds), UNIT_TIME);
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void add_headline(GString *text, const tally_t *tally)
{
    int ranks = tally->job->setup.ranks, hosts = (int)tally->usage->nics->len;
    add_line(text, "rmasim: predicted time %s, for %d rank%s on %d host%s",
             assumptions_round(tally, tally->predicted).text, ranks, plural(ranks), hosts, plural(hosts));
    if (tally->doubt.all > 0)
        add_line(text, "  The uncertainty is %s, or %s, from measuring computation on this machine.",
                 assumptions_round(tally, tally->doubt.all).text,
                 costs_percent((double)tally->doubt.all / (double)tally->predicted).text);
    if (!tally->region_ranks)
        return;
    g_autofree char *some = g_strdup_printf(" on %d of the ranks", tally->region_ranks);
    add_line(text, "  This covers only the region that MPI_Pcontrol marks%s. The whole run takes %s.",
             tally->region_ranks < ranks ? some : "", assumptions_round(tally, tally->whole_run).text);
}

static void add_costs(GString *text, const tally_t *tally)
{
    g_autoptr(GArray) costs = costs_largest(tally, SHOWN_COSTS);
    bool has_address = false;
    for (guint i = 0; i < costs->len; i++) {
        const cost_t *cost = &g_array_index(costs, cost_t, i);
        add_line(text, "  * %s", cost->sentence);
        bool repeats = false;
        for (guint before = 0; before < i; before++)
            repeats |= g_array_index(costs, cost_t, before).remedy == cost->remedy;
        if (cost->remedy && !repeats)
            add_line(text, "    %s", cost->remedy);
        has_address |= strstr(cost->sentence, "+0x") != NULL;
    }
    if (has_address)
        add_line(text, "  Addresses stand for source lines in code that was compiled without -g.");
}

static void add_calls(GString *text, const tally_t *tally)
{
    g_autoptr(GArray) calls = tally_calls(tally);
    int ranks = tally->region_ranks ? tally->region_ranks : tally->job->setup.ranks;
    double all = parts_sum(&tally->total, 0), left = parts_sum(&tally->total, PART_SOFTWARE);
    if (left <= 0)
        return;
    g_string_append_c(text, '\n');
    add_line(text, "  %-26s %12s %12s %8s", "Time in MPI", "calls", "per rank", "share");
    for (guint i = 0; i < MIN(calls->len, SHOWN_CALLS) && g_array_index(calls, call_tally_t, i).time > 0; i++) {
        const call_tally_t *call = &g_array_index(calls, call_tally_t, i);
        g_autofree char *count =
            call->count ? g_strdup_printf("%" PRId64 "%s", call->count, call->polled ? "+" : "") : g_strdup("polls");
        add_line(text, "  %-26s %12s %12s %8s", call_name(call->call), count, time_text(call->time / ranks).text,
                 costs_percent(call->time / all).text);
        left -= call->time;
    }
    if (calls->len > SHOWN_CALLS && g_array_index(calls, call_tally_t, SHOWN_CALLS).time > 0)
        add_line(text, "  %-26s %12s %12s %8s", "others", "", time_text(left / ranks).text,
                 costs_percent(left / all).text);
}

static void add_time(GString *text, const parts_t *total)
{
    double all = parts_sum(total, 0);
    if (all > 0)
        add_line(text, "  Time       computation %s, MPI software %s, transfer %s, waiting %s",
                 costs_percent(total->of[PART_COMPUTATION] / all).text,
                 costs_percent(total->of[PART_SOFTWARE] / all).text, costs_percent(total->of[PART_TRANSFER] / all).text,
                 costs_percent(parts_sum(total, PART_WAITS) / all).text);
}

static void add_operations(GString *text, const tally_t *tally)
{
    g_autoptr(GString) kinds = g_string_new(NULL);
    volume_t all = {0};
    for (const operation_name_t *named = tally_operation_names; named->name; named++) {
        const volume_t *volume = &tally->operations[named->kind];
        if (volume->count)
            g_string_append_printf(kinds, "%s %" PRId64 " %s", all.count ? "," : ":", volume->count, named->name);
        all.count += volume->count;
        all.bytes += volume->bytes;
    }
    add_line(text, "  One-sided  %" PRId64 " operation%s with %s%s", all.count, plural(all.count),
             units_format(all.bytes, UNIT_SIZE).text, kinds->str);
}

static void add_files(GString *text, const tally_t *tally)
{
    const volume_t *reads = &tally->files.reads, *writes = &tally->files.writes;
    double all = parts_sum(&tally->total, 0), waited = tally->total.of[PART_WAITS + WAIT_STORAGE];
    if (tally->files.are_used)
        add_line(text,
                 "  Files      %" PRId64 " read%s with %s, %" PRId64 " write%s with %s; waiting for storage takes %s",
                 reads->count, plural(reads->count), units_format(reads->bytes, UNIT_SIZE).text, writes->count,
                 plural(writes->count), units_format(writes->bytes, UNIT_SIZE).text,
                 costs_percent(all > 0 ? waited / all : 0).text);
}

static void add_network(GString *text, const report_request_t *request, const usage_t *usage)
{
    const link_usage_t *links = (const link_usage_t *)usage->links->data;
    g_autofree char *busiest =
        usage->links->len ? g_strdup_printf("; the busiest link, \"%s\", is in use %s of the time", links->name,
                                            costs_percent(usage_load(usage, links->busy + links->background_busy)).text)
                          : g_strdup("");
    add_line(text, "  Network    %" PRId64 " message%s with %s%s", usage->messages, plural(usage->messages),
             units_format((double)usage->message_bytes, UNIT_SIZE).text, busiest);
    if (!request->background)
        return;
    if (usage->shared_links)
        add_line(text, "  Background %s: %d link%s shared", request->background, usage->shared_links,
                 plural(usage->shared_links));
    else
        add_line(text, "  Background %s: no link shared", request->background);
    for (guint i = 0, shown = 0; i < usage->links->len && shown < SHOWN_SHARED_LINKS; i++) {
        if (!link_is_shared(&links[i]))
            continue;
        add_line(text, "             %s: this job %s of the time, the background %s", links[i].name,
                 costs_percent(usage_load(usage, links[i].busy)).text,
                 costs_percent(usage_load(usage, links[i].background_busy)).text);
        shown++;
    }
}

static void add_setup(GString *text, const report_request_t *request, const tally_t *tally)
{
    const job_t *job = tally->job;
    g_autofree char *model = profile_format(job->profile, profile_find_key("net.model", NULL));
    g_autofree char *routing = profile_format(job->profile, profile_find_key("net.routing", NULL));
    g_autofree char *settings = request->settings ? g_strjoinv(", ", request->settings) : NULL;
    add_line(text, "  Platform   %s; %s model, %s routing", request->platform ? request->platform : "the built-in star",
             model, routing);
    add_line(text, "  Profile    %s%s%s%s", request->profile, settings ? " with " : "", settings ? settings : "",
             job->setup.computes ? "" : "; computation is not measured");
    g_autoptr(GPtrArray) assumptions = assumptions_list(request, tally);
    for (guint i = 0; i < assumptions->len; i++)
        add_line(text, "  Basis      %s", (const char *)assumptions->pdata[i]);
    const GPtrArray *caveats = job->setup.source->caveats;
    for (guint i = 0; caveats && i < caveats->len; i++)
        add_line(text, "  Note       %s", (const char *)caveats->pdata[i]);
}

char *summary_make(const report_request_t *request, const tally_t *tally)
{
    GString *text = g_string_new(NULL);
    add_headline(text, tally);
    add_costs(text, tally);
    add_calls(text, tally);
    g_string_append_c(text, '\n');
    add_time(text, &tally->total);
    add_operations(text, tally);
    add_files(text, tally);
    add_network(text, request, tally->usage);
    add_setup(text, request, tally);
    return g_string_free(text, FALSE);
}
