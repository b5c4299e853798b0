#include "platform/subnet.h"

#include <math.h>

const char *const subnet_routing_names[] = {[SUBNET_FTREE] = "ftree", [SUBNET_MINHOP] = "minhop"};

bool subnet_parse_routing(const char *name, subnet_routing_t *routing_p, GError **error)
{
    for (*routing_p = 0; *routing_p < SUBNET_ROUTINGS; ++*routing_p)
        if (g_ascii_strcasecmp(name, subnet_routing_names[*routing_p]) == 0)
            return true;
    return refuse(error, "'%.64s' is neither ftree nor minhop", name);
}

int subnet_level(const wiring_t *wiring, int node)
{
    return node < wiring->hosts ? 0 : ((const subnet_t *)wiring->shape)->switches[node - wiring->hosts].level;
}

static const trunk_t *trunk_at(const switch_t *at, guint index)
{
    return &g_array_index(at->trunks, trunk_t, index);
}

int subnet_search(const subnet_t *subnet, int *queue, int count, uint8_t *distances)
{
    memset(distances, UINT8_MAX, subnet->switch_count);
    for (int i = 0; i < count; i++)
        distances[queue[i]] = 0;
    for (int head = 0; head < count && distances[queue[head]] < UINT8_MAX - 1; head++) {
        const switch_t *at = &subnet->switches[queue[head]];
        for (guint i = 0; i < at->trunks->len; i++) {
            int peer = trunk_at(at, i)->peer;
            if (distances[peer] == UINT8_MAX) {
                distances[peer] = distances[queue[head]] + 1;
                queue[count++] = peer;
            }
        }
    }
    return count;
}

const uint8_t *subnet_distances(subnet_t *subnet, int from)
{
    switch_t *origin = &subnet->switches[from];
    if (G_UNLIKELY(!origin->distances)) {
        g_autofree int *queue = g_new(int, subnet->switch_count);
        queue[0] = from;
        origin->distances = g_malloc(subnet->switch_count);
        subnet_search(subnet, queue, 1, origin->distances);
    }
    return origin->distances;
}

uint16_t *subnet_table(subnet_t *subnet, int at)
{
    if (G_UNLIKELY(!subnet->switches[at].table))
        subnet->switches[at].table = g_new0(uint16_t, subnet->terminal_count);
    return subnet->switches[at].table;
}

/* minhop: each terminal in turn gets the trunk that has the fewest so far, of those on a shortest route. The lowest
 * port wins a tie. A switch decides alone, so its table can wait until a route needs it. */
static void complete_table(subnet_t *subnet, int at)
{
    const switch_t *own = &subnet->switches[at];
    uint16_t *table = subnet_table(subnet, at);
    g_autofree int *loads = g_new0(int, own->trunks->len + 1); /* by entry */
    g_autofree uint16_t *entries = g_new(uint16_t, own->trunks->len);
    for (int terminal = 0; terminal < subnet->terminal_count; terminal++)
        loads[table[terminal]]++;
    for (guint i = 0; i < subnet->leaves->len; i++) {
        int leaf = g_array_index(subnet->leaves, int, i), count = 0;
        const uint8_t *distances = subnet_distances(subnet, leaf);
        for (guint index = 0; index < own->trunks->len; index++)
            if (distances[trunk_at(own, index)->peer] < distances[at])
                entries[count++] = index + 1;
        const GArray *terminals = subnet->switches[leaf].terminals;
        for (guint j = 0; count > 0 && j < terminals->len; j++) {
            uint16_t *entry = &table[g_array_index(terminals, int, j)];
            if (*entry)
                continue;
            *entry = entries[0];
            for (int other = 1; other < count; other++)
                *entry = loads[entries[other]] < loads[*entry] ? entries[other] : *entry;
            loads[*entry]++;
        }
    }
}

static inline bool has_entry(const switch_t *at, int terminal)
{
    return at->table && at->table[terminal];
}

static G_GNUC_NO_INLINE void make_entry(const wiring_t *wiring, int at, int terminal)
{
    subnet_t *subnet = wiring->shape;
    if (subnet->awaits_ftree)
        subnet_route_ftree(subnet, wiring);
    subnet->awaits_ftree = false;
    if (!has_entry(&subnet->switches[at], terminal))
        complete_table(subnet, at);
}

/* Returns the number of trunks. */
static int follow_tables(const wiring_t *wiring, int leaf, int destination, uint32_t *ways)
{
    const subnet_t *subnet = wiring->shape;
    int count = 0;
    for (int at = leaf; at != subnet->leaf_of[destination];) {
        const switch_t *own = &subnet->switches[at];
        if (G_UNLIKELY(!has_entry(own, destination)))
            make_entry(wiring, at, destination);
        const trunk_t *trunk = trunk_at(own, own->table[destination] - 1);
        ways[count++] = trunk->way;
        at = trunk->peer;
    }
    return count;
}

