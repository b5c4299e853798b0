/* The flow model. A peer's first transfer is a flow in SimGrid's max-min solver. When its last byte has left, the
 * peer's next transfer starts, and it arrives after the route's latency.
 *
 * The solver is consulted once for all that happens at one time: `settle` runs after the events of that time. */
#include "network/fabric.h"
#include "network/simgrid.h"

struct flow_model {
    network_t *network;
    const simgrid_t *solver;
    GPtrArray *starting; /* peers that wait for `settle` */
    GPtrArray *ended;
    GPtrArray *varying; /* the links in the solver that vary */
    GPtrArray *route;   /* of the flow that starts */
    int flows;
    simtime_t solver_time; /* up to which the flows have run */
    simtime_t due;         /* when `settle` must run next; its events at other times are stale */
};

flow_model_t *flow_new(network_t *network, GError **error)
{
    const simgrid_t *solver = simgrid_open(NULL, error);
    if (!solver)
        return NULL;
    flow_model_t *model = g_new(flow_model_t, 1);
    *model = (flow_model_t){network, solver, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                            0,       0,      SIMTIME_NEVER};
    return model;
}

void flow_free(flow_model_t *model)
{
    if (model->flows)
        model->solver->cancel_flows();
    g_ptr_array_unref(model->starting);
    g_ptr_array_unref(model->ended);
    g_ptr_array_unref(model->varying);
    g_ptr_array_unref(model->route);
    g_free(model);
}

static simtime_t latency_now(const peer_t *peer)
{
    simtime_t latency = peer->distance;
    for (int hop = 0; hop < peer->hops; hop++)
        latency = time_after(latency, link_latency_at(peer->links[hop], peer->network->events->now));
    return latency;
}

/* Credits the links with what the peer's first transfer has moved since the last call. */
static void count_bytes(void *owner, double bytes_left)
{
    peer_t *peer = owner;
    int64_t offset = peer->first->bytes - (int64_t)bytes_left;
    for (int hop = 0; hop < peer->hops; hop++)
        peer->links[hop]->bytes[peer->is_background] += offset - peer->offset;
    peer->offset = offset;
}

/* The last byte of the peer's first transfer has left. True if another may start. */
static bool finish(peer_t *peer)
{
    events_t *events = peer->network->events;
    transfer_t *transfer = peer->first;
    count_bytes(peer, 0);
    peer->offset = 0;
    if (transfer->on_sent)
        events_schedule(events, events->now, transfer_leave, transfer);
    /* A latency that falls must not let it overtake. */
    peer->pipe_free_at = MAX(peer->pipe_free_at, time_after(events->now, latency_now(peer)));
    events_schedule(events, peer->pipe_free_at, transfer_arrive, transfer);
    return peer_next(peer);
}

/* The solver never lets a flow exceed the bandwidth that its links had at its start, so a link that varies is at its
 * highest then, until update_varying. */
static void prepare_link(flow_model_t *model, link_t *link)
{
    link->flows++;
    if (!link->in_solver || link->varying) {
        if (!link->in_solver && link->varying)
            g_ptr_array_add(model->varying, link);
        if (!link->in_solver)
            link->in_solver = model->solver->new_link(link->is_fatpipe);
        model->solver->set_bandwidth(link->in_solver, (double)SIMTIME_SECOND / link->byte_time);
    }
    g_ptr_array_add(model->route, link->in_solver);
}

/* Gives the links in use their present bandwidths, and returns when one next changes. */
static simtime_t update_varying(const flow_model_t *model)
{
    simtime_t next_change = SIMTIME_NEVER;
    for (guint i = 0; i < model->varying->len; i++) {
        const link_t *link = model->varying->pdata[i];
        if (link->flows == 0)
            continue;
        simtime_t until;
        model->solver->set_bandwidth(link->in_solver, link_bandwidth_at(link, model->solver_time, &until));
        next_change = MIN(next_change, until);
    }
    return next_change;
}

static void begin(flow_model_t *model, peer_t *peer)
{
    /* An empty flow would never end. */
    while (peer->first->bytes == 0)
        if (!finish(peer))
            return;
    g_ptr_array_set_size(model->route, 0);
    for (int hop = 0; hop < peer->hops; hop++)
        prepare_link(model, peer->links[hop]);
    model->solver->start_flow(model->route, peer->first->bytes, peer);
    model->flows++;
}

/* The flows that end wait in `ended` for `settle`. */
static void catch_up(flow_model_t *model)
{
    simtime_t now = model->network->events->now;
    if (model->flows)
        model->solver->advance(now - model->solver_time, model->ended);
    model->solver_time = now;
}

void flow_count_bytes(flow_model_t *model)
{
    catch_up(model);
    model->solver->visit_flows(count_bytes);
    for (guint i = 0; i < model->ended->len; i++)
        count_bytes(model->ended->pdata[i], 0);
}

static void settle(void *argument)
{
    flow_model_t *model = argument;
    events_t *events = model->network->events;
    if (events->now != model->due)
        return;
    catch_up(model);
    for (guint i = 0; i < model->ended->len; i++) {
        peer_t *peer = model->ended->pdata[i];
        model->flows--;
        for (int hop = 0; hop < peer->hops; hop++)
            peer->links[hop]->flows--;
        if (finish(peer))
            g_ptr_array_add(model->starting, peer);
    }
    for (guint i = 0; i < model->starting->len; i++)
        begin(model, model->starting->pdata[i]);
    g_ptr_array_set_size(model->ended, 0);
    g_ptr_array_set_size(model->starting, 0);

    model->due = SIMTIME_NEVER;
    if (model->flows == 0 || events->now >= SIMTIME_LIMIT)
        return;
    simtime_t next_change = update_varying(model);
    model->due = MIN(next_change, time_after(events->now, model->solver->next_end()));
    events_schedule(events, model->due, settle, model);
}

void flow_start(peer_t *peer)
{
    flow_model_t *model = peer->network->flow;
    events_t *events = peer->network->events;
    g_ptr_array_add(model->starting, peer);
    if (model->due != events->now) {
        model->due = events->now;
        events_schedule(events, events->now, settle, model);
    }
}
