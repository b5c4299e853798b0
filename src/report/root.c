#include "report/root.h"

#include "engine/actor.h"
#include "engine/cores.h"

/* The shares of the lateness that a single rank must explain, any other one thing, and an uneven load. */
static const double NEARLY_ALL = 0.7, HALF = 0.5, LEAST_EXPLAINED = 0.1;
/* A link or host that is slower than usual by this factor stands out. */
static const double ODD = 1.04;
/* Ranks are about as late as the latest if they lack no more than this share of its lead. */
static const double ALIKE = 0.1;
/* The least shares of the predicted time that a slow link must cost, and of its kind of time that a bottleneck has. */
static const double LEAST_DELAY = 0.02, LEAST_BOTTLENECK = 0.3;

typedef struct {
    const tally_t *tally;
    const job_setup_t *setup;
    const host_t *hosts;
    double mean[LOAD_COUNT], lateness; /* for each rank */
} search_t;

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Of two in the middle it takes the lower, so that the slow one of two stands out. It sorts the array. */
static double usual(GArray *slownesses)
{
    g_array_sort(slownesses, compare_numbers);
    return g_array_index(slownesses, double, (slownesses->len - 1) / 2);
}

static bottleneck_t name_link(const search_t *search, uint32_t number)
{
    return (bottleneck_t){topology_link_name(search->setup->topology, number),
                          network_link_facts(search->setup->network, number).owners[0]};
}

typedef struct {
    double byte_time, latency;
} norm_t;

/* Of the links of a tier that the job has used. `norms` remembers them. */
static const norm_t *norm_of(const search_t *search, GHashTable *norms, int tier)
{
    norm_t *norm = g_hash_table_lookup(norms, GINT_TO_POINTER(tier));
    if (norm)
        return norm;
    g_autoptr(GArray) byte_times = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) latencies = g_array_new(FALSE, FALSE, sizeof(double));
    const GArray *links = search->tally->usage->links;
    for (guint i = 0; i < links->len; i++) {
        link_facts_t facts = network_link_facts(search->setup->network, g_array_index(links, link_usage_t, i).number);
        double byte_time = 1 / facts.bandwidth;
        if (facts.tier == tier && !facts.is_loopback && !facts.is_limiter) {
            g_array_append_val(byte_times, byte_time);
            g_array_append_val(latencies, facts.latency);
        }
    }
    if (!byte_times->len)
        return NULL;
    norm = g_memdup2(&(norm_t){usual(byte_times), usual(latencies)}, sizeof *norm);
    g_hash_table_insert(norms, GINT_TO_POINTER(tier), norm);
    return norm;
}

static int count_links_of(const search_t *search, GHashTable *links, const char *host)
{
    int count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, links);
    for (void *number; host && g_hash_table_iter_next(&iterator, &number, NULL);) {
        link_facts_t facts = network_link_facts(search->setup->network, GPOINTER_TO_UINT(number));
        count += g_strcmp0(facts.owners[0], host) == 0 || g_strcmp0(facts.owners[1], host) == 0;
    }
    return count;
}

static bool find_slow_link(const search_t *search, root_t *root)
{
    const critical_path_t *path = search->tally->path;
    g_autoptr(GArray) sums = critical_path_sums(path, ON_LINKS, BY_LINK | BY_ACTIVITY);
    g_autoptr(GHashTable) norms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) slow = g_hash_table_new(NULL, NULL);
    double delay = 0, longest = 0;
    root_t found = {.kind = ROOT_SLOW_LINK, .rank = NO_RANK};
    uint32_t slowest = 0;
    for (guint i = 0; i < sums->len; i++) {
        const path_item_t *sum = &g_array_index(sums, path_item_t, i);
        link_facts_t facts = network_link_facts(search->setup->network, sum->label.link);
        const norm_t *norm = facts.is_limiter ? NULL : norm_of(search, norms, facts.tier);
        if (!norm)
            continue;
        double narrowness = 1 / facts.bandwidth / norm->byte_time;
        double length = facts.latency / MAX(norm->latency, simtime_to_seconds(SIMTIME_NS));
        double slowness = sum->label.activity == ACTIVITY_LATENCY ? length : narrowness;
        if (slowness < ODD)
            continue;
        double excess = (double)sum->time * (1 - 1 / slowness);
        g_hash_table_add(slow, GUINT_TO_POINTER(sum->label.link));
        delay += excess;
        if (excess > longest) {
            longest = excess;
            slowest = sum->label.link;
            found.ratio = narrowness < ODD ? 1 : 1 / narrowness;
            found.latency_ratio = length < ODD ? 1 : length;
        }
    }
    if (delay <= LEAST_DELAY * (double)path->length || delay < HALF * search->lateness)
        return false;
    found.delay = delay;
    found.slow_links = (int)g_hash_table_size(slow);
    found.slow_link = name_link(search, slowest);
    /* Of the two hosts that a link of a torus joins, the one with more slow links is at fault. */
    link_facts_t facts = network_link_facts(search->setup->network, slowest);
    if (count_links_of(search, slow, facts.owners[1]) > count_links_of(search, slow, facts.owners[0]))
        found.slow_link.host = facts.owners[1];
    *root = found;
    return true;
}

