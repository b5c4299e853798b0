/* The flow model. A connection's first transfer is a flow in SimGrid's max-min solver. When its last byte has left, the
 * connection's next transfer starts, and it arrives after the route's latency.
 *
 * The solver is consulted once for all that happens at one time: `settle` runs after the events of that time. */
#include "network/chain.h"
#include "network/simgrid.h"

typedef struct {
    network_t network;
    const simgrid_t *solver;
    GPtrArray *starting; /* connections that wait for `settle` */
    GPtrArray *ended;
    GPtrArray *varying; /* the links in the solver that vary */
    GPtrArray *route;   /* of the flow that starts */
    int flows;
    simtime_t solver_time; /* up to which the flows have run */
    simtime_t due;         /* when `settle` must run next; its events at other times are stale */
} flow_model_t;

typedef struct {
    link_t link;
    bool is_fatpipe;
    int flows, most_flows;          /* now, and since it was last idle */
    struct simgrid_link *in_solver; /* NULL until a flow needs it */
} flow_link_t;

typedef struct {
    connection_t connection;
    int64_t counted; /* the bytes of its first transfer that the links have been credited with */
    simtime_t last_arrival;
} flow_t;

static bool open_model(network_t *network, GError **error)
{
    flow_model_t *model = (flow_model_t *)network;
    model->starting = g_ptr_array_new();
    model->ended = g_ptr_array_new();
    model->varying = g_ptr_array_new();
    model->route = g_ptr_array_new();
    model->due = SIMTIME_NEVER;
    model->solver = simgrid_open(NULL, error);
    return model->solver != NULL;
}

static void close_model(network_t *network)
{
    flow_model_t *model = (flow_model_t *)network;
    if (model->flows)
        model->solver->cancel_flows();
    g_ptr_array_unref(model->starting);
    g_ptr_array_unref(model->ended);
    g_ptr_array_unref(model->varying);
    g_ptr_array_unref(model->route);
}

static void init_link(G_GNUC_UNUSED network_t *network, link_t *link, const link_facts_t *facts)
{
    *(flow_link_t *)link = (flow_link_t){.link = *link, .is_fatpipe = facts->is_fatpipe};
}

static void init_connection(connection_t *connection)
{
    flow_t *flow = (flow_t *)connection;
    flow->counted = 0;
    flow->last_arrival = 0;
}

static simtime_t latency_now(const connection_t *connection)
{
    simtime_t latency = connection->distance;
    for (int hop = 0; hop < connection->hops; hop++)
        latency = time_after(latency, link_latency_at(connection->links[hop], connection->network->events->now));
    return latency;
}

/* Credits the links with what the connection's first transfer has moved since the last call. */
static void count_bytes(void *owner, double bytes_left)
{
    flow_t *flow = owner;
    const connection_t *connection = &flow->connection;
    int64_t moved = connection->first->bytes - (int64_t)bytes_left;
    for (int hop = 0; hop < connection->hops; hop++)
        connection->links[hop]->bytes[connection->is_background] += moved - flow->counted;
    flow->counted = moved;
}

/* Extends the flow's chain to now. Its bottleneck is taken to be the link with the least bandwidth for each flow. */
static chain_t chain_of_flow(const connection_t *connection)
{
    const events_t *events = connection->network->events;
    const flow_link_t *bottleneck = (const flow_link_t *)connection->links[0];
    double longest = -1;
    for (int hop = 0; hop < connection->hops; hop++) {
        const flow_link_t *link = (const flow_link_t *)connection->links[hop];
        double byte_time = link->link.byte_time * (link->is_fatpipe ? 1 : link->most_flows);
        if (byte_time > longest) {
            longest = byte_time;
            bottleneck = link;
        }
    }
    return chain_on_link(connection->network, events_take_chain(events, connection), events->now,
                         connection->ends.source, &bottleneck->link,
                         bottleneck->most_flows > 1 ? ACTIVITY_LINK_BACKLOG : ACTIVITY_SENDING);
}

static chain_t chain_of_latency(const connection_t *connection, simtime_t arrival)
{
    const network_t *network = connection->network;
    chain_t chain = network->events->chain;
    simtime_t time = network->events->now;
    for (int hop = 0; hop < connection->hops; hop++) {
        const link_t *link = connection->links[hop];
        time = hop == connection->hops - 1 ? arrival : time_after(time, link_latency_at(link, network->events->now));
        chain = chain_on_link(network, chain, time, connection->ends.source, link, ACTIVITY_LATENCY);
    }
    return chain;
}

