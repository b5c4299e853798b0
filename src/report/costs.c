#include "report/costs.h"

unit_text_t costs_percent(double share)
{
    unit_text_t result = {"<0.1 %"};
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, share > 0 && share < 0.0995 ? "%.1f" : "%.0f", 100 * share);
    if (share == 0 || share >= 0.0005)
        g_snprintf(result.text, sizeof result.text, "%s %%", number);
    return result;
}

/* One part of the time at one MPI call of one line. */
typedef struct {
    int part;
    double time;
    double left; /* of that, what the root does not explain */
    const site_t *const *sites;
    guint count;
    bool may_be_noise;
} cell_t;

static bool same_line(const site_t *one, const site_t *other)
{
    return one->source == other->source && (one->source || one->call == other->call);
}

static int compare_places(const void *left, const void *right)
{
    const site_t *a = *(site_t *const *)left, *b = *(site_t *const *)right;
    return a->source != b->source ? g_strcmp0(a->source, b->source) : (int)a->call - (int)b->call;
}

/* Whether noise can explain most of a wait for other ranks. What several passes leave of it is small, and need not lie
 * just before the wait. */
static bool may_be_noise(const cell_t *cell, const tally_t *tally)
{
    const job_setup_t *setup = &tally->job->setup;
    double noise = 0, left = setup->source->measured.has_least_times ? (double)tally->doubt.all * setup->ranks : 0;
    for (guint i = 0; i < cell->count; i++)
        noise += cell->sites[i]->noise;
    int cause = cell->part - PART_WAITS;
    return cause >= 0 && uncertainty_passes_through(cause) && 2 * MAX(noise, left) >= cell->time;
}

static cell_t make_cell(int part, void *const *sites, guint count)
{
    cell_t cell = {part, .sites = (const site_t *const *)sites, .count = count};
    for (guint i = 0; i < count; i++)
        cell.left = cell.time += cell.sites[i]->parts.of[part];
    return cell;
}

/* The cells of the time in MPI. Those of a line follow each other. */
static GArray *make_cells(const GPtrArray *sites, const tally_t *tally)
{
    GArray *cells = g_array_new(FALSE, FALSE, sizeof(cell_t));
    for (guint first = 0, end = 0; first < sites->len; first = end) {
        while (end < sites->len && compare_places(&sites->pdata[first], &sites->pdata[end]) == 0)
            end++;
        for (int part = PART_SOFTWARE; part < PART_COUNT; part++) {
            cell_t cell = make_cell(part, sites->pdata + first, end - first);
            cell.may_be_noise = may_be_noise(&cell, tally);
            if (cell.time > 0)
                g_array_append_val(cells, cell);
        }
    }
    return cells;
}

/* `time` is the cost's share of the cell. */
static void set_main_cell(cost_t *cost, const cell_t *cell, double time)
{
    cost->part = cell->part;
    cost->part_time = time;
    cost->may_be_noise = cell->may_be_noise;
    cost->site = cell->sites[0];
    for (guint i = 1; i < cell->count; i++)
        if (cell->sites[i]->parts.of[cell->part] > cost->site->parts.of[cell->part])
            cost->site = cell->sites[i];
    cost->site_time = cost->site->parts.of[cell->part] * time / cell->time;
    cost->culprit = (culprit_t){NO_RANK, 0};
    if (cell->part < PART_WAITS)
        return;
    g_autoptr(GArray) culprits = ledger_culprits(cell->sites, cell->count, cell->part - PART_WAITS);
    if (culprits->len)
        cost->culprit = g_array_index(culprits, culprit_t, 0);
    cost->culprit.time *= time / cell->time;
}

static const cell_t *largest_cell(const GArray *cells, int part)
{
    const cell_t *largest = NULL;
    for (const cell_t *cell = (cell_t *)cells->data; cell < (cell_t *)cells->data + cells->len; cell++)
        if (cell->part == part && !cell->may_be_noise && (!largest || cell->time > largest->time))
            largest = cell;
    return largest;
}

/* The share of the other waits and of the transfers that a slow link explains, beyond the lateness. */
static double share_of_slow_link(const tally_t *tally, const root_t *root)
{
    double lateness = 0, others = 0;
    for (int part = PART_TRANSFER; part < PART_COUNT; part++)
        *(part_is_lateness(part) ? &lateness : &others) += tally->total.of[part];
    return others > 0 ? CLAMP((root->delay * tally_ranks_inside(tally) - lateness) / others, 0, 1) : 0;
}

