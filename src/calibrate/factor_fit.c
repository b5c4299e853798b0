#include "calibrate/factor_fit.h"

#include "base/units.h"
#include "computation/factors.h"
#include "engine/world.h"
#include "rma/rma.h"
#include "trace/replay/trace.h"

typedef enum { REAL, LOCAL, SIDES } side_t;

enum { SHOWN_PLACES = 12 };

/* Less than this is too little to measure: at a place, and for each of its calls. */
#define LEAST_TIME (100.0 * SIMTIME_US)
#define LEAST_BURST (0.5 * SIMTIME_US)

typedef struct {
    char *name;
    double time[SIDES], calls[SIDES];
} place_sum_t;

typedef struct {
    observer_t observer;
    source_t *source;
    side_t side;
    GHashTable *by_name, *by_number; /* of place_sum_t; the second by call and site, in this trace */
    place_sum_t **latest;            /* by rank */
} gatherer_t;

static place_sum_t *place_at(gatherer_t *gatherer, const command_t *command)
{
    void *number = GSIZE_TO_POINTER((gsize)command->site << 16 | command->call);
    place_sum_t *place = g_hash_table_lookup(gatherer->by_number, number);
    if (place)
        return place;
    g_autofree char *name =
        factors_name_place(command->call, gatherer->source->site_name(gatherer->source, command->site));
    place = g_hash_table_lookup(gatherer->by_name, name);
    if (!place) {
        place = g_new0(place_sum_t, 1);
        place->name = g_steal_pointer(&name);
        g_hash_table_insert(gatherer->by_name, place->name, place);
    }
    g_hash_table_insert(gatherer->by_number, number, place);
    return place;
}

static void add_command(observer_t *observer, const record_t *record)
{
    gatherer_t *gatherer = (gatherer_t *)observer;
    const command_t *command = &record->order->command;
    place_sum_t **latest = &gatherer->latest[record->rank];
    if (*latest && !(command->flags & FLAG_STATED))
        (*latest)->time[gatherer->side] += (double)command->compute;
    if (!factors_begin_at(command))
        return;
    *latest = place_at(gatherer, command);
    (*latest)->calls[gatherer->side]++;
}

/* Returns the trace's ranks, or 0. */
static int gather(const char *path, side_t side, GHashTable *places, GError **error)
{
    g_autoptr(trace_t) trace = trace_open(path, error);
    int ranks = trace ? trace_ranks(trace) : 0;
    g_autoptr(topology_t) topology = trace ? topology_default(ranks, 1, error) : NULL;
    profile_t profile;
    profile_init(&profile);
    world_request_t request = {.profile = &profile, .topology = topology, .placement = {.ranks = ranks}};
    g_autoptr(world_t) world = topology ? world_new(&request, error) : NULL;
    if (!world)
        return 0;
    world->setup.source = trace_source(trace, &world->setup, false);
    g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
    g_autofree place_sum_t **latest = g_new0(place_sum_t *, ranks);
    gatherer_t gatherer = {{.command_done = add_command}, world->setup.source, side, places, by_number, latest};
    job_t *job = job_new(&world->setup);
    rma_install(job);
    job_observe(job, &gatherer.observer);
    bool done = job_run(job, error);
    job_free(job);
    if (!done && (*error)->code != STATUS_REFUSED) {
        g_prefix_error(error, "%s does not replay: ", path);
        (*error)->code = STATUS_REFUSED;
    }
    return done ? ranks : 0;
}

static int compare_places(const void *left, const void *right)
{
    const place_sum_t *a = left, *b = right;
    int by_time = (a->time[REAL] < b->time[REAL]) - (a->time[REAL] > b->time[REAL]);
    return by_time ? by_time : strcmp(a->name, b->name);
}

static bool is_in_both(const place_sum_t *place)
{
    return place->calls[REAL] > 0 && place->calls[LOCAL] > 0;
}

static bool is_measurable(const place_sum_t *place)
{
    return is_in_both(place) && place->time[LOCAL] >= MAX(LEAST_TIME, LEAST_BURST * place->calls[LOCAL]);
}

static unit_text_t time_text(double time)
{
    return units_format(time / (double)SIMTIME_SECOND, UNIT_TIME);
}

static void add_row(GString *account, const char *name, const double *time)
{
    g_string_append_printf(account, "%12s %12s %8.3f  %s\n", time_text(time[REAL]).text, time_text(time[LOCAL]).text,
                           time[REAL] / time[LOCAL], name);
}

static GString *write_factors(const GList *places, const double *all, GString *account)
{
    GString *text = factors_begin_text(all[REAL] / all[LOCAL]);
    double unmatched = 0, uneven = 0;
    int count = 0;
    g_string_append_printf(account, "%12s %12s %8s  %s\n", "real", "here", "factor", "computation after");
    for (; places; places = places->next) {
        const place_sum_t *place = places->data;
        unmatched += is_in_both(place) ? 0 : place->time[REAL];
        uneven += is_in_both(place) && ABS(place->calls[REAL] / place->calls[LOCAL] - 1) > 0.1 ? place->time[REAL] : 0;
        if (!is_measurable(place) || ++count >= FACTORS_MAX_PLACES)
            continue;
        factors_add_text(text, place->name, place->time[REAL] / place->time[LOCAL]);
        if (count <= SHOWN_PLACES)
            add_row(account, place->name, place->time);
    }
    add_row(account, "any call, and so the factor for other places", all);
    if (unmatched > 0.1 * all[REAL])
        g_string_append_printf(account,
                               "\n%.0f %% of the real computation is at places that the other trace lacks. Build both "
                               "programs from the same source with -g.\n",
                               100 * unmatched / all[REAL]);
    if (uneven > 0.1 * all[REAL])
        g_string_append(account, "\nThe two runs make different numbers of calls. The factors are wrong unless both "
                                 "had the same input.\n");
    return text;
}

GString *factor_fit(const char *real_path, const char *local_path, GString *account, GError **error)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    int real_ranks = gather(real_path, REAL, places, error);
    int local_ranks = real_ranks ? gather(local_path, LOCAL, places, error) : 0;
    if (!local_ranks)
        return NULL;
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(places), compare_places);
    double all[SIDES] = {0};
    for (const GList *link = sorted; link; link = link->next)
        for (side_t side = REAL; side < SIDES; side++)
            all[side] += ((const place_sum_t *)link->data)->time[side];
    if (real_ranks != local_ranks)
        (void)refuse(error,
                     "%s has %d ranks and %s has %d, so they are not of the same run: record both with the same -np",
                     real_path, real_ranks, local_path, local_ranks);
    else if (MIN(all[REAL], all[LOCAL]) < LEAST_TIME)
        (void)refuse(error, "%s has too little computation to fit: was it recorded with --compute none?",
                     all[REAL] < LEAST_TIME ? real_path : local_path);
    return *error ? NULL : write_factors(sorted, all, account);
}
