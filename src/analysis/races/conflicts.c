/* Checks one access against the history. */
#include "analysis/races/findings.h"

/* A write that is ordered after so many visits of another cell takes their place. */
enum { CROWD = 8 };

/* To look at so many visits costs as much as to sweep one. */
enum { LOOKS_PER_EFFORT = 8 };

static bool is_by_program(const use_t *use)
{
    return !use_is_of_operation(use);
}

static bool is_atomic_in_memory(const use_t *use)
{
    return use->kind == USE_ATOMIC_LOAD || use->kind == USE_ATOMIC_STORE;
}

static bool is_atomic_in_mpi(const use_t *use)
{
    return use->kind == USE_ATOMIC_GET || use->kind == USE_ACCUMULATE;
}

static bool is_attachment(const use_t *use)
{
    return use->kind == USE_ATTACH || use->kind == USE_DETACH;
}

/* The two parts of a pair may be blocks of their own. */
static bool is_aligned(const use_t *use, int64_t shift)
{
    return use->element >= ELEMENT_SHORT_INT || shift % (int64_t)element_size(use->element) == 0;
}

static clash_t clash_of_accumulates(const use_t *one, const use_t *other, int64_t shift)
{
    if (one->window != other->window)
        return CLASH_WINDOWS;
    if (one->element != other->element)
        return CLASH_TYPES;
    if (!is_aligned(one, shift))
        return CLASH_ALIGNMENT;
    bool may_read = (use_only_reads(one) || use_only_reads(other)) && !one->needs_same_op && !other->needs_same_op;
    return one->reduction == other->reduction || may_read ? CLASH_NONE : CLASH_OPERATIONS;
}

/* Races among the loads and stores of one rank's threads are none of MPI's. */
static clash_t clash_of(const use_t *one, const use_t *other, int64_t shift)
{
    if (is_attachment(one) || is_attachment(other))
        return one->window == other->window && (use_is_at_target(one) || use_is_at_target(other)) ? CLASH_PLAIN
                                                                                                  : CLASH_NONE;
    if ((use_only_reads(one) && use_only_reads(other)) || (is_atomic_in_memory(one) && is_atomic_in_memory(other)) ||
        (is_by_program(one) && is_by_program(other) && one->rank == other->rank))
        return CLASH_NONE;
    return is_atomic_in_mpi(one) && is_atomic_in_mpi(other) ? clash_of_accumulates(one, other, shift) : CLASH_PLAIN;
}

typedef struct {
    races_t *races;
    access_t *access;
    int rank;
    space_t *space;
    run_t run;
    visit_t visit;
    cell_t *same, *neighbour;
} check_t;

static bool knows(const access_t *access, stamp_t stamp)
{
    return moment_knows(access->start, stamp) || moment_knows(access->gate, stamp) || ticks_know(access->opened, stamp);
}

static bool is_by_same_rank(const check_t *check, const visit_t *visit)
{
    return races_strand(check->races, visit->issued.own)->rank ==
           races_strand(check->races, check->access->start.own)->rank;
}

/* A flag that has been seen has landed, though its origin may not have flushed it yet. Where nobody sees the target's
 * loads, it is taken to have seen a flag that is set anew. */
static bool has_landed_for_all(const check_t *check, const cell_t *cell, const visit_t *visit)
{
    const use_t *use = &check->access->use;
    if (!use_is_at_target(&cell->use) || use_only_reads(&cell->use) || !cell->use.word_bytes ||
        cell->use.epoch != EPOCH_PASSIVE || is_by_same_rank(check, visit))
        return false;
    return visit->is_seen ||
           (use->word_bytes && !use_only_reads(use) && visit->looks != check->races->ranks[cell->use.rank].looks);
}

static bool comes_after(const check_t *check, const cell_t *cell, const visit_t *visit)
{
    return knows(check->access, visit_end(visit)) ||
           (knows(check->access, visit->issued.own) && has_landed_for_all(check, cell, visit));
}

/* One origin's accumulates keep their order, unless accumulate_ordering gives that up. */
static bool keeps_order(const check_t *check, const cell_t *cell, const visit_t *visit)
{
    enum { READ_AFTER_WRITE = 1 << 1, WRITE_AFTER_READ = 1 << 2, WRITE_AFTER_WRITE = 1 << 3 };
    unsigned needed = use_only_reads(&cell->use)            ? WRITE_AFTER_READ
                      : use_only_reads(&check->access->use) ? READ_AFTER_WRITE
                                                            : WRITE_AFTER_WRITE;
    return !(check->access->unordered & needed) && is_by_same_rank(check, visit);
}