/* The last byte of the connection's first transfer has left. True if another may start. */
static bool finish(connection_t *connection)
{
    events_t *events = connection->network->events;
    flow_t *flow = (flow_t *)connection;
    transfer_t *transfer = connection->first;
    count_bytes(flow, 0);
    flow->counted = 0;
    if (events->chains)
        events->chain = chain_of_flow(connection);
    if (transfer->on_sent)
        events_schedule(events, events->now, transfer_sent, transfer);
    /* A latency that falls must not let it overtake. */
    flow->last_arrival = MAX(flow->last_arrival, time_after(events->now, latency_now(connection)));
    events_schedule_after(events, flow->last_arrival, transfer_arrive, transfer, NULL,
                          events->chains ? chain_of_latency(connection, flow->last_arrival) : EMPTY_CHAIN);
    if (!connection_next(connection))
        return false;
    events_keep_chain(events, connection);
    return true;
}

/* The solver never lets a flow exceed the bandwidth that its links had at its start, so a link that varies is at its
 * highest then, until update_varying. */
static void prepare_link(flow_model_t *model, flow_link_t *link)
{
    link->most_flows = link->flows ? MAX(link->most_flows, link->flows + 1) : 1;
    link->flows++;
    if (!link->in_solver || link->link.varying) {
        if (!link->in_solver && link->link.varying)
            g_ptr_array_add(model->varying, link);
        if (!link->in_solver)
            link->in_solver = model->solver->new_link(link->is_fatpipe);
        model->solver->set_bandwidth(link->in_solver, (double)SIMTIME_SECOND / link->link.byte_time);
    }
    g_ptr_array_add(model->route, link->in_solver);
}

/* Gives the links in use their present bandwidths, and returns when one next changes. */
static simtime_t update_varying(const flow_model_t *model)
{
    simtime_t next_change = SIMTIME_NEVER;
    for (guint i = 0; i < model->varying->len; i++) {
        const flow_link_t *link = model->varying->pdata[i];
        if (link->flows == 0)
            continue;
        simtime_t until;
        model->solver->set_bandwidth(link->in_solver, link_bandwidth_at(&link->link, model->solver_time, &until));
        next_change = MIN(next_change, until);
    }
    return next_change;
}

static void begin(flow_model_t *model, connection_t *connection)
{
    /* An empty flow would never end. */
    while (connection->first->bytes == 0)
        if (!finish(connection))
            return;
    g_ptr_array_set_size(model->route, 0);
    for (int hop = 0; hop < connection->hops; hop++)
        prepare_link(model, (flow_link_t *)connection->links[hop]);
    model->solver->start_flow(model->route, connection->first->bytes, connection);
    model->flows++;
}

/* The flows that end wait in `ended` for `settle`. */
static void catch_up(flow_model_t *model)
{
    simtime_t now = model->network.events->now;
    if (model->flows)
        model->solver->advance(now - model->solver_time, model->ended);
    model->solver_time = now;
}

static void update_counts(network_t *network)
{
    flow_model_t *model = (flow_model_t *)network;
    catch_up(model);
    model->solver->visit_flows(count_bytes);
    for (guint i = 0; i < model->ended->len; i++)
        count_bytes(model->ended->pdata[i], 0);
}

static void settle(void *argument)
{
    flow_model_t *model = argument;
    events_t *events = model->network.events;
    if (events->now != model->due)
        return;
    catch_up(model);
    for (guint i = 0; i < model->ended->len; i++) {
        connection_t *connection = model->ended->pdata[i];
        model->flows--;
        for (int hop = 0; hop < connection->hops; hop++)
            ((flow_link_t *)connection->links[hop])->flows--;
        if (finish(connection))
            g_ptr_array_add(model->starting, connection);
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

static void start(connection_t *connection)
{
    flow_model_t *model = (flow_model_t *)connection->network;
    events_t *events = connection->network->events;
    events_keep_chain(events, connection);
    g_ptr_array_add(model->starting, connection);
    if (model->due != events->now) {
        model->due = events->now;
        events_schedule(events, events->now, settle, model);
    }
}

const model_ops_t flow_model_ops = {
    .network_bytes = sizeof(flow_model_t),
    .link_bytes = sizeof(flow_link_t),
    .connection_bytes = sizeof(flow_t),
    .open = open_model,
    .close = close_model,
    .init_link = init_link,
    .init_connection = init_connection,
    .start = start,
    .update_counts = update_counts,
};