/* An entry of a table never changes once a route has used it, so a kept route stays right. */
static int find_trunks(const wiring_t *wiring, int leaf, int destination, uint32_t *ways)
{
    const subnet_t *subnet = wiring->shape;
    /* Neighbouring destinations are kept side by side. */
    uint32_t scattered = (uint32_t)leaf * UINT32_C(0x9e3779b1) >> 8;
    kept_route_t *kept = &subnet->kept[(scattered + destination) & subnet->kept_mask];
    if (kept->count && kept->leaf == leaf && kept->terminal == destination) {
        memcpy(ways, kept->ways, kept->count * sizeof *ways);
        return kept->count;
    }
    int count = follow_tables(wiring, leaf, destination, ways);
    if (count <= SUBNET_KEPT_TRUNKS) {
        *kept = (kept_route_t){.leaf = leaf, .terminal = destination, .count = count};
        memcpy(kept->ways, ways, count * sizeof *ways);
    }
    return count;
}

static int route(const wiring_t *wiring, int source, int destination, uint32_t *ways)
{
    const subnet_t *subnet = wiring->shape;
    int leaf = subnet->leaf_of[source];
    int trunks = leaf == subnet->leaf_of[destination] ? 0 : find_trunks(wiring, leaf, destination, ways + 1);
    ways[0] = subnet->ways_in[source];
    ways[trunks + 1] = subnet->ways_in[destination] ^ 1;
    return trunks + 2;
}

/* A way out of the one end of what is left of a route, or into the other. */
typedef struct {
    uint32_t way;
    int peer;
    double delay;
} choice_t;

enum { OUT, IN };

/* Lists those of one end, from a random one on, so that no port wins all ties. Returns the quickest. */
static const choice_t *list_choices(subnet_t *subnet, const traffic_t *traffic, const int ends[2], int end)
{
    const switch_t *at = &subnet->switches[ends[end]];
    const uint8_t *distances = subnet_distances(subnet, ends[!end]);
    GArray *choices = g_array_set_size(subnet->choices[end], 0);
    guint best = 0, count = at->trunks->len;
    for (guint tried = 0, index = traffic->random % count; tried < count; tried++, index = (index + 1) % count) {
        const trunk_t *trunk = trunk_at(at, index);
        if (distances[trunk->peer] >= distances[ends[end]])
            continue;
        choice_t choice = {trunk->way ^ end, trunk->peer, traffic->delay(traffic, trunk->way ^ end, 0)};
        g_array_append_val(choices, choice);
        best = choice.delay < g_array_index(choices, choice_t, best).delay ? choices->len - 1 : best;
    }
    return &g_array_index(choices, choice_t, best);
}

/* Moves both ends inwards, by the two ways that are quickest together of those whose peers are `between` apart.
 * Returns their delay. */
static double narrow(subnet_t *subnet, const traffic_t *traffic, int ends[2], int between, uint32_t *ways)
{
    list_choices(subnet, traffic, ends, OUT);
    double least_in = list_choices(subnet, traffic, ends, IN)->delay, least = INFINITY;
    for (guint i = 0; i < subnet->choices[OUT]->len; i++) {
        const choice_t *out = &g_array_index(subnet->choices[OUT], choice_t, i);
        const uint8_t *distances = subnet_distances(subnet, out->peer);
        for (guint j = 0; out->delay + least_in < least && j < subnet->choices[IN]->len; j++) {
            const choice_t *in = &g_array_index(subnet->choices[IN], choice_t, j);
            if (distances[in->peer] != between || out->delay + in->delay >= least)
                continue;
            least = out->delay + in->delay;
            ends[OUT] = out->peer;
            ends[IN] = in->peer;
            ways[0] = out->way;
            ways[between + 1] = in->way;
        }
    }
    return least;
}

/* In a fat tree this takes, at each level, the parent whose links up and down are quickest. The static route wins a
 * tie. */
static int adapt(const wiring_t *wiring, const traffic_t *traffic, int source, int destination, uint32_t *ways,
                 int count)
{
    subnet_t *subnet = wiring->shape;
    int ends[] = {[OUT] = subnet->leaf_of[source], [IN] = subnet->leaf_of[destination]}, trunks = count - 2;
    uint32_t other[2 * SUBNET_MAX_REACH];
    double delay = 0, static_delay = 0;
    for (int step = 0; step < trunks / 2; step++)
        delay += narrow(subnet, traffic, ends, trunks - 2 * step - 2, other + step);
    if (trunks % 2) {
        const choice_t *middle = list_choices(subnet, traffic, ends, OUT);
        other[trunks / 2] = middle->way;
        delay += middle->delay;
    }
    for (int hop = 1; hop <= trunks; hop++)
        static_delay += traffic->delay(traffic, ways[hop], 0);
    if (delay < static_delay)
        memcpy(ways + 1, other, trunks * sizeof *ways);
    return count;
}

