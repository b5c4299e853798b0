#include "analysis/races/history.h"

enum { VISITS_AFTER_THINNING = 2 };

_Static_assert(sizeof(cell_t) <= 2 * CACHE_LINE_BYTES, "a search reads one line of a cell, and a hit two");

ending_t *ending_new(void)
{
    return ending_keep(g_new0(ending_t, 1));
}

ending_t *ending_keep(ending_t *ending)
{
    if (ending)
        ending->references++;
    return ending;
}

void ending_clear(ending_t **place)
{
    if (*place && --(*place)->references == 0)
        g_free(*place);
    *place = NULL;
}

void history_init(history_t *history)
{
    *history = (history_t){.cells = POOL_OF(cell_t), .later = g_array_new(FALSE, TRUE, sizeof(uint32_t))};
}

void history_clear(history_t *history)
{
    pool_clear(&history->cells);
    g_array_unref(history->later);
}

space_t space_new(history_t *history, int window, int rank)
{
    return (space_t){.number = ++history->spaces, .window = window, .rank = rank};
}

static void drop_visit(history_t *history, visit_t *visit)
{
    ending_clear(&visit->ending);
    ticks_clear(&visit->issued.ticks);
    history->visits--;
}

static void free_cell(history_t *history, cell_t *cell)
{
    for (uint32_t i = 0; i < cell->count; i++)
        drop_visit(history, &cell_visits(cell)[i]);
    if (cell->capacity > 1)
        g_free(cell->several);
    ticks_clear(&cell->signals);
    pool_give(&history->cells, cell);
}

static void free_cells(history_t *history, cell_t *cell)
{
    if (!cell)
        return;
    free_cells(history, cell->left);
    free_cells(history, cell->right);
    free_cell(history, cell);
}

void space_clear(history_t *history, space_t *space)
{
    free_cells(history, g_steal_pointer(&space->root));
    ticks_clear(&space->forgotten);
}

static void search(cell_t *cell, int64_t low, int64_t high, cell_visitor_t *visit, void *context)
{
    for (; cell && cell->reach > low; cell = cell->right) {
        search(cell->left, low, high, visit, context);
        if (cell->run.low >= high)
            return;
        if (run_high(&cell->run) > low)
            visit(context, cell);
    }
}

void space_search(const space_t *space, const run_t *run, cell_visitor_t *visit, void *context)
{
    search(space->root, run->low - 1, run_high(run), visit, context);
}

static cell_t *renew_reach(cell_t *cell)
{
    int64_t left = cell->left ? cell->left->reach : 0, right = cell->right ? cell->right->reach : 0;
    cell->reach = MAX(run_high(&cell->run), MAX(left, right));
    return cell;
}

/* Into the cells that start at or below the address, and the others. */
static void split(cell_t *cell, int64_t address, cell_t **low_p, cell_t **high_p)
{
    if (!cell) {
        *low_p = *high_p = NULL;
    } else if (cell->run.low <= address) {
        split(cell->right, address, &cell->right, high_p);
        *low_p = renew_reach(cell);
    } else {
        split(cell->left, address, low_p, &cell->left);
        *high_p = renew_reach(cell);
    }
}

static cell_t *merge(cell_t *low, cell_t *high)
{
    if (!low || !high)
        return low ? low : high;
    if (low->priority >= high->priority) {
        low->right = merge(low->right, high);
        return renew_reach(low);
    }
    high->left = merge(low, high->left);
    return renew_reach(high);
}

cell_t *space_add_cell(history_t *history, space_t *space, const run_t *run, const use_t *use)
{
    cell_t *cell = pool_take(&history->cells), **place = &space->root;
    history->priorities = history->priorities * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    *cell = (cell_t){.run = *run, .use = *use, .priority = history->priorities >> 32, .capacity = 1};
    while (*place && (*place)->priority >= cell->priority) {
        (*place)->reach = MAX((*place)->reach, run_high(run));
        place = run->low < (*place)->run.low ? &(*place)->left : &(*place)->right;
    }
    split(*place, run->low, &cell->left, &cell->right);
    return *place = renew_reach(cell);
}

static bool raise_reach(cell_t *node, const cell_t *cell)
{
    bool is_inside = node && (node == cell || (cell->run.low <= node->run.low && raise_reach(node->left, cell)) ||
                              (cell->run.low >= node->run.low && raise_reach(node->right, cell)));
    if (is_inside)
        node->reach = MAX(node->reach, run_high(&cell->run));
    return is_inside;
}

void space_extend_cell(space_t *space, cell_t *cell, int64_t bytes)
{
    cell->run.stride = cell->run.length += bytes;
    raise_reach(space->root, cell);
}

static void gather(ticks_t **signals, visit_t *visit)
{
    if (visit->is_signal)
        moment_add_to(signals, visit->issued);
    visit->is_signal = false;
    ticks_clear(&visit->issued.ticks);
}