/* An operation has no conflict with its own buffers. */
static bool is_own_buffer(const check_t *check, const cell_t *cell, const visit_t *visit)
{
    stamp_t issued = visit->issued.own, own = check->access->start.own;
    return use_is_of_buffer(&cell->use) && issued.strand == own.strand && issued.tick == own.tick;
}

static party_t party_of(const races_t *races, const use_t *use, stamp_t issued)
{
    return (party_t){*use, races_strand(races, issued)->rank, races_strand(races, issued)->thread};
}

static void report(const check_t *check, const cell_t *cell, const visit_t *visit, clash_t clash, overlap_t overlap)
{
    races_t *races = check->races;
    const access_t *access = check->access;
    stamp_t earlier = visit->issued.own, own = access->start.own;
    bool has_overtaken = earlier.strand == own.strand && earlier.tick > own.tick;
    race_t race = {.clash = clash,
                   .is_in_order = has_overtaken || knows(access, earlier),
                   .flag = findings_flag(check->space, overlap.low),
                   .bytes = overlap.bytes};
    race.parties[has_overtaken] = party_of(races, &cell->use, earlier);
    race.parties[!has_overtaken] = party_of(races, &access->use, own);
    if (use_is_of_buffer(&cell->use))
        visit->ending->has_raced = true;
    if (use_is_of_buffer(&access->use))
        access->ending->has_raced = true;
    findings_add(races, race, access->number, check->space, overlap.low);
}

typedef enum { ALL_ORDERED, ALL_ALLOWED, ONE_RACES } verdict_t;

static verdict_t look_for_race(const check_t *check, cell_t *cell, clash_t clash, overlap_t overlap)
{
    verdict_t verdict = ALL_ORDERED;
    check->races->effort += cell->count / LOOKS_PER_EFFORT;
    for (uint32_t i = cell->count; i-- > 0;) {
        const visit_t *visit = &cell_visits(cell)[i];
        if (comes_after(check, cell, visit))
            continue;
        if (!is_own_buffer(check, cell, visit) && !(clash == CLASH_OPERATIONS && keeps_order(check, cell, visit))) {
            report(check, cell, visit, clash, overlap);
            return ONE_RACES;
        }
        verdict = ALL_ALLOWED;
    }
    return verdict;
}

/* A word that it races for may turn out to be a flag. If not, that race is the one to report, and not all that follow.
 */
static bool may_poll(const races_t *races, const use_t *use)
{
    return use->word_bytes && races->calls_sync &&
           (use->kind == USE_LOAD || (use->kind == USE_GET && use->epoch == EPOCH_PASSIVE));
}

/* The operations between two fences end together, and often fill one buffer piece by piece. One cell grows with them.
 */
static bool is_filled_alike(const check_t *check, const cell_t *cell)
{
    return use_is_of_buffer(&cell->use) && cell->use.epoch == EPOCH_FENCE && cell->run.count == 1 &&
           check->run.count == 1 && cell->count == 1 && cell->capacity == 1 &&
           memcmp(&cell->use, &check->access->use, sizeof cell->use) == 0;
}

static bool continues(const check_t *check, const cell_t *cell)
{
    return run_high(&cell->run) == check->run.low && is_filled_alike(check, cell) &&
           cell->only.ending == check->visit.ending;
}

/* Otherwise each epoch would leave a cell of its own. */
static bool starts_over(const check_t *check, const cell_t *cell)
{
    return cell->run.low == check->run.low && cell->run.length > check->run.length && is_filled_alike(check, cell) &&
           knows(check->access, visit_end(&cell->only));
}

