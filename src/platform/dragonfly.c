/* A dragonfly. A minimal route crosses one global cable:
 *
 *     host - router - (router) ========================= (router) - router - host
 *                        \                                  /
 *     a detour            ==== router - (router) ==========
 *
 * Adaptive routing is UGAL: a packet takes a detour, through a third group or a third router of its own group, if that
 * takes less than half as long as the minimal route. */
#include "platform/wiring.h"

#include <string.h>

enum {
    LONGEST = 13, /* a detour, in groups of several chassis */
    /* That each packet considers. Half of them visit a router of the third group, which spreads traffic where all would
     * enter and leave that group by the same two routers. */
    DETOURS = 4,
    DETOUR_WEIGHT = 2, /* a detour takes twice the links from others, so it must be twice as quick */
};

typedef struct {
    int groups, chassis, columns, group_routers;
    uint32_t *up;     /* by host */
    uint32_t *global; /* by pair of groups */
    uint32_t *local;  /* by router: the way to each column of its chassis, then to each chassis of its column */
    uint32_t storage[];
} dragonfly_t;

typedef struct {
    uint32_t *ways;
    int count;
    int router;
    bool chassis_first;
    bool visits; /* a detour leads to its router even in another group */
} walk_t;

static uint32_t *local_ways(const dragonfly_t *dragonfly, int router)
{
    return &dragonfly->local[(size_t)router * (dragonfly->columns + dragonfly->chassis)];
}

static void take(const wiring_t *wiring, walk_t *walk, uint32_t way)
{
    walk->ways[walk->count++] = way;
    walk->router = wiring_origin(wiring, way ^ 1) - wiring->hosts;
}

static void walk_in_group(const wiring_t *wiring, walk_t *walk, int router)
{
    const dragonfly_t *dragonfly = wiring->shape;
    int columns = dragonfly->columns;
    while (walk->router != router) {
        bool in_column = dragonfly->chassis > 1 && walk->router % columns == router % columns;
        bool changes_chassis = in_column || (walk->chassis_first && walk->router / columns != router / columns);
        int index = changes_chassis ? columns + router / columns % dragonfly->chassis : router % columns;
        take(wiring, walk, local_ways(dragonfly, walk->router)[index]);
    }
}

static void walk_to_group(const wiring_t *wiring, walk_t *walk, int group)
{
    const dragonfly_t *dragonfly = wiring->shape;
    int own = walk->router / dragonfly->group_routers;
    if (own == group)
        return;
    uint32_t way = dragonfly->global[own * dragonfly->groups + group];
    walk_in_group(wiring, walk, wiring_origin(wiring, way) - wiring->hosts);
    take(wiring, walk, way);
}

static int router_of(const wiring_t *wiring, int host)
{
    return wiring_origin(wiring, ((const dragonfly_t *)wiring->shape)->up[host] ^ 1) - wiring->hosts;
}

/* `via` is negative, or a router: a detour leads to its group, or to the router itself inside the source's group. */
static int walk_route(const wiring_t *wiring, int source, int destination, int via, walk_t walk)
{
    const dragonfly_t *dragonfly = wiring->shape;
    take(wiring, &walk, dragonfly->up[source]);
    if (via >= 0) {
        bool visits = walk.visits || via / dragonfly->group_routers == walk.router / dragonfly->group_routers;
        walk_to_group(wiring, &walk, via / dragonfly->group_routers);
        if (visits)
            walk_in_group(wiring, &walk, via);
    }
    int last = router_of(wiring, destination);
    walk_to_group(wiring, &walk, last / dragonfly->group_routers);
    walk_in_group(wiring, &walk, last);
    walk.ways[walk.count] = dragonfly->up[destination] ^ 1;
    return walk.count + 1;
}

static int route(const wiring_t *wiring, int source, int destination, uint32_t *ways)
{
    return walk_route(wiring, source, destination, -1, (walk_t){.ways = ways});
}

/* One of 0 to count - 1 that is neither `first` nor `second`, which differ; or -1. */
static int pick_third(int count, int first, int second, uint32_t random)
{
    if (count < 3)
        return -1;
    int third = (int)(random % (count - 2));
    third += third >= MIN(first, second);
    return third + (third >= MAX(first, second));
}

