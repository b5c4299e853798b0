#include "network/lookup.h"

/* How much topology_visit_routes may do: links of a wiring, and look-ups in SimGrid. */
enum { VISITED_LINKS = 16 * 1024 * 1024, VISITED_LOOKUPS = 64 * 1024, LEAST_OFFSETS = 3 };

struct topology {
    platform_t *platform;
    host_t *hosts;
    /* With a wiring. */
    const wiring_t *wiring;
    int *nodes;             /* by terminal: its number in the wiring */
    uint32_t *ways, *links; /* of the last route */
    /* Without. */
    lookup_t *lookup;
    uint32_t link_count; /* 0 until they are counted */
};

static topology_t *topology_new(platform_t *platform, GError **error)
{
    if (!platform)
        return NULL;
    int count = (int)platform->hosts->len;
    int terminals = platform->wiring ? wiring_terminal_count(platform->wiring) : count;
    g_autoptr(topology_t) topology = g_new(topology_t, 1);
    *topology = (topology_t){.platform = platform,
                             .hosts = g_new(host_t, count),
                             .wiring = platform->wiring,
                             .nodes = g_new(int, terminals)};
    for (int i = 0; i < count; i++) {
        topology->hosts[i] = platform_host(platform, i)->host;
        topology->nodes[i] = platform_host(platform, i)->node;
    }
    for (int i = count; i < terminals; i++)
        topology->nodes[i] = i;
    if (platform->wiring) {
        topology->ways = g_new(uint32_t, platform->wiring->longest);
        topology->links = g_new(uint32_t, wiring_longest_links(platform->wiring));
        topology->link_count = wiring_link_count(platform->wiring);
    } else if (!(topology->lookup = lookup_new(platform, error))) {
        return NULL;
    }
    return g_steal_pointer(&topology);
}

topology_t *topology_load(const char *path, GError **error)
{
    return topology_new(platform_read(path, error), error);
}

topology_t *topology_default(int hosts, int cores, GError **error)
{
    g_autoptr(GString) xml = g_string_new(NULL);
    g_string_printf(xml,
                    "<platform version='4.1'><cluster id='cluster' prefix='node-' radical='0-%d' core='%d' "
                    "speed='10Gf' bw='100Gbps' lat='0.5us'/></platform>",
                    hosts - 1, cores);
    return topology_new(platform_parse("the built-in cluster", xml->str, xml->len, error), error);
}

void topology_free(topology_t *topology)
{
    if (!topology)
        return;
    lookup_free(topology->lookup);
    g_free(topology->links);
    g_free(topology->ways);
    g_free(topology->nodes);
    g_free(topology->hosts);
    platform_free(topology->platform);
    g_free(topology);
}

const host_t *topology_hosts(const topology_t *topology, int *count_p)
{
    *count_p = (int)topology->platform->hosts->len;
    return topology->hosts;
}

const series_t *topology_speed_series(const topology_t *topology, int host)
{
    return platform_host(topology->platform, host)->speed;
}

const platform_t *topology_platform(const topology_t *topology)
{
    return topology->platform;
}

int topology_ports(const topology_t *topology, int host)
{
    return topology->wiring ? wiring_ports(topology->wiring, topology->nodes[host]) : 1;
}

int topology_terminal(const topology_t *topology, int host, int port)
{
    return port ? wiring_terminal(topology->wiring, topology->nodes[host], port) : host;
}

static inline route_t route_of_ways(topology_t *topology, int count)
{
    const wiring_t *wiring = topology->wiring;
    if (G_LIKELY(!wiring->is_shared && !wiring->limited_nodes && wiring->backbone.bandwidth == 0))
        return (route_t){topology->ways, count, 0};
    return (route_t){topology->links, wiring_links_of(wiring, topology->ways, count, topology->links), 0};
}

bool topology_route(topology_t *topology, int source, int destination, route_t *route_p, GError **error)
{
    const wiring_t *wiring = topology->wiring;
    if (!wiring)
        return lookup_route(topology->lookup, source, destination, route_p, error);
    *route_p = route_of_ways(
        topology, wiring->route(wiring, topology->nodes[source], topology->nodes[destination], topology->ways));
    return true;
}

route_t topology_adaptive_route(topology_t *topology, int source, int destination, const traffic_t *traffic)
{
    const wiring_t *wiring = topology->wiring;
    int from = topology->nodes[source], to = topology->nodes[destination];
    int count = wiring->route(wiring, from, to, topology->ways);
    return route_of_ways(topology, wiring->adapt(wiring, traffic, from, to, topology->ways, count));
}

static void visit_pair(topology_t *topology, int source, int destination, route_visitor_t visit, void *context)
{
    route_t route;
    bool exists = topology_route(topology, source, destination, &route, NULL);
    if (visit)
        visit(context, source, destination, exists ? &route : NULL);
}

/* A sample pairs each host with its two neighbours, the host opposite, and others at irregular offsets. */
bool topology_visit_routes(topology_t *topology, route_visitor_t visit, void *context)
{
    int hosts = (int)topology->platform->hosts->len;
    int budget = topology->wiring ? VISITED_LINKS / MAX(topology->wiring->longest, 1) : VISITED_LOOKUPS;
    int offsets = MIN(MAX(budget / hosts, LEAST_OFFSETS), hosts - 1);
    bool is_whole = offsets == hosts - 1;
    const int first_offsets[LEAST_OFFSETS] = {1, hosts - 1, hosts / 2};
    for (int source = 0; source < hosts; source += 1 + hosts / budget) {
        for (int i = 0; i < offsets; i++) {
            int irregular = 1 + (int)((uint32_t)(source * offsets + i) * 2654435761U % (uint32_t)(hosts - 1));
            int offset = i < LEAST_OFFSETS ? first_offsets[i] : irregular;
            visit_pair(topology, source, (source + (is_whole ? i + 1 : offset)) % hosts, visit, context);
        }
    }
    return is_whole;
}

uint32_t topology_count_links(topology_t *topology)
{
    if (!topology->link_count) {
        topology_visit_routes(topology, NULL, NULL);
        topology->link_count = lookup_count_links(topology->lookup);
    }
    return topology->link_count;
}

link_facts_t topology_link(const topology_t *topology, uint32_t number)
{
    return topology->wiring ? wiring_link(topology->wiring, number) : lookup_link(topology->lookup, number)->facts;
}

char *topology_link_name(const topology_t *topology, uint32_t number)
{
    if (topology->wiring)
        return wiring_link_name(topology->wiring, number);
    const found_link_t *link = lookup_link(topology->lookup, number);
    if (!link->declared || !link->declared->host)
        return g_strdup(link->id);
    const char *ends[] = {link->declared->host, link->declared->cluster};
    return g_strconcat(ends[link->facts.is_way_back], " to ", ends[!link->facts.is_way_back], NULL);
}

char *topology_link_id(const topology_t *topology, uint32_t number)
{
    return topology->wiring ? wiring_link_id(topology->wiring, number)
                            : g_strdup(lookup_link(topology->lookup, number)->id);
}