static void check_cell(void *context, cell_t *cell)
{
    check_t *check = context;
    access_t *access = check->access;
    const use_t *use = &access->use;
    overlap_t overlap;
    if (!runs_overlap(&check->run, &cell->run, &overlap)) {
        check->neighbour = continues(check, cell) ? cell : check->neighbour;
        return;
    }
    if (starts_over(check, cell))
        cell->run = check->run;
    bool is_same = memcmp(&cell->run, &check->run, sizeof cell->run) == 0 && memcmp(&cell->use, use, sizeof *use) == 0;
    check->same = is_same ? cell : check->same;
    clash_t clash = clash_of(&cell->use, use, overlap.shift);
    verdict_t verdict = clash ? look_for_race(check, cell, clash, overlap) : ALL_ALLOWED;
    if (!use_only_reads(&cell->use) && (access->observes || (verdict == ONE_RACES && may_poll(check->races, use)))) {
        cell_observe(cell);
        ticks_join(&access->observed, cell->signals);
        ticks_join(&access->observed, check->space->forgotten);
    }
    history_t *history = &check->races->history;
    bool replaces = is_same || (use->kind == USE_PUT && cell->count > CROWD && run_covers(&check->run, &cell->run));
    if (access->is_kept && verdict == ALL_ORDERED && replaces) {
        cell_drop_visits(history, cell, 0, is_same ? &check->visit : NULL);
        history->has_emptied |= !is_same;
    } else if (use->kind == USE_FREE && !access->is_kept && run_covers(&check->run, &cell->run)) {
        cell_forget(history, cell);
    } else if (verdict == ALL_ORDERED && cell->count > CROWD + 2 * check->races->strands->len) {
        cell_compact(history, cell); /* or each later access would look at all of them again */
    }
}

static void check_run(void *context, run_t run)
{
    check_t *check = context;
    history_t *history = &check->races->history;
    check->run = run;
    check->same = check->neighbour = NULL;
    space_search(check->space, &run, check_cell, check);
    if (!check->access->is_kept)
        return;
    if (check->neighbour && !check->same) {
        space_extend_cell(check->space, check->neighbour, run.length);
        check->neighbour->only.issued = check->visit.issued;
        return;
    }
    cell_t *cell = check->same ? check->same : space_add_cell(history, check->space, &run, &check->access->use);
    if (cell->count && knows(check->access, visit_end(&cell_visits(cell)[cell->count - 1])))
        cell_drop_visits(history, cell, cell->count - 1, &check->visit);
    cell_add_visit(history, cell, &check->visit);
    check->races->effort++;
}

/* The rank's first mapping that ends past the address, or NULL. */
static const mapping_t *mapping_past(const race_rank_t *rank, int64_t address)
{
    guint count = rank->mappings ? rank->mappings->len : 0, low = 0, high = count;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(rank->mappings, mapping_t, middle).high <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? &g_array_index(rank->mappings, mapping_t, low) : NULL;
}

space_t *conflicts_resolve(const races_t *races, int rank, int64_t *address_p)
{
    const mapping_t *mapping = mapping_past(&races->ranks[rank], *address_p);
    if (!mapping || *address_p < mapping->low)
        return &races->ranks[rank].space;
    *address_p -= mapping->low;
    return mapping->space;
}

static void check_run_of_rank(void *context, run_t run)
{
    check_t *check = context;
    for (;;) {
        const mapping_t *mapping = mapping_past(&check->races->ranks[check->rank], run.low);
        int64_t limit = !mapping ? INT64_MAX : run.low < mapping->low ? mapping->low : mapping->high;
        if (run_high(&run) <= limit)
            break;
        if (!run_split(&run, limit, check_run_of_rank, check))
            return;
    }
    check->space = conflicts_resolve(check->races, check->rank, &run.low);
    check_run(check, run);
}

void conflicts_check(races_t *races, access_t *access, int rank, space_t *space, place_t place, int64_t bytes)
{
    check_t check = {races, access, rank, space,
                     .visit = {access->ending,
                               {access->is_signal ? access->start.ticks : NULL, access->start.own},
                               races->ranks[access->use.rank].looks,
                               .is_signal = access->is_signal}};
    access->number = ++races->access_count;
    runs_of_layout(place.address, place.steps, place.step_count, bytes, space ? check_run : check_run_of_rank, &check);
}

void conflicts_check_now(races_t *races, strand_t *strand, use_t use, bool is_in_window, place_t place, int64_t bytes)
{
    /* Outside windows, only another thread's operation could yet race with it. */
    access_t access = {use,
                       {strand->known.all, strand_stamp(strand)},
                       .is_kept = is_in_window || (races->ranks[strand->rank].threads && use.kind != USE_FREE),
                       .is_signal = is_in_window && use.word_bytes && !use_only_reads(&use),
                       .observes = is_in_window && use.kind == USE_ATOMIC_LOAD};
    conflicts_check(races, &access, strand->rank, NULL, place, bytes);
    if (access.is_signal)
        strand_release(strand);
    strand_learn(strand, access.observed);
    ticks_clear(&access.observed);
}
