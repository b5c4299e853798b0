/* What has been done to memory, as far as a later access may still race with it.
 *
 *   space --> cells, by their address --> visits, oldest first --> ending
 *
 * A space is memory with addresses of its own: a rank's, or what MPI has allocated for a window. A cell is one run that
 * one site uses in one way, and a visit is one such access. So a thousand ranks that add to one counter make one cell,
 * and one look at it shows that the next does not conflict with any of them. */
#ifndef RMASIM_ANALYSIS_RACES_HISTORY_H
#define RMASIM_ANALYSIS_RACES_HISTORY_H

#include "analysis/races/clock.h"
#include "analysis/races/runs.h"
#include "base/pool.h"
#include "command/notes.h"

typedef enum {
    /* By the program, or at once by a call that is not one-sided. */
    USE_LOAD = TOUCH_LOAD,
    USE_STORE = TOUCH_STORE,
    USE_ATOMIC_LOAD = TOUCH_ATOMIC_LOAD,
    USE_ATOMIC_STORE = TOUCH_ATOMIC_STORE,
    USE_FREE = TOUCH_FREE,
    USE_CHANGE, /* a store that only a checksum has shown */
    USE_ATTACH,
    USE_DETACH,
    /* By an operation, at its origin and at its target. */
    USE_BUFFER_READ,
    USE_BUFFER_WRITE,
    USE_GET,
    USE_PUT,
    USE_ATOMIC_GET,
    USE_ACCUMULATE,
    USE_KINDS
} use_kind_t;

typedef enum { EPOCH_NONE, EPOCH_FENCE, EPOCH_PSCW, EPOCH_PASSIVE } epoch_t;

/* It has no padding. */
typedef struct {
    uint32_t site;
    int32_t window; /* its number, unless the program has made the access */
    int32_t rank;   /* an operation's target at the target, and else who has made it */
    uint16_t call;
    uint8_t kind, epoch;
    uint8_t element, reduction;
    uint8_t word_bytes; /* of the operation, or of each load or store, if that may be a flag's; else 0 */
    bool needs_same_op; /* accumulate_ops=same_op */
} use_t;

static inline bool use_is_at_target(const use_t *use)
{
    return use->kind == USE_GET || use->kind == USE_PUT || use->kind == USE_ATOMIC_GET || use->kind == USE_ACCUMULATE;
}

static inline bool use_is_of_buffer(const use_t *use)
{
    return use->kind == USE_BUFFER_READ || use->kind == USE_BUFFER_WRITE;
}

static inline bool use_is_of_operation(const use_t *use)
{
    return use_is_at_target(use) || use_is_of_buffer(use);
}

static inline bool use_only_reads(const use_t *use)
{
    return use->kind == USE_LOAD || use->kind == USE_ATOMIC_LOAD || use->kind == USE_BUFFER_READ ||
           use->kind == USE_GET || use->kind == USE_ATOMIC_GET;
}

/* The completion of one operation at its origin, or of several at their target. */
typedef struct {
    stamp_t at; /* of tick 0 until then */
    int references;
    bool has_raced; /* on a buffer */
} ending_t;

ending_t *ending_new(void);
ending_t *ending_keep(ending_t *ending);
void ending_clear(ending_t **place);

/* Only the first time counts. It may be NULL. */
static inline void ending_reach(ending_t *ending, stamp_t at)
{
    if (ending && !ending->at.tick)
        ending->at = at;
}

/* A write is a signal: whoever reads it atomically, or polls for it, comes after all that its writer had done. */
typedef struct {
    ending_t *ending; /* NULL if it is over at once */
    moment_t issued;  /* with a tree only while it is a signal that has not been gathered */
    uint32_t looks;   /* its target's count of them, when it landed */
    bool is_signal, is_seen;
} visit_t;

static inline stamp_t visit_end(const visit_t *visit)
{
    return visit->ending ? visit->ending->at : visit->issued.own;
}

typedef struct cell {
    struct cell *left, *right; /* a treap by `run.low` */
    int64_t reach;             /* the highest end in it */
    run_t run;
    uint32_t priority;
    use_t use;
    uint32_t count, capacity;
    ticks_t *signals; /* gathered from its visits */
    union {
        visit_t only;
        visit_t *several; /* if the capacity is above 1 */
    };
} cell_t;

static inline visit_t *cell_visits(cell_t *cell)
{
    return cell->capacity > 1 ? cell->several : &cell->only;
}

typedef struct {
    cell_t *root;
    ticks_t *forgotten; /* the signals of visits that were dropped for lack of room */
    uint64_t number;
    int window, rank; /* as far as it belongs to one; else -1 */
} space_t;

/* What all spaces share. */
typedef struct {
    pool_t cells;
    int64_t visits;
    uint64_t spaces, priorities;
    bool has_emptied; /* a cell, since the last sweep */
    GArray *later;    /* by strand: scratch for finding a strand's later visit */
} history_t;

void history_init(history_t *history);
void history_clear(history_t *history);

space_t space_new(history_t *history, int window, int rank);
void space_clear(history_t *history, space_t *space);

/* Visits each cell whose bounds overlap the run's, or end where it starts. */
typedef void cell_visitor_t(void *context, cell_t *cell);
void space_search(const space_t *space, const run_t *run, cell_visitor_t *visit, void *context);

cell_t *space_add_cell(history_t *history, space_t *space, const run_t *run, const use_t *use);

/* For a cell of one block. */
void space_extend_cell(space_t *space, cell_t *cell, int64_t bytes);

/* It takes references of its own. */
void cell_add_visit(history_t *history, cell_t *cell, const visit_t *visit);

/* Drops the visits from `first` on. Their signals are kept, unless `heir` is one that knows of them. */
void cell_drop_visits(history_t *history, cell_t *cell, uint32_t first, const visit_t *heir);

/* Drops the visits that later ones of their strand imply. */
void cell_compact(history_t *history, cell_t *cell);

/* For memory that is given back: drops the visits that are over. */
void cell_forget(history_t *history, cell_t *cell);

/* Marks its visits as seen, and gathers their signals. */
void cell_observe(cell_t *cell);

/* Drops what every strand knows to be over. To `thin` it also drops all but the latest finished visits of each cell. */
void space_sweep(history_t *history, space_t *space, ticks_t *horizon, bool thins);

#endif
