#include "report/costs.h"

#include "command/calls.h"
#include "report/assumptions.h"

/* The shares of a cost from which a rank or window is called the cause, and the main cause. */
static const double NEARLY_ALL = 0.95, MOST = 0.55;
enum { SMALL_OPERATION_BYTES = 4096 };

/* What follows "is spent": `general`, or `before`, a rank, and `after`. */
typedef struct {
    const char *general, *before, *after, *remedy;
} wording_t;

#define BALANCE "Balance the work that comes before it"
#define OR_MARK "To leave this out, mark the part that you time with MPI_Pcontrol."

static const wording_t wordings[PART_COUNT] = {
    [PART_SOFTWARE] = {"in the MPI library's own code"},
    [PART_TRANSFER] = {"on messages in transit"},
    [PART_WAITS + WAIT_LOCK] = {"waiting for the locks", "waiting for the lock on", "",
                                "Hold the lock for less time, share it among readers, or replace it with atomics "
                                "such as MPI_Fetch_and_op."},
    [PART_WAITS + WAIT_PROGRESS] = {"waiting for other ranks to call MPI and make progress", "waiting for",
                                    " to call MPI and make progress",
                                    "Call MPI more often at the target, or try a progress thread: --set "
                                    "progress.mode=thread."},
    [PART_WAITS + WAIT_TARGET_BUSY] = {"waiting for targets to serve earlier requests", "waiting for",
                                       " to serve earlier requests",
                                       "Spread the requests over more targets, or combine them into fewer."},
    [PART_WAITS + WAIT_FENCE] = {"waiting for late ranks at the fence", "waiting for", " to reach the fence",
                                 BALANCE ", or synchronize only neighbors, with post and start."},
    [PART_WAITS + WAIT_LATE_POST] = {"waiting for late posts", "waiting for the late post of", "",
                                     "Call MPI_Win_post earlier at the target, before it computes."},
    [PART_WAITS + WAIT_LATE_COMPLETE] = {"waiting for late completes", "waiting for the late complete of", "",
                                         "Call MPI_Win_complete earlier at the origin, or compute before the wait."},
    [PART_WAITS + WAIT_WINDOW_CREATE] = {"waiting for late ranks to create a window", "waiting for",
                                         " to create a window", "Create windows seldom. " OR_MARK},
    [PART_WAITS + WAIT_WINDOW_FREE] = {"waiting for late ranks to free a window", "waiting for", " to free a window",
                                       BALANCE ". " OR_MARK},
    [PART_WAITS + WAIT_LATE_SENDER] = {"waiting for late senders", "waiting for", " to send",
                                       "Send earlier, or compute between MPI_Irecv and its wait."},
    [PART_WAITS + WAIT_LATE_RECEIVER] = {"waiting for late receivers", "waiting for", " to receive",
                                         "Receive earlier, or compute between MPI_Isend and its wait."},
    [PART_WAITS + WAIT_COLLECTIVE] = {"waiting for late ranks at a collective", "waiting for", " to reach a collective",
                                      BALANCE "."},
    [PART_WAITS + WAIT_QUEUEING] = {"waiting for messages that queue at NICs and links",
                                    "waiting for messages that queue on the way to or from", "",
                                    "Send less, or spread it over more targets and time."},
    [PART_WAITS + WAIT_MEMORY] = {"waiting for cache lines or memory that other ranks of the host are using", NULL,
                                  NULL,
                                  "Give each rank words on a cache line of its own, or put fewer ranks on a host."},
    [PART_WAITS + WAIT_STORAGE] = {"waiting for the file system", NULL, NULL,
                                   "Make fewer and larger accesses, or compute between a non-blocking one and its "
                                   "wait."},
    [PART_WAITS + WAIT_POLLING] = {"polling, with nothing to find"},
    [PART_WAITS + WAIT_FINALIZE] = {"waiting for other ranks to finish", "waiting for", " to finish",
                                    "Balance the work among the ranks. " OR_MARK},
};

/* The sites of one call at one line differ only in their windows. */
typedef struct {
    cost_t cost;
    const site_t *const *sites;
    guint count;
} candidate_t;

