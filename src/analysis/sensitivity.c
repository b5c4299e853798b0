#include "analysis/sensitivity.h"

#include "engine/actor.h"

static const double CHANGE = 0.05, TOLERANCE = 0.1;

static const unsigned activities_of[QUANTITY_COUNT] = {ACTIVITIES(LATENCY), FOR_BANDWIDTH, ACTIVITIES(COMPUTING)};

/* A way through the run that is not the critical path, but that no change can shorten the time below. */
typedef struct {
    double length;
    double of[QUANTITY_COUNT];
} rival_t;

/* Whether it would take over if the quantity changed either way, and by enough to matter. */
static bool takes_over(const rival_t *rival, quantity_t quantity, double length, double share)
{
    double own_share = rival->of[quantity] / length, gap = (length - rival->length) / length;
    return CHANGE * ABS(own_share - share) - gap > CHANGE * TOLERANCE / 2;
}

static bool has_close_rival(quantity_t quantity, const critical_path_t *path, const run_loads_t *loads, double share)
{
    double length = (double)path->length, busy = (double)loads->busiest_link;
    bool is_close =
        takes_over(&(rival_t){MIN(busy, length), {[QUANTITY_BANDWIDTH] = MIN(busy, length)}}, quantity, length, share);
    for (int rank = 0; !is_close && rank < path->job->setup.ranks; rank++) {
        const simtime_t *of = loads->workloads[rank].of;
        rival_t own_work = {(double)(of[LOAD_COMPUTING] + of[LOAD_SLEEPING] + of[LOAD_SOFTWARE]),
                            {[QUANTITY_COMPUTATION] = (double)of[LOAD_COMPUTING]}};
        is_close = takes_over(&own_work, quantity, length, share);
    }
    return is_close;
}

static bool is_present(quantity_t quantity, const critical_path_t *path, const run_loads_t *loads)
{
    if (quantity != QUANTITY_COMPUTATION)
        return loads->busiest_link > 0 || critical_path_time(path, ON_LINKS) > 0;
    for (int rank = 0; rank < path->job->setup.ranks; rank++)
        if (loads->workloads[rank].of[LOAD_COMPUTING] > 0)
            return true;
    return path->of[ACTIVITY_COMPUTING] > 0;
}

/* Ranks that share a core slow each other only for as long as they overlap, which the path does not show. */
static bool shares_cores(const critical_path_t *path)
{
    for (int rank = 0; rank < path->job->setup.ranks; rank++)
        if (path->job->actors[rank].cores)
            return true;
    return false;
}

/* Unless one link is busy throughout, a message that overtakes another in a queue moves the end by about its time.
 * Flows that share a link delay each other, but the path follows only one of them. */
static bool has_restless_queues(const critical_path_t *path, const run_loads_t *loads)
{
    double length = (double)path->length, backlog = (double)path->of[ACTIVITY_LINK_BACKLOG] / length;
    if ((double)loads->busiest_link >= (1 - TOLERANCE / 4) * length)
        return false;
    if (path->job->profile->net_model == NETWORK_FLOW && backlog > TOLERANCE / 2)
        return true;
    return MAX(backlog, loads->queueing) > TOLERANCE && loads->message_time > CHANGE * TOLERANCE * length;
}

sensitivity_t sensitivity_to(quantity_t quantity, const critical_path_t *path, const run_loads_t *loads)
{
    if (!path->length || !is_present(quantity, path, loads))
        return (sensitivity_t){0};
    double length = (double)path->length, share = (double)critical_path_time(path, activities_of[quantity]) / length;
    /* The path does not show what ends such waits. */
    unsigned vague = ACTIVITIES(POLLING) | ACTIVITIES(LOCKING) | (loads->shares_links ? ACTIVITIES(LINK_BACKLOG) : 0);
    /* Whoever meets a loop of fetches at a NIC or a target may take the path into that loop. */
    if (job_waits_by_fetching(path->job))
        vague |= IN_SOFTWARE | IN_TRANSIT;
    double computing = (double)path->of[ACTIVITY_COMPUTING] / length;
    bool is_unsure = loads->depends_on_order || has_restless_queues(path, loads) ||
                     (shares_cores(path) && MIN(computing, 1 - computing) > TOLERANCE);
    return (sensitivity_t){quantity == QUANTITY_BANDWIDTH ? 0 - share : share,
                           is_unsure || (double)critical_path_time(path, vague) > TOLERANCE / 2 * length ||
                               has_close_rival(quantity, path, loads, share)};
}
