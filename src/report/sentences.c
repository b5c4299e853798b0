#include "report/sentences.h"

#include "command/calls.h"

#include <math.h>

/* The shares of a cost from which a rank, window or line is called its cause, and its main cause. */
static const double NEARLY_ALL = 0.95, MOST = 0.55;

/* What follows "is spent": `general`, or `before`, a rank, and `after`. */
typedef struct {
    const char *general, *before, *after;
} wording_t;

static const wording_t wordings[PART_COUNT] = {
    [PART_SOFTWARE] = {"in the MPI library's own code"},
    [PART_TRANSFER] = {"on messages in transit"},
    [PART_WAITS + WAIT_LOCK] = {"waiting for the locks", "waiting for the lock that guards", "'s part"},
    [PART_WAITS + WAIT_PROGRESS] = {"waiting for other ranks to call MPI and make progress", "waiting for",
                                    " to call MPI and make progress"},
    [PART_WAITS + WAIT_TARGET_BUSY] = {"waiting for targets to serve earlier requests", "waiting for",
                                       " to serve earlier requests"},
    [PART_WAITS + WAIT_FENCE] = {"waiting for late ranks at the fence", "waiting for", " to reach the fence"},
    [PART_WAITS + WAIT_LATE_POST] = {"waiting for late posts", "waiting for the late post of", ""},
    [PART_WAITS + WAIT_LATE_COMPLETE] = {"waiting for late completes", "waiting for the late complete of", ""},
    [PART_WAITS +
        WAIT_WINDOW_CREATE] = {"waiting for late ranks to create a window", "waiting for", " to create a window"},
    [PART_WAITS + WAIT_WINDOW_FREE] = {"waiting for late ranks to free a window", "waiting for", " to free a window"},
    [PART_WAITS + WAIT_LATE_SENDER] = {"waiting for late senders", "waiting for", " to send"},
    [PART_WAITS + WAIT_LATE_RECEIVER] = {"waiting for late receivers", "waiting for", " to receive"},
    [PART_WAITS +
        WAIT_COLLECTIVE] = {"waiting for late ranks at a collective", "waiting for", " to reach a collective"},
    [PART_WAITS + WAIT_QUEUEING] = {"waiting for messages that queue at NICs and links",
                                    "waiting for messages that queue on the way to or from", ""},
    [PART_WAITS + WAIT_MEMORY] = {"waiting for cache lines or memory that other ranks of the host are using"},
    [PART_WAITS + WAIT_STORAGE] = {"waiting for the file system"},
    [PART_WAITS + WAIT_POLLING] = {"polling, with nothing to find", "polling, and so waiting for", ""},
    [PART_WAITS + WAIT_FINALIZE] = {"waiting for other ranks to finish", "waiting for", " to finish"},
};

static unit_text_t ratio_text(double ratio)
{
    unit_text_t result;
    g_ascii_formatd(result.text, sizeof result.text, ratio < 99.5 ? "%.3g" : "%.0f",
                    ratio < 2    ? round(ratio * 100) / 100
                    : ratio < 10 ? round(ratio * 10) / 10
                                 : round(ratio));
    return result;
}

static void append_window(GString *text, const char *preposition, const window_group_t *window)
{
    g_string_append_printf(text, " %s window ", preposition);
    if (window->name) {
        g_string_append_printf(text, "\"%s\"", window->name);
        return;
    }
    g_string_append_printf(text, "%d", window->first);
    if (window->count > 1)
        g_string_append_printf(text, " and %d like it", window->count - 1);
    if (window->created_at)
        g_string_append_printf(text, " (from %s)", window->created_at);
}

static void append_call(GString *text, const char *preposition, const site_t *site)
{
    if (site->call == CALL_NONE)
        return;
    g_string_append_printf(text, "%s %s", preposition, call_name(site->call));
    if (call_path_beneath(site->path))
        g_string_append_printf(text, " under %s", call_path_beneath(site->path));
    if (site->source)
        g_string_append_printf(text, " at %s", site->source);
}

static void append_place(GString *text, const cost_t *cost)
{
    double share = cost->line_time / (cost->time - cost->lateness);
    append_call(text, share >= NEARLY_ALL ? ", in" : share >= MOST ? ", mostly in" : ", above all in", cost->site);
}