static bool find_wait(const search_t *search, root_t *root)
{
    const double *from = search->tally->workloads->lateness_from;
    double explained = 0;
    load_t largest = LOAD_LOCK;
    for (load_t load = 0; load < LOAD_COUNT; load++) {
        explained += from[load];
        largest = load > LOAD_LOCK && from[load] > from[largest] ? load : largest;
    }
    if (from[largest] <= HALF * MAX(explained, HALF * search->lateness * tally_ranks_inside(search->tally)))
        return false;
    root->kind = ROOT_WAIT;
    while (load_of_wait(root->wait) != largest)
        root->wait++;
    return true;
}

static double outside_mpi(const search_t *search, int rank)
{
    const simtime_t *of = search->tally->workloads->ranks[rank].of;
    return (double)(of[LOAD_COMPUTING] + of[LOAD_SLEEPING]);
}

static double slowness_of_host(const search_t *search, int rank)
{
    const series_t *speed = topology_speed_series(search->setup->topology, search->setup->host_of[rank]);
    simtime_t end = search->tally->whole_run;
    return cores_slowness(search->setup, rank) * (speed ? (double)end / MAX(series_work(speed, 1, 0, end), 1) : 1);
}

static double ranks_per_core(const search_t *search, int rank)
{
    double ranks = search->tally->job->actors[rank].neighbours + 1;
    return MAX(1, ranks / search->hosts[search->setup->host_of[rank]].cores);
}

typedef double (*measure_t)(const search_t *search, int rank);

static bool takes_part(const search_t *search, int rank)
{
    return !search->tally->region_ranks || search->tally->regions[rank].entered;
}

static double usual_of(const search_t *search, measure_t measure)
{
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    for (int rank = 0; rank < search->setup->ranks; rank++) {
        double value = measure(search, rank);
        if (takes_part(search, rank))
            g_array_append_val(values, value);
    }
    return usual(values);
}

/* To that of the `base`, or to the usual one if that is NO_RANK. */
static double ratio_of(const search_t *search, int rank, int base, measure_t measure)
{
    return measure(search, rank) / (base == NO_RANK ? usual_of(search, measure) : measure(search, base));
}

static void count_others(const search_t *search, root_t *root, double least)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    for (int rank = 0; rank < search->setup->ranks; rank++) {
        if (outside_mpi(search, rank) >= least) {
            root->other_ranks += rank != root->rank;
            g_hash_table_add(hosts, GINT_TO_POINTER(search->setup->host_of[rank]));
        }
    }
    root->other_hosts = (int)g_hash_table_size(hosts) - 1;
}

/* If most ranks are as late as the latest, it is compared with the idlest. Then only its host can be the root. */
static root_t find_late_worker(const search_t *search)
{
    int rank = 0, idlest = NO_RANK;
    for (int other = 0; other < search->setup->ranks; other++) {
        rank = outside_mpi(search, other) > outside_mpi(search, rank) ? other : rank;
        if (takes_part(search, other) &&
            (idlest == NO_RANK || outside_mpi(search, other) < outside_mpi(search, idlest)))
            idlest = other;
    }
    double own = outside_mpi(search, rank), lead = own - usual_of(search, outside_mpi);
    double excess = own - search->mean[LOAD_COMPUTING] - search->mean[LOAD_SLEEPING];
    int base = lead < HALF * excess ? idlest : NO_RANK;
    lead = base == NO_RANK ? lead : own - outside_mpi(search, base);
    double slowness = ratio_of(search, rank, base, slowness_of_host);
    double crowding = ratio_of(search, rank, base, ranks_per_core), of_host = MAX(slowness, crowding);
    double computed = (double)search->tally->workloads->ranks[rank].of[LOAD_COMPUTING];
    bool is_host = of_host >= ODD && computed * (1 - 1 / of_host) >= HALF * (base == NO_RANK ? excess : lead);
    if (excess < NEARLY_ALL * search->lateness || (base != NO_RANK && !is_host))
        return (root_t){.kind = ROOT_UNKNOWN, .rank = NO_RANK};
    root_t root = {.kind = !is_host               ? ROOT_RANK
                           : slowness >= crowding ? ROOT_SLOW_HOST
                                                  : ROOT_CROWDED_HOST,
                   .rank = rank,
                   .host = search->hosts[search->setup->host_of[rank]].name,
                   .ratio = is_host ? of_host : ratio_of(search, rank, base, outside_mpi),
                   .faster_host = base == NO_RANK ? NULL : search->hosts[search->setup->host_of[base]].name};
    root.stands_out = is_host || (root.ratio >= ODD && excess > 2 * (double)search->tally->doubt.all);
    count_others(search, &root, own - ALIKE * lead);
    return root;
}