unit_text_t costs_percent(double share)
{
    unit_text_t result = {"<0.1 %"};
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, share > 0 && share < 0.0995 ? "%.1f" : "%.0f", 100 * share);
    if (share == 0 || share >= 0.0005)
        g_snprintf(result.text, sizeof result.text, "%s %%", number);
    return result;
}

char *costs_window_label(const window_group_t *window)
{
    if (window->name)
        return g_strdup_printf("window \"%s\"", window->name);
    g_autofree char *origin = window->created_at ? g_strdup_printf(" (from %s)", window->created_at) : g_strdup("");
    if (window->count > 1)
        return g_strdup_printf("window %d and %d like it%s", window->first, window->count - 1, origin);
    return g_strdup_printf("window %d%s", window->first, origin);
}

static void append_call(GString *text, const char *preposition, const site_t *site)
{
    if (site->call != CALL_NONE)
        g_string_append_printf(text, "%s %s", preposition, call_name(site->call));
    if (site->call != CALL_NONE && site->source)
        g_string_append_printf(text, " at %s", site->source);
}

static culprit_t main_culprit(const candidate_t *candidate)
{
    int part = candidate->cost.part;
    if (!wordings[part].before)
        return (culprit_t){NO_RANK, 0};
    g_autoptr(GArray) culprits = ledger_culprits(candidate->sites, candidate->count, part - PART_WAITS);
    return culprits->len ? g_array_index(culprits, culprit_t, 0) : (culprit_t){NO_RANK, 0};
}

/* Whether noise can explain most of a wait for other ranks. What several passes leave of it is small, and need not lie
 * just before the wait. */
static bool may_be_noise(const candidate_t *candidate, const tally_t *tally)
{
    const job_setup_t *setup = &tally->job->setup;
    double noise = 0, left = setup->source->measured.passes > 1 ? (double)tally->doubt.all * setup->ranks : 0;
    for (guint i = 0; i < candidate->count; i++)
        noise += candidate->sites[i]->noise;
    int cause = candidate->cost.part - PART_WAITS;
    return cause >= 0 && uncertainty_passes_through(cause) && MAX(2 * noise, left) >= candidate->cost.time;
}

static const char *outside_wording(const tally_t *tally)
{
    if (!tally->job->setup.computes && !tally->has_stated)
        return "outside MPI, sleeping";
    if (tally->has_slept)
        return "outside MPI, computing or sleeping";
    return tally->job->setup.computes ? "outside MPI, computing" : "outside MPI, in stated computation";
}

