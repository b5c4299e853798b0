/* The tables of OpenSM's ftree engine. Each terminal gets one main path to the top, by the parents that have the fewest
 * such paths so far. All switches below that path send the terminal's traffic up towards it:
 *
 *            core              main path:  leaf 0 -> spine 0 -> core
 *           //   \
 *     spine 0     spine 2      So neighbouring terminals are reached through different cables all the way, and in a
 *      //  \       /   \       full tree no two hosts collide when each sends to the one n places further on.
 *   leaf 0  1     2     3
 *
 * Where a cable is missing, a switch may lie below no part of the main path. Its entry is left to minhop. */
#include "platform/subnet.h"

enum { NO_TERMINAL = -1, MOST_VACANCIES = 255 };

/* The parallel cables between two switches, which take terminals in turn. */
typedef struct {
    int lower, upper;
    GArray *ways; /* upwards */
    guint main_paths, joining_paths;
} bundle_t;

typedef struct {
    GPtrArray *ups, *downs; /* bundle_t; the first array owns them */
    guint least_main_paths; /* of its ups */
    /* For the terminal at hand. */
    int terminal;
    bundle_t *towards_main;
    bool is_used;
} place_t;

typedef struct {
    subnet_t *subnet;
    const wiring_t *wiring;
    place_t *places;          /* by switch */
    uint16_t *entry_of;       /* by way: what stands for it in its switch's table */
    int *queue;               /* of switches */
    const uint8_t *distances; /* from the leaf at hand */
} ftree_t;

static void free_bundle(void *bundle)
{
    g_array_unref(((bundle_t *)bundle)->ways);
    g_free(bundle);
}

static void add_bundles_below(const ftree_t *tree, int upper)
{
    const switch_t *switches = tree->subnet->switches;
    for (guint i = 0; i < switches[upper].trunks->len; i++) {
        const trunk_t *trunk = &g_array_index(switches[upper].trunks, trunk_t, i);
        tree->entry_of[trunk->way] = i + 1;
        if (switches[trunk->peer].level > switches[upper].level)
            continue;
        GPtrArray *ups = tree->places[trunk->peer].ups;
        bundle_t *bundle = ups->len ? ups->pdata[ups->len - 1] : NULL;
        if (!bundle || bundle->upper != upper) {
            bundle = g_new(bundle_t, 1);
            *bundle = (bundle_t){trunk->peer, upper, g_array_new(FALSE, FALSE, sizeof(uint32_t)), 0, 0};
            g_ptr_array_add(ups, bundle);
            g_ptr_array_add(tree->places[upper].downs, bundle);
        }
        g_array_append_vals(bundle->ways, &(uint32_t){trunk->way ^ 1}, 1);
    }
}

static uint32_t take_way(const bundle_t *bundle, guint *paths)
{
    return g_array_index(bundle->ways, uint32_t, (*paths)++ % bundle->ways->len);
}

static void enter(const ftree_t *tree, uint32_t way, int terminal)
{
    subnet_table(tree->subnet, wiring_origin(tree->wiring, way) - tree->wiring->hosts)[terminal] = tree->entry_of[way];
}

/* A leaf whose hosts are all gone looks like a parent, but nothing comes from it. */
static bool leads_further(const ftree_t *tree, int at)
{
    const GArray *trunks = tree->subnet->switches[at].trunks;
    for (guint i = 0; i < trunks->len; i++)
        if (tree->distances[g_array_index(trunks, trunk_t, i).peer] > tree->distances[at])
            return true;
    return false;
}

static bool is_less_loaded(const ftree_t *tree, const bundle_t *first, const bundle_t *second)
{
    if (first->main_paths != second->main_paths)
        return first->main_paths < second->main_paths;
    return tree->places[first->upper].least_main_paths < tree->places[second->upper].least_main_paths;
}

/* NULL at the top. */
static bundle_t *choose_parent(const ftree_t *tree, const place_t *place)
{
    bundle_t *best = NULL;
    for (guint i = 0; i < place->ups->len; i++) {
        bundle_t *bundle = place->ups->pdata[i];
        if ((!best || is_less_loaded(tree, bundle, best)) && leads_further(tree, bundle->upper))
            best = bundle;
    }
    return best;
}