static void append_bottleneck(GString *text, const bottleneck_t *place)
{
    if (place->link)
        g_string_append_printf(text, "link \"%s\"", place->link);
    else
        g_string_append(text, "NIC");
    if (place->host)
        g_string_append_printf(text, " of host \"%s\"", place->host);
}

/* Such as "waiting for rank 3 to reach the fence of window 0". */
static void append_part(GString *text, const cost_t *cost, int rank)
{
    const wording_t *wording = &wordings[cost->part];
    bool names_rank = rank != NO_RANK && wording->before, is_lock = cost->part == PART_WAITS + WAIT_LOCK;
    if (names_rank)
        g_string_append_printf(text, "%s rank %d%s", wording->before, rank, wording->after);
    else
        g_string_append(text, wording->general);
    if (!is_lock && cost->part != PART_WAITS + WAIT_FENCE)
        return;
    if (cost->site->window && cost->site_time >= NEARLY_ALL * cost->part_time)
        append_window(text, "of", cost->site->window);
    else if (is_lock && names_rank)
        g_string_append(text, " of the windows");
}

static void append_named_window(GString *text, const cost_t *cost)
{
    const window_group_t *window = cost->site->window;
    if (window && window->name && cost->site_time >= NEARLY_ALL * cost->part_time &&
        cost->part != PART_WAITS + WAIT_LOCK && cost->part != PART_WAITS + WAIT_FENCE)
        append_window(text, "on", window);
}

static void append_others(GString *text, int count, const char *noun)
{
    if (count == 1)
        g_string_append_printf(text, " One other %s is like it.", noun);
    else if (count > 1)
        g_string_append_printf(text, " There are %d other %ss like it.", count, noun);
}

/* A further sentence, on a root that is a rank or its host. */
static void append_late_worker(GString *text, const root_t *root, const tally_t *tally)
{
    const simtime_t *of = tally->workloads->ranks[root->rank].of;
    const char *verb = of[LOAD_SLEEPING] > of[LOAD_COMPUTING] ? "sleeps" : "computes";
    g_autofree char *base =
        root->faster_host ? g_strdup_printf("host \"%s\"", root->faster_host) : g_strdup("the usual host");
    if (root->kind == ROOT_SLOW_HOST)
        g_string_append_printf(text, " Host \"%s\" is slow: rank %d takes %s times as long there as on %s.", root->host,
                               root->rank, ratio_text(root->ratio).text, base);
    else if (root->kind == ROOT_CROWDED_HOST)
        g_string_append_printf(text, " Host \"%s\" of rank %d has %s times as many ranks for each core as %s.",
                               root->host, root->rank, ratio_text(root->ratio).text, base);
    else if (root->ratio < 1000 && root->ratio >= 1.005)
        g_string_append_printf(text, " Rank %d %s for %s times as long as the usual rank.", root->rank, verb,
                               ratio_text(root->ratio).text);
    else
        g_string_append_printf(
            text, " Rank %d %s for %s in all.", root->rank, verb,
            units_format(simtime_to_seconds(of[LOAD_COMPUTING] + of[LOAD_SLEEPING]), UNIT_TIME).text);
    if (root_is_host(root))
        append_others(text, root->other_hosts, "host");
    else
        append_others(text, root->other_ranks, "rank");
}

static const char *outside_wording(const tally_t *tally)
{
    if (!tally->job->setup.computes && !tally->has_stated)
        return "outside MPI, sleeping";
    if (tally->has_slept)
        return "outside MPI, computing or sleeping";
    return tally->job->setup.computes ? "outside MPI, computing" : "outside MPI, in stated computation";
}

static void describe_computation(GString *text, const cost_t *cost, const root_t *root, const tally_t *tally)
{
    double at_site = cost->site_time / cost->time;
    g_string_append(text, outside_wording(tally));
    if (at_site >= MOST)
        append_call(text, at_site >= NEARLY_ALL ? ", before" : ", mostly before", cost->site);
    g_string_append_c(text, '.');
    if (root->cores_are_shared && (tally->job->setup.computes || tally->has_stated))
        g_string_append(text, " That includes waiting for a core, as hosts have more ranks than cores.");
    if (root->stands_out)
        append_late_worker(text, root, tally);
}

