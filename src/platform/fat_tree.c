/* A fat tree, numbered as SimGrid's. Level 0 holds the hosts. A node's place in its level is
 *
 *     plane + planes * subtree
 *
 * where the subtree says which hosts lie below it, and the plane by which parents they reach it. A route climbs until
 * both hosts are in one subtree, and comes down through the same planes. Static routing picks each parent by the
 * destination's number ("D-mod-k"). */
#include "platform/wiring.h"

typedef struct {
    uint32_t children;               /* of a node one level up */
    uint32_t parents, cables, ports; /* a node has `cables` to each parent: `ports` in all */
    uint32_t planes;
    uint32_t first_cable;
} level_t;

/* What a host adds to the ways of a static route at one level. Divisions would be most of a route's cost. */
typedef struct {
    uint32_t subtree;  /* the first way up from the subtree that it lies in */
    uint32_t cable;    /* as a source: to the way down */
    uint32_t up, down; /* as a destination */
} share_t;

typedef struct {
    int count;
    level_t levels[WIRING_MAX_LEVELS];
    share_t shares[]; /* by host, then by level */
} tree_t;

/* Where the two halves of a route stand. */
typedef struct {
    uint32_t plane, source_subtree, destination_subtree;
} climb_t;

static inline uint32_t way_up(const level_t *level, uint32_t plane, uint32_t subtree, uint32_t port)
{
    return 2 * (level->first_cable + (plane + level->planes * subtree) * level->ports + port);
}

/* Goes up a level by that parent. */
static inline void climb(const level_t *level, climb_t *at, uint32_t parent)
{
    at->plane += level->planes * parent;
    at->source_subtree /= level->children;
    at->destination_subtree /= level->children;
}

static void find_shares(tree_t *tree, uint32_t host)
{
    climb_t at = {0, host, host};
    for (int height = 0; height < tree->count; height++) {
        const level_t *level = &tree->levels[height];
        uint32_t port = host / level->planes % level->ports, parent = port % level->parents;
        uint32_t first = way_up(level, 0, at.source_subtree, 0);
        tree->shares[(size_t)host * tree->count + height] =
            (share_t){.subtree = first,
                      .cable = 2 * level->parents * (host % level->cables),
                      .up = way_up(level, at.plane, at.source_subtree, port) - first,
                      .down = way_up(level, at.plane, at.source_subtree, parent) + 1};
        climb(level, &at, parent);
    }
}

static int route(const wiring_t *wiring, int source, int destination, uint32_t *ways)
{
    const tree_t *tree = wiring->shape;
    const share_t *from = &tree->shares[(size_t)source * tree->count];
    const share_t *to = &tree->shares[(size_t)destination * tree->count];
    int height = 1;
    while (height < tree->count && from[height].subtree != to[height].subtree)
        height++;
    for (int level = 0; level < height; level++) {
        ways[level] = from[level].subtree + to[level].up;
        ways[2 * height - 1 - level] = from[level].cable + to[level].down;
    }
    return 2 * height;
}

/* The quickest of a node's parallel cables to one parent, beginning with `first`. Adds its delay to *delay_p. */
static uint32_t best_cable(const level_t *level, const traffic_t *traffic, uint32_t first, double *delay_p)
{
    uint32_t best = first;
    double least = traffic->delay(traffic, first, 0);
    for (uint32_t cable = 1; cable < level->cables; cable++) {
        uint32_t way = first + 2 * cable * level->parents;
        double delay = traffic->delay(traffic, way, 0);
        if (delay < least) {
            least = delay;
            best = way;
        }
    }
    *delay_p += least;
    return best;
}

/* At each level, takes the parent whose link up and link down are quickest together. The static one wins a tie. */
static int adapt(const wiring_t *wiring, const traffic_t *traffic, int source, int destination, uint32_t *ways,
                 int count)
{
    const tree_t *tree = wiring->shape;
    climb_t at = {0, source, destination};
    climb(&tree->levels[0], &at, destination % tree->levels[0].parents);
    for (int height = 1; height < count / 2; height++) {
        const level_t *level = &tree->levels[height];
        uint32_t parent = destination / level->planes % level->parents, best = parent;
        double least = G_MAXDOUBLE;
        for (uint32_t tried = 0; tried < level->parents; tried++) {
            double delay = 0;
            uint32_t up = best_cable(level, traffic, way_up(level, at.plane, at.source_subtree, parent), &delay);
            uint32_t down =
                best_cable(level, traffic, way_up(level, at.plane, at.destination_subtree, parent) + 1, &delay);
            if (delay < least) {
                least = delay;
                best = parent;
                ways[height] = up;
                ways[count - 1 - height] = down;
            }
            parent = parent + 1 == level->parents ? 0 : parent + 1;
        }
        climb(level, &at, best);
    }
    return count;
}

static void add_switches(wiring_t *wiring, int level, int levels, uint32_t count)
{
    static const char *const words[] = {NULL, "leaf", "spine", "core"};
    static const char *const tiers[] = {NULL, "host to leaf", "leaf to spine", "spine to core"};
    bool has_words = levels < (int)G_N_ELEMENTS(words);
    wiring->tier_names[level] = has_words ? tiers[level] : NULL;
    for (uint32_t place = 0; place < count; place++) {
        if (has_words)
            wiring_add_switch(wiring, "%s %u", words[level], place);
        else
            wiring_add_switch(wiring, "level %d switch %u", level, place);
    }
}

void wiring_make_fat_tree(wiring_t *wiring, int levels, const int *children, const int *parents, const int *cables)
{
    tree_t *tree = wiring->shape = g_malloc(sizeof *tree + (size_t)wiring->hosts * levels * sizeof(share_t));
    tree->count = levels;
    uint32_t planes = 1, subtrees = wiring->hosts, first_node = 0;
    for (int height = 0; height < levels; height++) {
        level_t *level = &tree->levels[height];
        *level = (level_t){children[height], parents[height],    cables[height], parents[height] * cables[height],
                           planes,           wiring->cables->len};
        uint32_t nodes = planes * subtrees;
        planes *= level->parents;
        subtrees /= level->children;
        add_switches(wiring, height + 1, levels, planes * subtrees);
        for (uint32_t place = 0; place < nodes; place++) {
            uint32_t first_parent = place % level->planes + place / level->planes / level->children * planes;
            for (uint32_t port = 0; port < level->ports; port++)
                wiring_add_cable(wiring, (int)(first_node + place),
                                 (int)(first_node + nodes + first_parent + port % level->parents * level->planes),
                                 height + 1, 1);
        }
        first_node += nodes;
    }
    for (int host = 0; host < wiring->hosts; host++)
        find_shares(tree, host);
    wiring->kind = WIRING_FAT_TREE;
    wiring->route = route;
    wiring->adapt = adapt;
    wiring->longest = 2 * levels;
    wiring->description = g_strdup_printf("a fat tree of %d level%s", levels, levels == 1 ? "" : "s");
}