/* Finds the switches whose shortest route goes up to `top`. Returns how many of them are in the queue, after `top`. */
static int find_below(const ftree_t *tree, int top, int terminal)
{
    int count = 0;
    tree->queue[0] = top;
    for (int head = 0; head <= count; head++) {
        const GPtrArray *downs = tree->places[tree->queue[head]].downs;
        for (guint i = 0; i < downs->len; i++) {
            bundle_t *bundle = downs->pdata[i];
            place_t *place = &tree->places[bundle->lower];
            if (tree->distances[bundle->lower] <= tree->distances[bundle->upper])
                continue;
            if (place->terminal != terminal) {
                tree->queue[++count] = bundle->lower;
                place->terminal = terminal;
                place->is_used = tree->subnet->switches[bundle->lower].level == 1;
                place->towards_main = bundle;
            } else if (bundle->joining_paths < place->towards_main->joining_paths) {
                place->towards_main = bundle;
            }
        }
    }
    return count;
}

/* From the leaves up, so that only paths that carry traffic count as load. */
static void join_main_path(const ftree_t *tree, int top, int terminal)
{
    for (int i = find_below(tree, top, terminal); i > 0; i--) {
        const place_t *place = &tree->places[tree->queue[i]];
        if (!place->is_used)
            continue;
        enter(tree, take_way(place->towards_main, &place->towards_main->joining_paths), terminal);
        tree->places[place->towards_main->upper].is_used = true;
    }
}

static void add_main_path(const ftree_t *tree, int leaf, int terminal)
{
    place_t *place = &tree->places[leaf];
    for (bundle_t *bundle; (bundle = choose_parent(tree, place)); place = &tree->places[bundle->upper]) {
        uint32_t way = take_way(bundle, &bundle->main_paths);
        place->least_main_paths = bundle->main_paths;
        for (guint i = 0; i < place->ups->len; i++)
            place->least_main_paths = MIN(place->least_main_paths, ((bundle_t *)place->ups->pdata[i])->main_paths);
        if (terminal == NO_TERMINAL)
            continue;
        enter(tree, way ^ 1, terminal);
        join_main_path(tree, bundle->upper, terminal);
    }
}

void subnet_route_ftree(subnet_t *subnet, const wiring_t *wiring)
{
    int count = subnet->switch_count;
    g_autofree place_t *places = g_new(place_t, count);
    g_autofree uint16_t *entry_of = g_new(uint16_t, 2 * wiring->cables->len);
    g_autofree int *queue = g_new(int, count);
    ftree_t tree = {subnet, wiring, places, entry_of, queue, NULL};
    for (int at = 0; at < count; at++)
        places[at] = (place_t){
            .ups = g_ptr_array_new_with_free_func(free_bundle), .downs = g_ptr_array_new(), .terminal = NO_TERMINAL};

    /* In this order the parents of all switches are alike, however they are cabled or named. */
    g_autofree int *order = g_new(int, count);
    g_autofree uint8_t *distances = g_malloc(count);
    order[0] = subnet->first_leaf;
    subnet_search(subnet, order, 1, distances);
    for (int i = 0; i < count; i++)
        add_bundles_below(&tree, order[i]);

    guint fullest = subnet->switches[g_array_index(subnet->leaves, int, 0)].terminals->len;
    for (int i = 0; i < count; i++) {
        const GArray *terminals = subnet->switches[order[i]].terminals;
        if (terminals->len == 0)
            continue;
        tree.distances = subnet_distances(subnet, order[i]);
        /* Vacant ports get main paths too, so that a missing host does not shift those of the leaves that follow. */
        for (guint port = 0; port < MIN(fullest, terminals->len + MOST_VACANCIES); port++)
            add_main_path(&tree, order[i], port < terminals->len ? g_array_index(terminals, int, port) : NO_TERMINAL);
    }
    for (int at = 0; at < count; at++) {
        g_ptr_array_unref(places[at].ups);
        g_ptr_array_unref(places[at].downs);
    }
}