static void subnet_free(void *shape)
{
    subnet_t *subnet = shape;
    for (switch_t *at = subnet->switches; at < subnet->switches + subnet->switch_count; at++) {
        g_array_unref(at->trunks);
        g_array_unref(at->terminals);
        g_free(at->distances);
        g_free(at->table);
    }
    g_array_unref(subnet->choices[OUT]);
    g_array_unref(subnet->choices[IN]);
    g_array_unref(subnet->leaves);
    g_free(subnet->kept);
    g_free(subnet->leaf_of);
    g_free(subnet->ways_in);
    g_free(subnet->switches);
    g_free(subnet);
}

static const char *switch_name(const wiring_t *wiring, int at)
{
    return wiring->names->pdata[wiring->hosts + at];
}

/* Numbers the terminals, as wiring.h says. */
static bool count_terminals(wiring_t *wiring, GError **error)
{
    g_autofree int *ports = g_new0(int, wiring->hosts);
    for (uint32_t way = 0; way < 2 * wiring->cables->len; way++) {
        int from = wiring_origin(wiring, way), to = wiring_origin(wiring, way ^ 1);
        if (from == to || MAX(from, to) < wiring->hosts)
            return refuse(error, "a cable joins '%s' and '%s': it must lead to another node, and one must be a switch",
                          (char *)wiring->names->pdata[from], (char *)wiring->names->pdata[to]);
        if (from < wiring->hosts)
            ports[from]++;
    }
    int *further = wiring->further_terminals = g_renew(int, wiring->further_terminals, wiring->hosts + 1);
    further[0] = wiring->hosts;
    for (int host = 0; host < wiring->hosts; host++) {
        if (ports[host] == 0)
            return refuse(error, "the host '%s' has no cable", (char *)wiring->names->pdata[host]);
        further[host + 1] = further[host] + ports[host] - 1;
    }
    return further[wiring->hosts] <= SUBNET_MAX_TERMINALS ||
           refuse(error, "the hosts have more ports than the limit of %d", SUBNET_MAX_TERMINALS);
}

static int compare_ports(const void *first, const void *second, void *ports)
{
    return ((const int *)ports)[*(const uint32_t *)first] - ((const int *)ports)[*(const uint32_t *)second];
}

static void plug_in(subnet_t *subnet, const wiring_t *wiring, const int *ports)
{
    g_autoptr(GArray) ways = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t way = 0; way < 2 * wiring->cables->len; way++)
        g_array_append_val(ways, way);
    g_array_sort_with_data(ways, compare_ports, (void *)ports); /* which is stable */

    g_autofree int *plugged = g_new0(int, wiring->hosts);
    g_autofree int *terminal_of = g_new0(int, wiring->cables->len);
    for (guint i = 0; i < ways->len; i++) {
        uint32_t way = g_array_index(ways, uint32_t, i);
        int host = wiring_origin(wiring, way);
        if (host >= wiring->hosts)
            continue;
        int terminal = terminal_of[way / 2] = wiring_terminal(wiring, host, plugged[host]++);
        subnet->ways_in[terminal] = way;
        subnet->leaf_of[terminal] = wiring_origin(wiring, way ^ 1) - wiring->hosts;
    }
    for (guint i = 0; i < ways->len; i++) {
        uint32_t way = g_array_index(ways, uint32_t, i);
        int at = wiring_origin(wiring, way) - wiring->hosts, peer = wiring_origin(wiring, way ^ 1) - wiring->hosts;
        if (at >= 0 && peer >= 0)
            g_array_append_vals(subnet->switches[at].trunks, &(trunk_t){way, peer}, 1);
        else if (at >= 0)
            g_array_append_val(subnet->switches[at].terminals, terminal_of[way / 2]);
    }
}

static int compare_leaves(const void *first, const void *second, void *switches)
{
    return (int)((const switch_t *)switches)[*(const int *)second].terminals->len -
           (int)((const switch_t *)switches)[*(const int *)first].terminals->len;
}