/* The part of a wait for progress that a late worker explains: all that is for a slow host, and for a rank what is in a
 * fence, which would have waited for it anyway. */
static double progress_of_worker(const cell_t *cell, const tally_t *tally, const root_t *root)
{
    if (cell->part != PART_WAITS + WAIT_PROGRESS || root->rank == NO_RANK ||
        (!root_is_host(root) && cell->sites[0]->kind != COMMAND_FENCE))
        return 0;
    const int *host_of = tally->job->setup.host_of;
    g_autoptr(GArray) culprits = ledger_culprits(cell->sites, cell->count, WAIT_PROGRESS);
    double time = 0;
    for (guint i = 0; i < culprits->len; i++) {
        const culprit_t *culprit = &g_array_index(culprits, culprit_t, i);
        if (root_is_host(root) ? host_of[culprit->rank] == host_of[root->rank] : culprit->rank == root->rank)
            time += culprit->time;
    }
    return MIN(time, cell->time);
}

/* Takes from the cells what follows from a root that is one thing. */
static cost_t gather_root(GArray *cells, const tally_t *tally, const root_t *root)
{
    cost_t cost = {.is_root = true};
    const cell_t *wait = root->kind == ROOT_WAIT ? largest_cell(cells, PART_WAITS + (int)root->wait) : NULL;
    if (root->rank == NO_RANK && root->kind != ROOT_SLOW_LINK && !wait)
        return cost;
    double of_others = root->kind == ROOT_SLOW_LINK ? share_of_slow_link(tally, root) : 0;
    bool is_never_noise = root->kind == ROOT_SLOW_LINK || root->kind == ROOT_SLOW_HOST;
    cell_t *all = (cell_t *)cells->data;
    const cell_t *main = wait;
    for (cell_t *cell = all; cell < all + cells->len; cell++) {
        if (cell->part == PART_SOFTWARE || (cell->may_be_noise && !is_never_noise))
            continue;
        cell->left = cell == wait || part_is_lateness(cell->part)
                         ? 0
                         : cell->time * (1 - of_others) - progress_of_worker(cell, tally, root);
        cost.time += cell->time - cell->left;
        cost.lateness += wait && cell != wait ? cell->time - cell->left : 0;
        if (!wait && (!main || cell->time - cell->left > main->time - main->left))
            main = cell;
    }
    if (!main || cost.time <= 0)
        return cost;
    set_main_cell(&cost, main, main->time - main->left);
    cost.may_be_noise = false;
    for (const cell_t *cell = all; cell < all + cells->len; cell++)
        cost.line_time += same_line(cell->sites[0], cost.site) ? cell->time - cell->left : 0;
    return cost;
}

static cost_t gather_line(const cell_t *first, const cell_t *end)
{
    cost_t cost = {0};
    const cell_t *main = first;
    for (const cell_t *cell = first; cell < end; cell++) {
        cost.line_time = cost.time += cell->left;
        main = cell->left > main->left ? cell : main;
    }
    set_main_cell(&cost, main, main->left);
    return cost;
}

static int compare_costs(const void *left, const void *right)
{
    double a = ((const cost_t *)left)->time, b = ((const cost_t *)right)->time;
    return (a < b) - (a > b);
}

static void add_cost(GArray *costs, cost_t cost, const tally_t *tally)
{
    if (cost.time < 1)
        return;
    cost.share = cost.time / parts_sum(&tally->total, 0);
    g_array_append_val(costs, cost);
}

GArray *costs_largest(const tally_t *tally, const root_t *root, guint most)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    g_ptr_array_extend(sites, (GPtrArray *)ledger_sites(tally->ledger), NULL, NULL);
    g_ptr_array_sort(sites, compare_places);
    GArray *costs = g_array_new(FALSE, FALSE, sizeof(cost_t));
    cell_t computation = make_cell(PART_COMPUTATION, sites->pdata, sites->len);
    if (computation.time > 0)
        add_cost(costs, gather_line(&computation, &computation + 1), tally);

    g_autoptr(GArray) cells = make_cells(sites, tally);
    if (!cells->len)
        return costs;
    add_cost(costs, gather_root(cells, tally, root), tally);
    const cell_t *all = (cell_t *)cells->data;
    for (guint first = 0, end = 0; first < cells->len; first = end) {
        while (end < cells->len && same_line(all[first].sites[0], all[end].sites[0]))
            end++;
        add_cost(costs, gather_line(all + first, all + end), tally);
    }
    g_array_sort(costs, compare_costs);
    return g_array_set_size(costs, MIN(most, costs->len));
}