static int pick_detour(const dragonfly_t *dragonfly, int from, int to, uint32_t random)
{
    int size = dragonfly->group_routers;
    if (from / size != to / size)
        return pick_third(dragonfly->groups, from / size, to / size, random) * size + (int)(random / 1024 % size);
    int third = pick_third(size, from % size, to % size, random);
    return third < 0 ? -1 : from - from % size + third;
}

static double delay_between_switches(const traffic_t *traffic, const uint32_t *ways, int count)
{
    double delay = 0;
    for (int i = 1; i < count - 1; i++)
        delay += traffic->delay(traffic, ways[i], delay);
    return delay;
}

static int adapt(const wiring_t *wiring, const traffic_t *traffic, int source, int destination, uint32_t *ways,
                 int count)
{
    const dragonfly_t *dragonfly = wiring->shape;
    int from = router_of(wiring, source), to = router_of(wiring, destination);
    double least = delay_between_switches(traffic, ways, count);
    /* First the other minimal route, if there is one. */
    for (int i = dragonfly->chassis > 1 ? -1 : 0; from != to && i < DETOURS; i++) {
        uint32_t other[LONGEST];
        int via = i < 0 ? -1 : pick_detour(dragonfly, from, to, traffic->random >> 10 * i);
        int length = walk_route(wiring, source, destination, via,
                                (walk_t){.ways = other, .chassis_first = i < 0, .visits = i >= DETOURS / 2});
        double delay = delay_between_switches(traffic, other, length) * (i < 0 ? 1 : DETOUR_WEIGHT);
        if (delay < least) {
            least = delay;
            count = length;
            memcpy(ways, other, length * sizeof *ways);
        }
    }
    return count;
}

static void enter_way(const wiring_t *wiring, dragonfly_t *dragonfly, uint32_t way)
{
    int from = wiring_origin(wiring, way) - wiring->hosts, to = wiring_origin(wiring, way ^ 1) - wiring->hosts;
    int size = dragonfly->group_routers, columns = dragonfly->columns;
    if (to < 0)
        return;
    if (from < 0)
        dragonfly->up[wiring_origin(wiring, way)] = way;
    else if (from / size != to / size)
        dragonfly->global[from / size * dragonfly->groups + to / size] = way;
    else
        local_ways(dragonfly, from)[from / columns == to / columns ? to % columns : columns + to % size / columns] =
            way;
}

void wiring_make_dragonfly(wiring_t *wiring, int groups, int chassis, int columns)
{
    size_t pairs = (size_t)groups * groups, locals = (size_t)groups * chassis * columns * (chassis + columns);
    dragonfly_t *dragonfly = g_malloc0(sizeof *dragonfly + (wiring->hosts + pairs + locals) * sizeof(uint32_t));
    uint32_t *global = dragonfly->storage + wiring->hosts;
    *dragonfly = (dragonfly_t){groups, chassis, columns, chassis * columns, dragonfly->storage, global, global + pairs};
    for (uint32_t way = 0; way < 2 * wiring->cables->len; way++)
        enter_way(wiring, dragonfly, way);
    wiring->shape = dragonfly;
    wiring->kind = WIRING_DRAGONFLY;
    wiring->route = route;
    wiring->adapt = adapt;
    wiring->longest = LONGEST;
    wiring->tier_names[1] = "host to router";
    wiring->tier_names[2] = "inside a group";
    wiring->tier_names[3] = "between groups";
    wiring->description = g_strdup_printf("a dragonfly of %d groups of %d routers", groups, chassis * columns);
}

void wiring_make_cluster_dragonfly(wiring_t *wiring, const int counts[3], const int widths[3])
{
    int groups = counts[0], columns = counts[2], size = counts[1] * columns, first = wiring->hosts;
    for (int host = 0; host < wiring->hosts; host++)
        wiring_add_cable(wiring, host, first + host / (wiring->hosts / (groups * size)), 1, 1);
    for (int router = 0; router < groups * size; router++) {
        int group = router / size, place = router % size;
        wiring_add_switch(wiring, "group %d router %d", group, place);
        for (int other = router + 1; other % columns; other++)
            wiring_add_cable(wiring, first + router, first + other, 2, widths[2]);
        for (int other = router + columns; other / size == group; other += columns)
            wiring_add_cable(wiring, first + router, first + other, 2, widths[1]);
        /* Router n of each group leads to group n. */
        if (place > group && place < groups)
            wiring_add_cable(wiring, first + router, first + place * size + group, 3, widths[0]);
    }
    wiring_make_dragonfly(wiring, groups, counts[1], columns);
}