static subnet_t *subnet_new(const wiring_t *wiring, const int *ports)
{
    int switches = (int)wiring->names->len - wiring->hosts, terminals = wiring_terminal_count(wiring);
    /* Room for the peers that a rank has in collectives and in a stencil. */
    uint32_t kept = UINT32_C(32) << g_bit_storage(terminals - 1);
    subnet_t *subnet = g_new(subnet_t, 1);
    *subnet = (subnet_t){
        .switch_count = switches,
        .terminal_count = terminals,
        .switches = g_new0(switch_t, switches),
        .leaves = g_array_new(FALSE, FALSE, sizeof(int)),
        .ways_in = g_new(uint32_t, terminals),
        .leaf_of = g_new(int, terminals),
        .choices = {g_array_new(FALSE, FALSE, sizeof(choice_t)), g_array_new(FALSE, FALSE, sizeof(choice_t))},
        .kept = g_new0(kept_route_t, kept),
        .kept_mask = kept - 1,
    };
    for (int at = 0; at < switches; at++)
        subnet->switches[at] = (switch_t){.trunks = g_array_new(FALSE, FALSE, sizeof(trunk_t)),
                                          .terminals = g_array_new(FALSE, FALSE, sizeof(int))};
    plug_in(subnet, wiring, ports);
    for (int at = 0; at < switches; at++)
        if (subnet->switches[at].terminals->len)
            g_array_append_val(subnet->leaves, at);
    subnet->first_leaf = g_array_index(subnet->leaves, int, 0);
    g_array_sort_with_data(subnet->leaves, compare_leaves, subnet->switches);
    return subnet;
}

/* No route is longer than the way to the first leaf and back. */
static bool check_reach(subnet_t *subnet, wiring_t *wiring, GError **error)
{
    const uint8_t *distances = subnet_distances(subnet, subnet->first_leaf);
    int farthest = 0;
    for (int at = 0; at < subnet->switch_count; at++) {
        if (subnet->switches[at].trunks->len > SUBNET_MAX_TRUNKS)
            return refuse(error, "the switch '%s' has more cables to others than the limit of %d",
                          switch_name(wiring, at), SUBNET_MAX_TRUNKS);
        farthest = distances[at] > distances[farthest] ? at : farthest;
    }
    wiring->longest = 2 * distances[farthest] + 2;
    return distances[farthest] <= SUBNET_MAX_REACH ||
           refuse(error, "no path of up to %d cables leads through switches from '%s' to '%s'", SUBNET_MAX_REACH,
                  switch_name(wiring, subnet->first_leaf), switch_name(wiring, farthest));
}

static bool find_levels(subnet_t *subnet, wiring_t *wiring, subnet_routing_t routing, GError **error)
{
    g_autofree int *queue = g_new(int, subnet->switch_count);
    g_autofree uint8_t *heights = g_malloc(subnet->switch_count);
    memcpy(queue, subnet->leaves->data, subnet->leaves->len * sizeof *queue);
    subnet_search(subnet, queue, (int)subnet->leaves->len, heights);
    for (int at = 0; at < subnet->switch_count; at++)
        subnet->switches[at].level = heights[at] + 1;
    for (guint i = 0; i < wiring->cables->len; i++) {
        cable_t *cable = &g_array_index(wiring->cables, cable_t, i);
        int first = subnet_level(wiring, cable->ends[0]), second = subnet_level(wiring, cable->ends[1]);
        cable->tier = MIN(MIN(first, second) + 1, WIRING_MAX_LEVELS);
        if (routing == SUBNET_FTREE && first == second)
            return refuse(error, "ftree needs a tree, but a cable joins '%s' and '%s', which %s",
                          (char *)wiring->names->pdata[cable->ends[0]], (char *)wiring->names->pdata[cable->ends[1]],
                          first == 1 ? "both have hosts" : "are equally far from the hosts");
    }
    return true;
}

bool wiring_make_subnet(wiring_t *wiring, subnet_routing_t routing, const int *ports, GError **error)
{
    if ((int)wiring->names->len - wiring->hosts > SUBNET_MAX_SWITCHES)
        return refuse(error, "more switches than the limit of %d", SUBNET_MAX_SWITCHES);
    if (!count_terminals(wiring, error))
        return false;
    g_clear_pointer(&wiring->shape, subnet_free);
    subnet_t *subnet = wiring->shape = subnet_new(wiring, ports);
    wiring->free_shape = subnet_free;
    if (!check_reach(subnet, wiring, error) || !find_levels(subnet, wiring, routing, error))
        return false;
    subnet->awaits_ftree = routing == SUBNET_FTREE;
    wiring->kind = WIRING_SUBNET;
    wiring->route = route;
    wiring->adapt = adapt;
    wiring->description = g_strdup_printf("a subnet with %s routes", subnet_routing_names[routing]);
    return true;
}