static char *describe(const candidate_t *candidate, const tally_t *tally)
{
    const cost_t *cost = &candidate->cost;
    const wording_t *wording = &wordings[cost->part];
    double at_site = cost->site->parts.of[cost->part] / cost->time;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s of all time is spent ", costs_percent(cost->share).text);
    if (cost->part == PART_COMPUTATION) {
        g_string_append(text, outside_wording(tally));
        if (at_site >= MOST)
            append_call(text, at_site >= NEARLY_ALL ? ", before" : ", mostly before", cost->site);
        return g_string_free(g_string_append_c(text, '.'), FALSE);
    }
    if (may_be_noise(candidate, tally)) {
        g_string_append(text, "waiting for ranks that this machine's noise may have delayed");
        append_call(text, ", in", cost->site);
        return g_string_free(g_string_append_c(text, '.'), FALSE);
    }

    culprit_t culprit = main_culprit(candidate);
    if (culprit.time >= NEARLY_ALL * cost->time)
        g_string_append_printf(text, "%s rank %d%s", wording->before, culprit.rank, wording->after);
    else
        g_string_append(text, wording->general);
    bool is_about_window = cost->part == PART_WAITS + WAIT_LOCK || cost->part == PART_WAITS + WAIT_FENCE;
    g_autofree char *window =
        cost->site->window && at_site >= NEARLY_ALL ? costs_window_label(cost->site->window) : NULL;
    if (window && is_about_window)
        g_string_append_printf(text, " of %s", window);
    append_call(text, ", in", cost->site);
    if (window && !is_about_window && cost->site->window->name)
        g_string_append_printf(text, " on %s", window);
    if (culprit.time >= MOST * cost->time && culprit.time < NEARLY_ALL * cost->time)
        g_string_append_printf(text, "; rank %d accounts for %s of it", culprit.rank,
                               costs_percent(culprit.time / cost->time).text);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static const char *remedy_for(const cost_t *cost, const profile_t *profile)
{
    command_kind_t kind = cost->site->kind;
    if (cost->part == PART_SOFTWARE && cost->site->bytes < (double)cost->site->operations * SMALL_OPERATION_BYTES)
        return "Combine small operations into fewer, larger ones.";
    if (cost->part == PART_WAITS + WAIT_LOCK && command_has(kind, TRAIT_ACCUMULATES) &&
        profile->accumulate_fallback == FALLBACK_ORIGIN)
        return profile->accumulate_nic_needs == NIC_NEEDS_HINT
                   ? "This library locks the target for each atomic: try the window hint acc_single_intrinsic."
                   : "This library locks the target for such an atomic: spread them over more targets.";
    if (cost->part == PART_TRANSFER && kind == COMMAND_FLUSH)
        return "Start more operations, or compute, before each flush, so that the round trips overlap.";
    if (cost->part == PART_TRANSFER && (kind == COMMAND_LOCK || kind == COMMAND_UNLOCK))
        return "Where no lock need be exclusive, call MPI_Win_lock_all once, and flush instead.";
    return wordings[cost->part].remedy;
}

static int compare_places(const void *left, const void *right)
{
    const site_t *a = *(site_t *const *)left, *b = *(site_t *const *)right;
    return a->call != b->call ? (int)a->call - (int)b->call : g_strcmp0(a->source, b->source);
}

static int compare_candidates(const void *left, const void *right)
{
    double a = ((const candidate_t *)left)->cost.time, b = ((const candidate_t *)right)->cost.time;
    return (a < b) - (a > b);
}

static void add_candidate(GArray *candidates, int part, void *const *sites, guint count)
{
    candidate_t candidate = {{.part = part}, (const site_t *const *)sites, count};
    cost_t *cost = &candidate.cost;
    for (guint i = 0; i < count; i++) {
        const site_t *site = sites[i];
        cost->time += site->parts.of[part];
        if (!cost->site || site->parts.of[part] > cost->site->parts.of[part])
            cost->site = site;
    }
    if (cost->time > 0)
        g_array_append_val(candidates, candidate);
}

static void clear_cost(void *cost)
{
    g_free(((cost_t *)cost)->sentence);
}

GArray *costs_largest(const tally_t *tally, guint most)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    g_ptr_array_extend(sites, (GPtrArray *)ledger_sites(tally->ledger), NULL, NULL);
    g_ptr_array_sort(sites, compare_places);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(candidate_t));
    add_candidate(candidates, PART_COMPUTATION, sites->pdata, sites->len);
    for (guint first = 0, end = 0; first < sites->len; first = end) {
        while (end < sites->len && compare_places(&sites->pdata[first], &sites->pdata[end]) == 0)
            end++;
        for (int part = PART_SOFTWARE; part < PART_COUNT; part++)
            add_candidate(candidates, part, sites->pdata + first, end - first);
    }
    g_array_sort(candidates, compare_candidates);

    GArray *costs = g_array_new(FALSE, FALSE, sizeof(cost_t));
    g_array_set_clear_func(costs, clear_cost);
    for (guint i = 0; i < MIN(most, candidates->len); i++) {
        candidate_t *candidate = &g_array_index(candidates, candidate_t, i);
        candidate->cost.share = candidate->cost.time / parts_sum(&tally->total, 0);
        candidate->cost.sentence = describe(candidate, tally);
        candidate->cost.remedy = may_be_noise(candidate, tally) ? assumptions_cure(tally)
                                                                : remedy_for(&candidate->cost, tally->job->profile);
        g_array_append_val(costs, candidate->cost);
    }
    return costs;
}
