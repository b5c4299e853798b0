#include "network/describe.h"

#include "base/units.h"
#include "network/bisection.h"

#include <math.h>

#define LABEL "%-11s"

typedef struct {
    double least, most;
} range_t;

#define EMPTY_RANGE ((range_t){INFINITY, 0})

static void widen(range_t *range, double value)
{
    *range = (range_t){MIN(range->least, value), MAX(range->most, value)};
}

static void append_range(GString *text, const char *before, range_t range, unit_kind_t kind)
{
    g_string_append_printf(text, "%s%s", before, units_format(range.least, kind).text);
    if (range.most > range.least)
        g_string_append_printf(text, " to %s", units_format(range.most, kind).text);
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void describe_hosts(const topology_t *topology, const changes_t *changes, GString *text)
{
    int count, varying = 0;
    const host_t *hosts = topology_hosts(topology, &count);
    range_t cores = EMPTY_RANGE, speed = EMPTY_RANGE, ports = EMPTY_RANGE;
    int64_t all_cores = 0;
    for (int i = 0; i < count; i++) {
        all_cores += hosts[i].cores;
        widen(&cores, hosts[i].cores);
        widen(&ports, topology_ports(topology, i));
        widen(&speed, changes_speed(changes, &hosts[i]));
        varying += topology_speed_series(topology, i) != NULL;
    }
    g_string_append_printf(text, LABEL "%d: %s", "hosts", count, hosts[0].name);
    if (count > 1)
        g_string_append_printf(text, " to %s", hosts[count - 1].name);
    if (ports.most > 1) {
        append_range(text, ", with ", ports, UNIT_NONE);
        g_string_append(text, " ports each");
    }
    g_string_append_printf(text, "\n" LABEL "%" G_GINT64_FORMAT, "cores", all_cores);
    append_range(text, ": ", cores, UNIT_NONE);
    append_range(text, " a host, at ", speed, UNIT_SPEED);
    if (varying)
        g_string_append_printf(text, "; the speed of %d host%s varies over time", varying, plural(varying));
    g_string_append_c(text, '\n');
}

/* A single core has no neighbours, so such a host shows its inside only if that is given. */
static void describe_insides(const topology_t *topology, const changes_t *changes, GString *text)
{
    static const struct {
        const char *label, *after;
    } wordings[HARDWARE_COUNT] = {
        [HARDWARE_SOCKETS] = {"sockets", " a host; NUMA domains: "},
        [HARDWARE_NUMA_DOMAINS] = {NULL, " a socket; caches: "},
        [HARDWARE_CACHES] = {NULL, " a domain\n"},
        [HARDWARE_CACHE_LATENCY] = {"a line", " in a cache, "},
        [HARDWARE_NUMA_LATENCY] = {NULL, " in a domain, "},
        [HARDWARE_SOCKET_LATENCY] = {NULL, " in a socket, "},
        [HARDWARE_CROSS_SOCKET_LATENCY] = {NULL, " between sockets; "},
        [HARDWARE_LINES_IN_FLIGHT] = {NULL, " in flight\n"},
        [HARDWARE_CACHE_SIZE] = {"a cache", ", "},
        [HARDWARE_CACHE_BANDWIDTH] = {NULL, "\n"},
        [HARDWARE_CORE_BANDWIDTH] = {"memory", " a core, "},
        [HARDWARE_MEMORY_BANDWIDTH] = {NULL, " a host, "},
        [HARDWARE_SOCKET_BANDWIDTH] = {NULL, " into a socket\n"},
    };
    int count;
    const host_t *hosts = topology_hosts(topology, &count);
    range_t ranges[HARDWARE_COUNT];
    bool matters = false;
    for (int i = 0; i < count; i++) {
        hardware_t hardware = changes_hardware(changes, i);
        hardware_complete(&hardware, hosts[i].cores);
        for (int property = 0; property < HARDWARE_COUNT; property++) {
            ranges[property] = i ? ranges[property] : EMPTY_RANGE;
            widen(&ranges[property], hardware.value[property]);
            matters |= hosts[i].cores > 1 || hardware.is_given[property];
        }
    }
    for (int property = 0; matters && property < HARDWARE_COUNT; property++) {
        if (wordings[property].label)
            g_string_append_printf(text, LABEL, wordings[property].label);
        append_range(text, "", ranges[property], hardware_rows[property].unit);
        g_string_append(text, wordings[property].after);
    }
}

typedef struct {
    int count, varying;
    range_t bandwidth, latency;
} tier_t;

static void add_to_tier(tier_t *tier, const link_facts_t *link)
{
    if (tier->bandwidth.most == 0)
        tier->bandwidth = tier->latency = EMPTY_RANGE;
    tier->count += !link->is_way_back;
    tier->varying += !link->is_way_back && (link->bandwidth_series || link->latency_series);
    widen(&tier->bandwidth, link->bandwidth);
    widen(&tier->latency, link->latency);
}

static void describe_tier(const tier_t *tier, const char *label, const char *meaning, GString *text)
{
    if (tier->count == 0)
        return;
    g_string_append_printf(text, LABEL "%d link%s%s%s", label, tier->count, plural(tier->count), meaning ? ", " : "",
                           meaning ? meaning : "");
    append_range(text, ": ", tier->bandwidth, UNIT_BANDWIDTH);
    append_range(text, ", ", tier->latency, UNIT_TIME);
    if (tier->varying)
        g_string_append_printf(text, "; %d varying over time", tier->varying);
    g_string_append_c(text, '\n');
}

static void describe_tiers(topology_t *topology, const changes_t *changes, GString *text)
{
    const wiring_t *wiring = topology_platform(topology)->wiring;
    g_autoptr(GArray) tiers = g_array_new(FALSE, TRUE, sizeof(tier_t));
    g_array_set_size(tiers, 1);
    tier_t limiters = {0};
    for (uint32_t number = 0, count = topology_count_links(topology); number < count; number++) {
        link_facts_t link = changes_link(changes, number).facts;
        g_array_set_size(tiers, MAX(tiers->len, (guint)link.tier + 1));
        if (link.bandwidth > 0)
            add_to_tier(link.is_limiter ? &limiters : &g_array_index(tiers, tier_t, link.tier), &link);
    }
    if (wiring && (int)wiring->names->len > wiring->hosts)
        g_string_append_printf(text, LABEL "%d\n", "switches", (int)wiring->names->len - wiring->hosts);
    for (guint tier = 1; tier < tiers->len; tier++) {
        g_autofree char *label = g_strdup_printf("tier %u", tier);
        describe_tier(&g_array_index(tiers, tier_t, tier), label, wiring ? wiring->tier_names[tier] : NULL, text);
    }
    describe_tier(&limiters, "limiters", NULL, text);
    describe_tier(&g_array_index(tiers, tier_t, 0), "no tier", "on no route between two hosts", text);
}

typedef struct {
    int source, destination, links;
    double latency;
} pair_t;

typedef struct {
    const changes_t *changes;
    double *latencies; /* by link; negative for a limiter */
    pair_t nearest, farthest, unrouted;
    int64_t routed_count, unrouted_count;
} extremes_t;

static void compare_route(void *context, int source, int destination, const route_t *route)
{
    extremes_t *extremes = context;
    pair_t pair = {source, destination, 0, route ? changes_distance(extremes->changes, route) : 0};
    if (!route) {
        extremes->unrouted = extremes->unrouted_count++ ? extremes->unrouted : pair;
        return;
    }
    for (int hop = 0; hop < route->count; hop++) {
        double latency = extremes->latencies[route->links[hop]];
        pair.links += latency >= 0;
        pair.latency += MAX(latency, 0);
    }
    bool is_first = extremes->routed_count++ == 0;
    if (is_first || pair.latency < extremes->nearest.latency)
        extremes->nearest = pair;
    if (is_first || pair.latency > extremes->farthest.latency)
        extremes->farthest = pair;
}

static void describe_pair(const topology_t *topology, const char *label, pair_t pair, GString *text)
{
    const host_t *hosts = topology_hosts(topology, &(int){0});
    g_string_append_printf(text, LABEL "%s over %d link%s, from %s to %s\n", label,
                           units_format(pair.latency, UNIT_TIME).text, pair.links, plural(pair.links),
                           hosts[pair.source].name, hosts[pair.destination].name);
}

static bool describe_routes(topology_t *topology, const changes_t *changes, GString *text, GError **error)
{
    uint32_t count = topology_count_links(topology);
    g_autofree double *latencies = g_new(double, count);
    for (uint32_t number = 0; number < count; number++) {
        link_facts_t link = changes_link(changes, number).facts;
        latencies[number] = link.is_limiter ? -1 : link.latency;
    }
    extremes_t extremes = {.changes = changes, .latencies = latencies};
    bool is_whole = topology_visit_routes(topology, compare_route, &extremes);
    if (extremes.routed_count) {
        double bisection = bisection_bandwidth(topology, changes);
        g_string_append_printf(text, LABEL "%s from one half of the hosts to the other\n", "bisection",
                               isfinite(bisection) ? units_format(bisection, UNIT_BANDWIDTH).text : "unbounded");
        describe_pair(topology, "nearest", extremes.nearest, text);
        describe_pair(topology, "farthest", extremes.farthest, text);
    }
    int64_t pairs = extremes.routed_count + extremes.unrouted_count;
    g_string_append_printf(text, LABEL "%" G_GINT64_FORMAT " checked, %s", "routes", pairs,
                           is_whole ? "which is all" : "which is a sample");
    if (extremes.unrouted_count)
        g_string_append_printf(text, "; %" G_GINT64_FORMAT " missing", extremes.unrouted_count);
    g_string_append_c(text, '\n');
    return !extremes.unrouted_count ||
           topology_route(topology, extremes.unrouted.source, extremes.unrouted.destination, &(route_t){0}, error);
}

bool describe_platform(topology_t *topology, const changes_t *changes, GString *text, GError **error)
{
    const platform_t *platform = topology_platform(topology);
    g_string_append_printf(text, LABEL "%s\n" LABEL "%s\n", "platform", platform->path, "shape",
                           platform->wiring ? platform->wiring->description : "irregular, with SimGrid's routes");
    describe_hosts(topology, changes, text);
    describe_insides(topology, changes, text);
    describe_tiers(topology, changes, text);
    return describe_routes(topology, changes, text, error);
}

static void describe_link(const topology_t *topology, uint32_t number, const link_facts_t *link, GString *text)
{
    g_autofree char *name = topology_link_name(topology, number);
    g_autofree char *id = topology_link_id(topology, number);
    g_string_append_printf(text, "  tier %d  %11s  %9s  %s", link->tier,
                           units_format(link->bandwidth, UNIT_BANDWIDTH).text,
                           units_format(link->latency, UNIT_TIME).text, name);
    if (id && !g_str_equal(id, name))
        g_string_append_printf(text, " (%s)", id);
    g_string_append_c(text, '\n');
}

bool describe_route(topology_t *topology, const changes_t *changes, int source, int destination, GString *text,
                    GError **error)
{
    route_t route;
    topology_count_links(topology); /* for the tiers */
    if (!topology_route(topology, source, destination, &route, error))
        return false;
    g_autoptr(GString) hops = g_string_new(NULL);
    pair_t pair = {source, destination, 0, changes_distance(changes, &route)};
    for (int hop = 0; hop < route.count; hop++) {
        link_facts_t link = changes_link(changes, route.links[hop]).facts;
        pair.links += !link.is_limiter;
        pair.latency += link.latency;
        describe_link(topology, route.links[hop], &link, hops);
    }
    describe_pair(topology, "route", pair, text);
    g_string_append(text, hops->str);
    return true;
}

void describe_links(topology_t *topology, const changes_t *changes, GString *text)
{
    g_string_append(text, "links\n");
    for (uint32_t number = 0, count = topology_count_links(topology); number < count; number++) {
        link_facts_t link = changes_link(changes, number).facts;
        if (link.bandwidth > 0)
            describe_link(topology, number, &link, text);
    }
}
