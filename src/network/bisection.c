/* A maximum flow, by Dinic's algorithm. A place has an entry and an exit, with an arc between them that may bound it.
 * With a wiring the places are its nodes. Without one they are the links, joined as the routes join them. */
#include "network/bisection.h"

#include <math.h>

enum { SOURCE, SINK, FIRST_PLACE, NONE = -1 };

/* Arcs come in pairs: each has its reverse beside it. */
typedef struct {
    int to, next;
    double room;
} arc_t;

typedef struct {
    GArray *arcs;
    int *first; /* by vertex */
    int vertices;
} graph_t;

static int entry_of(uint32_t place)
{
    return FIRST_PLACE + 2 * (int)place;
}

static int exit_of(uint32_t place)
{
    return entry_of(place) + 1;
}

static void add_arc(graph_t *graph, int from, int to, double room)
{
    arc_t pair[] = {{to, graph->first[from], room}, {from, graph->first[to], 0}};
    graph->first[from] = (int)graph->arcs->len;
    graph->first[to] = (int)graph->arcs->len + 1;
    g_array_append_vals(graph->arcs, pair, 2);
}

/* Gives each vertex its distance from the source. False if the sink cannot be reached. */
static bool measure(const graph_t *graph, int *distance, int *queue)
{
    const arc_t *arcs = (const arc_t *)graph->arcs->data;
    g_assert(graph->vertices > SINK);
    for (int vertex = 0; vertex < graph->vertices; vertex++)
        distance[vertex] = vertex == SOURCE ? 0 : NONE;
    queue[0] = SOURCE;
    for (int head = 0, tail = 1; head < tail; head++) {
        for (int arc = graph->first[queue[head]]; arc != NONE; arc = arcs[arc].next) {
            if (arcs[arc].room > 0 && distance[arcs[arc].to] == NONE) {
                distance[arcs[arc].to] = distance[queue[head]] + 1;
                queue[tail++] = arcs[arc].to;
            }
        }
    }
    return distance[SINK] != NONE;
}

/* Fills one shortest path, and returns what it takes, or 0 if none is left. `untried` has each vertex's next arc. */
static double fill_path(const graph_t *graph, const int *distance, int *untried, int *path)
{
    arc_t *arcs = (arc_t *)graph->arcs->data;
    int length = 0;
    for (int vertex = SOURCE; vertex != SINK;) {
        int arc = untried[vertex];
        if (arc == NONE && length == 0)
            return 0;
        if (arc == NONE) {
            vertex = arcs[path[--length] ^ 1].to;
            untried[vertex] = arcs[untried[vertex]].next;
        } else if (arcs[arc].room > 0 && distance[arcs[arc].to] == distance[vertex] + 1) {
            path[length++] = arc;
            vertex = arcs[arc].to;
        } else {
            untried[vertex] = arcs[arc].next;
        }
    }
    double flow = INFINITY;
    for (int i = 0; i < length; i++)
        flow = MIN(flow, arcs[path[i]].room);
    for (int i = 0; i < length && isfinite(flow); i++) {
        arcs[path[i]].room -= flow;
        arcs[path[i] ^ 1].room += flow;
    }
    return flow;
}

static double maximum_flow(const graph_t *graph)
{
    g_autofree int *distance = g_new0(int, graph->vertices);
    g_autofree int *scratch = g_new(int, graph->vertices);
    double total = 0;
    while (isfinite(total) && measure(graph, distance, scratch)) {
        g_autofree int *untried = g_memdup2(graph->first, graph->vertices * sizeof(int));
        for (double flow; isfinite(total) && (flow = fill_path(graph, distance, untried, scratch)) > 0;)
            total += flow;
    }
    return total;
}

static double room_of(const changes_t *changes, uint32_t link)
{
    link_facts_t facts = changes_link(changes, link).facts;
    return facts.is_fatpipe ? INFINITY : facts.bandwidth;
}

static void add_wiring(graph_t *graph, const wiring_t *wiring, const changes_t *changes)
{
    for (int node = 0; node < (int)wiring->names->len; node++) {
        double room = INFINITY;
        if (node < wiring->limited_nodes)
            room = room_of(changes, wiring_limiter_link(wiring, node));
        else if (node >= wiring->hosts && wiring->backbone.bandwidth > 0)
            room = room_of(changes, wiring_backbone_link(wiring));
        add_arc(graph, entry_of(node), exit_of(node), room);
        if (node < wiring->hosts && wiring_in_first_half(wiring, node))
            add_arc(graph, SOURCE, entry_of(node), INFINITY);
        else if (node < wiring->hosts)
            add_arc(graph, exit_of(node), SINK, INFINITY);
    }
    for (uint32_t way = 0; way < 2 * wiring->cables->len; way++)
        add_arc(graph, exit_of(wiring_origin(wiring, way)), entry_of(wiring_origin(wiring, way ^ 1)),
                room_of(changes, wiring_way_link(wiring, way)));
}

typedef struct {
    graph_t *graph;
    int half;
} crossing_t;

static void add_route(void *context, int source, int destination, const route_t *route)
{
    const crossing_t *crossing = context;
    if (!route || source >= crossing->half || destination < crossing->half)
        return;
    int from = SOURCE;
    for (int hop = 0; hop < route->count; hop++) {
        add_arc(crossing->graph, from, entry_of(route->links[hop]), INFINITY);
        from = exit_of(route->links[hop]);
    }
    add_arc(crossing->graph, from, SINK, INFINITY);
}

double bisection_bandwidth(topology_t *topology, const changes_t *changes)
{
    const platform_t *platform = topology_platform(topology);
    uint32_t places = platform->wiring ? platform->wiring->names->len : topology_count_links(topology);
    g_autoptr(GArray) arcs = g_array_new(FALSE, FALSE, sizeof(arc_t));
    g_autofree int *first = g_new(int, entry_of(places));
    graph_t graph = {arcs, first, entry_of(places)};
    for (int vertex = 0; vertex < graph.vertices; vertex++)
        first[vertex] = NONE;
    if (platform->wiring) {
        add_wiring(&graph, platform->wiring, changes);
    } else {
        for (uint32_t link = 0; link < places; link++)
            add_arc(&graph, entry_of(link), exit_of(link), room_of(changes, link));
        topology_visit_routes(topology, add_route, &(crossing_t){&graph, (int)platform->hosts->len / 2});
    }
    return maximum_flow(&graph);
}