static void describe_slow_link(GString *text, const cost_t *cost, const root_t *root)
{
    /* A cable has two ways. */
    if (root->slow_links > 2)
        g_string_append_printf(text, "waiting because of %d slow links, such as the ", root->slow_links);
    else
        g_string_append(text, "waiting because of the slow ");
    append_bottleneck(text, &root->slow_link);
    append_place(text, cost);
    g_string_append(text, ". That link has");
    if (root->ratio != 1)
        g_string_append_printf(text, " %s of the bandwidth%s", costs_percent(root->ratio).text,
                               root->latency_ratio != 1 ? " and" : "");
    if (root->latency_ratio != 1)
        g_string_append_printf(text, " %s times the latency", ratio_text(root->latency_ratio).text);
    g_string_append(text, " of the others in its tier.");
}

/* A further sentence, where the root tells more than the line does. */
static void append_reason(GString *text, const cost_t *cost, const root_t *root)
{
    bool is_late = part_is_lateness(cost->part), queues = cost->part == PART_WAITS + WAIT_QUEUEING;
    const bottleneck_t *place = queues ? &root->backlog : &root->transit;
    bool has_place = place->link || place->host;
    if (cost->lateness >= (1 - NEARLY_ALL) * cost->time) {
        g_string_append_printf(text, " Of that, %s is spent elsewhere, waiting for the ranks that this has made late.",
                               costs_percent(cost->lateness / cost->time).text);
    } else if (is_late && root->kind == ROOT_SOFTWARE) {
        g_string_append(text, " Ranks are late because of their time in the MPI library's own code.");
    } else if (is_late && root->kind == ROOT_MESSAGES) {
        g_string_append_printf(text, " Ranks are late because of their messages%s",
                               has_place ? ", above all at the " : ".");
    } else if (queues && has_place) {
        g_string_append(text, " The queue that matters most is at the ");
    }
    if (has_place && g_str_has_suffix(text->str, " ")) {
        append_bottleneck(text, place);
        g_string_append_c(text, '.');
    }
}

static void describe_line(GString *text, const cost_t *cost, const root_t *root)
{
    double of_culprit = cost->culprit.time / cost->part_time, of_part = cost->part_time / cost->line_time;
    bool is_one_part = of_part >= NEARLY_ALL || cost->site->call == CALL_NONE;
    if (!is_one_part) {
        append_call(text, "in", cost->site);
        append_named_window(text, cost);
        g_string_append_printf(text, ", and %s of that ", costs_percent(of_part).text);
    }
    if (cost->may_be_noise)
        g_string_append(text, "waiting for ranks that this machine's noise may have delayed");
    else
        append_part(text, cost, of_culprit >= NEARLY_ALL ? cost->culprit.rank : NO_RANK);
    if (is_one_part) {
        append_call(text, ", in", cost->site);
        append_named_window(text, cost);
    }
    if (!cost->may_be_noise && wordings[cost->part].before && of_culprit >= MOST && of_culprit < NEARLY_ALL)
        g_string_append_printf(text, "; %srank %d%s accounts for %s of it",
                               cost->part == PART_WAITS + WAIT_LOCK ? "the lock that guards " : "", cost->culprit.rank,
                               cost->part == PART_WAITS + WAIT_LOCK ? "'s part" : "", costs_percent(of_culprit).text);
    g_string_append_c(text, '.');
    if (!cost->may_be_noise)
        append_reason(text, cost, root);
}

char *sentence_of_cost(const cost_t *cost, const root_t *root, const tally_t *tally)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s of all time is spent ", costs_percent(cost->share).text);
    if (cost->part == PART_COMPUTATION) {
        describe_computation(text, cost, root, tally);
    } else if (cost->is_root && root->kind == ROOT_SLOW_LINK) {
        describe_slow_link(text, cost, root);
    } else if (cost->is_root && root->rank != NO_RANK) {
        /* Those that wait for its neighbours wait for it too. */
        if (cost->culprit.rank == root->rank && cost->culprit.time >= MOST * cost->time)
            append_part(text, cost, root->rank);
        else if (root->other_ranks)
            g_string_append_printf(
                text, "waiting for rank %d and others like it, or for ranks that they have made late", root->rank);
        else
            g_string_append_printf(text, "waiting for rank %d, or for ranks that it has made late", root->rank);
        append_place(text, cost);
        append_named_window(text, cost);
        append_late_worker(g_string_append_c(text, '.'), root, tally);
    } else {
        cost_t own = *cost;
        own.line_time = cost->is_root ? cost->part_time : cost->line_time;
        describe_line(text, &own, root);
    }
    return g_string_free(text, FALSE);
}