static root_kind_t find_uneven_load(const search_t *search)
{
    const double *from = search->tally->workloads->lateness_from;
    double work = from[LOAD_COMPUTING] + from[LOAD_SLEEPING], most = MAX(from[LOAD_MESSAGES], from[LOAD_SOFTWARE]);
    if (MAX(work, most) < LEAST_EXPLAINED * search->lateness * tally_ranks_inside(search->tally))
        return ROOT_UNKNOWN;
    return work >= most ? ROOT_WORK : from[LOAD_MESSAGES] >= from[LOAD_SOFTWARE] ? ROOT_MESSAGES : ROOT_SOFTWARE;
}

/* A slow host comes before the waits that it causes as a target, but a rank that merely computes does not. */
static root_t find_cause_of_lateness(const search_t *search)
{
    root_t worker = find_late_worker(search), root = {.rank = NO_RANK};
    if (root_is_host(&worker))
        return worker;
    if (find_wait(search, &root))
        return root;
    if (worker.kind == ROOT_RANK)
        return worker;
    root.kind = find_uneven_load(search);
    return root;
}

static bottleneck_t find_bottleneck(const search_t *search, unsigned activities)
{
    const critical_path_t *path = search->tally->path;
    g_autoptr(GArray) links = critical_path_sums(path, activities & ON_LINKS, BY_LINK);
    g_autoptr(GArray) senders = critical_path_sums(path, ACTIVITIES(NIC_BACKLOG), BY_RANK);
    const int *host_of = search->setup->host_of;
    int host = senders->len ? host_of[g_array_index(senders, path_item_t, 0).label.endpoint] : 0;
    simtime_t at_nic = 0, at_link = links->len ? g_array_index(links, path_item_t, 0).time : 0;
    for (guint i = 0; i < senders->len; i++) {
        const path_item_t *sum = &g_array_index(senders, path_item_t, i);
        at_nic += host_of[sum->label.endpoint] == host ? sum->time : 0;
    }
    if ((double)MAX(at_link, at_nic) <= LEAST_BOTTLENECK * (double)critical_path_time(path, activities))
        return (bottleneck_t){0};
    return at_nic > at_link ? (bottleneck_t){NULL, search->hosts[host].name}
                            : name_link(search, g_array_index(links, path_item_t, 0).label.link);
}

root_t root_find(const tally_t *tally)
{
    search_t search = {tally, &tally->job->setup, .hosts = topology_hosts(tally->job->setup.topology, &(int){0})};
    int ranks = tally_ranks_inside(tally);
    for (int rank = 0; rank < search.setup->ranks; rank++)
        for (load_t load = 0; load < LOAD_COUNT; load++)
            search.mean[load] += (double)tally->workloads->ranks[rank].of[load] / ranks;
    for (int part = 0; part < PART_COUNT; part++)
        search.lateness += part_is_lateness(part) ? tally->total.of[part] / ranks : 0;

    root_t root = {.kind = ROOT_UNKNOWN, .rank = NO_RANK};
    bool has_slow_link = tally->path && find_slow_link(&search, &root);
    if (!has_slow_link && search.lateness > 0)
        root = find_cause_of_lateness(&search);
    root.cores_are_shared = usual_of(&search, ranks_per_core) > 1;
    if (tally->path) {
        root.transit = find_bottleneck(&search, IN_TRANSIT);
        root.backlog = find_bottleneck(&search, ACTIVITIES(LINK_BACKLOG) | ACTIVITIES(NIC_BACKLOG));
    }
    return root;
}

void root_clear(root_t *root)
{
    g_free(root->slow_link.link);
    g_free(root->transit.link);
    g_free(root->backlog.link);
}