/* Of two visits by one strand: whether whoever comes after the later one also comes after the earlier. */
static bool is_implied(const visit_t *earlier, const visit_t *later)
{
    stamp_t end = visit_end(earlier);
    return (earlier->ending && earlier->ending == later->ending) ||
           moment_knows((moment_t){.own = later->issued.own}, end) ||
           moment_knows((moment_t){.own = visit_end(later)}, end);
}

static uint32_t *later_of(history_t *history, const visit_t *visit)
{
    if (visit->issued.own.strand >= history->later->len)
        g_array_set_size(history->later, visit->issued.own.strand + 1);
    return &g_array_index(history->later, uint32_t, visit->issued.own.strand);
}

static void drop_for(history_t *history, cell_t *cell, visit_t *visit, const visit_t *heir)
{
    if (!heir || !heir->is_signal || !moment_knows(heir->issued, visit->issued.own))
        gather(&cell->signals, visit);
    drop_visit(history, visit);
}

/* Those that stay are first moved to the end. */
void cell_compact(history_t *history, cell_t *cell)
{
    visit_t *visits = cell_visits(cell);
    uint32_t first = cell->count;
    for (uint32_t i = cell->count; i-- > 0;) {
        uint32_t *later = later_of(history, &visits[i]);
        if (*later && is_implied(&visits[i], &visits[*later - 1])) {
            drop_for(history, cell, &visits[i], &visits[*later - 1]);
        } else {
            visits[--first] = visits[i];
            *later = first + 1;
        }
    }
    memmove(visits, visits + first, (cell->count -= first) * sizeof *visits);
    for (uint32_t i = 0; i < cell->count; i++)
        *later_of(history, &visits[i]) = 0;
}

static void resize(cell_t *cell, uint32_t capacity)
{
    visit_t *old = cell_visits(cell), only;
    visit_t *visits = memcpy(capacity > 1 ? g_new(visit_t, capacity) : &only, old, cell->count * sizeof *old);
    if (cell->capacity > 1)
        g_free(old);
    if (capacity > 1)
        cell->several = visits;
    else if (cell->count)
        cell->only = only;
    cell->capacity = capacity;
}

void cell_add_visit(history_t *history, cell_t *cell, const visit_t *visit)
{
    if (cell->count == cell->capacity) {
        cell_compact(history, cell);
        if (2 * cell->count > cell->capacity)
            resize(cell, 2 * cell->capacity);
    }
    ending_keep(visit->ending);
    ticks_keep(visit->issued.ticks);
    cell_visits(cell)[cell->count++] = *visit;
    history->visits++;
}

void cell_drop_visits(history_t *history, cell_t *cell, uint32_t first, const visit_t *heir)
{
    while (cell->count > first)
        drop_for(history, cell, &cell_visits(cell)[--cell->count], heir);
}

void cell_forget(history_t *history, cell_t *cell)
{
    visit_t *visits = cell_visits(cell);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cell->count; i++) {
        if (visit_end(&visits[i]).tick)
            drop_visit(history, &visits[i]);
        else
            visits[kept++] = visits[i];
    }
    cell->count = kept;
    history->has_emptied = true;
}

void cell_observe(cell_t *cell)
{
    for (visit_t *visit = cell_visits(cell) + cell->count; visit > cell_visits(cell) && !visit[-1].is_seen;) {
        gather(&cell->signals, --visit);
        visit->is_seen = true;
    }
}

typedef struct {
    history_t *history;
    space_t *space;
    ticks_t *horizon;
    bool thins;
} sweep_t;

static void sweep_visits(const sweep_t *sweep, cell_t *cell)
{
    visit_t *visits = cell_visits(cell);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cell->count; i++) {
        stamp_t end = visit_end(&visits[i]);
        bool is_over = ticks_know(sweep->horizon, end);
        if (!is_over && !(sweep->thins && end.tick && i + VISITS_AFTER_THINNING < cell->count)) {
            visits[kept++] = visits[i];
            continue;
        }
        if (!is_over)
            gather(&sweep->space->forgotten, &visits[i]);
        drop_visit(sweep->history, &visits[i]);
    }
    cell->count = kept;
    if (cell->capacity > 2 * kept && cell->capacity > 1)
        resize(cell, MAX(2 * kept, 1));
}

static cell_t *sweep_cells(const sweep_t *sweep, cell_t *cell)
{
    if (!cell)
        return NULL;
    cell_t *left = sweep_cells(sweep, cell->left), *right = sweep_cells(sweep, cell->right);
    sweep_visits(sweep, cell);
    if (!cell->count && ticks_cover(sweep->horizon, cell->signals)) {
        free_cell(sweep->history, cell);
        return merge(left, right);
    }
    cell->left = left;
    cell->right = right;
    return renew_reach(cell);
}

void space_sweep(history_t *history, space_t *space, ticks_t *horizon, bool thins)
{
    space->root = sweep_cells(&(sweep_t){history, space, horizon, thins}, space->root);
}
