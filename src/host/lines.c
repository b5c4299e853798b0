/* Cache coherence. A line's sharers are the cores that have a copy of it.
 *
 *   a load       is free for a sharer. Another core fetches the line from the nearest sharer, and becomes one
 *   a store      is free for the only sharer. Another core takes the line from all, which lasts as long as the
 *                furthest needs, and becomes the only one
 *
 * The transfers of one line go one after the other. A host keeps two generations of lines, and a line that was not used
 * for a whole generation is forgotten, and so goes back to its home. That bounds the state, and keeps the hot lines. */
#include "host/state.h"

enum { LINES_A_CORE = 16, LEAST_LINES = 256, MOST_LINES = 4096 }; /* of a generation */

struct cache_line {
    line_name_t name;
    const host_state_t *host;
    simtime_t free_at;
    uint64_t mark;
    int lowest, highest; /* of the sharers; cores are numbered so that one of these two is the furthest from any */
    uint8_t sharers[];   /* a bit for each core */
};

static guint hash_name(const void *key)
{
    const line_name_t *name = key;
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    return (guint)((((uint64_t)name->home << 32 | (uint32_t)name->space) * odd + (uint64_t)name->index) * odd >> 32);
}

static gboolean names_are_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(line_name_t)) == 0;
}

static bool is_sharer(const cache_line_t *line, int core)
{
    return core >= line->lowest && core <= line->highest && (line->sharers[core / 8] >> core % 8 & 1);
}

static void add_sharer(cache_line_t *line, int core)
{
    line->sharers[core / 8] |= 1 << core % 8;
    line->lowest = MIN(line->lowest, core);
    line->highest = MAX(line->highest, core);
}

static void set_only_sharer(cache_line_t *line, int core)
{
    memset(line->sharers + line->lowest / 8, 0, line->highest / 8 - line->lowest / 8 + 1);
    line->lowest = line->highest = core;
    add_sharer(line, core);
}

void line_return_home(cache_line_t *line)
{
    set_only_sharer(line, line->host->core_of[line->name.home]);
}

uint64_t *line_mark(cache_line_t *line)
{
    return &line->mark;
}

static void begin_generation(host_state_t *host)
{
    g_clear_pointer(&host->older_lines, g_hash_table_unref);
    host->older_lines = host->recent_lines;
    host->recent_lines = g_hash_table_new_full(hash_name, names_are_equal, g_free, NULL);
}

cache_line_t *host_line(hosts_t *hosts, line_name_t name)
{
    host_state_t *host = host_state(hosts, name.home);
    cache_line_t *line = host->recent_lines ? g_hash_table_lookup(host->recent_lines, &name) : NULL;
    if (line)
        return line;
    if (!host->older_lines || !g_hash_table_steal_extended(host->older_lines, &name, (void **)&line, NULL)) {
        line = g_malloc0(sizeof *line + host->core_count / 8 + 1);
        line->name = name;
        line->host = host;
        line_return_home(line);
    }
    int room = CLAMP(LINES_A_CORE * host->core_count, LEAST_LINES, MOST_LINES);
    if (!host->recent_lines || (int)g_hash_table_size(host->recent_lines) >= room)
        begin_generation(host);
    g_hash_table_add(host->recent_lines, line);
    return line;
}

/* To the nearest sharer in one direction, or SIMTIME_NEVER if there is none. */
static simtime_t latency_towards(const cache_line_t *line, int core, int step)
{
    int sharer = step > 0 ? MAX(core, line->lowest) : MIN(core, line->highest);
    for (; sharer >= line->lowest && sharer <= line->highest; sharer += step)
        if (is_sharer(line, sharer))
            return host_core_latency(line->host, core, sharer);
    return SIMTIME_NEVER;
}

host_cost_t line_access(cache_line_t *line, int endpoint, bool writes, simtime_t start)
{
    int core = line->host->core_of[endpoint];
    if (is_sharer(line, core) && (!writes || line->lowest == line->highest))
        return (host_cost_t){0};
    host_cost_t cost = {.waiting = MAX(0, line->free_at - start)};
    if (writes) {
        simtime_t below = host_core_latency(line->host, core, line->lowest);
        simtime_t above = host_core_latency(line->host, core, line->highest);
        cost.own = MAX(below, above);
        set_only_sharer(line, core);
    } else {
        simtime_t below = latency_towards(line, core, -1), above = latency_towards(line, core, 1);
        cost.own = MIN(below, above);
        add_sharer(line, core);
    }
    line->free_at = MIN(start + cost.waiting + cost.own, 2 * SIMTIME_LIMIT);
    return cost;
}
