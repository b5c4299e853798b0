/* A run is blocks of memory of one length at one stride, such as a column of a matrix. */
#ifndef RMASIM_ANALYSIS_RACES_RUNS_H
#define RMASIM_ANALYSIS_RACES_RUNS_H

#include "command/layout.h"

/* Its blocks do not touch, and a single one has its length as its stride. */
typedef struct {
    int64_t low, length, stride, count;
} run_t;

/* Takes any stride. Fails if there is no byte, or one at no possible address. */
bool run_make(uint64_t first, int64_t length, int64_t stride, int64_t count, run_t *run_p);

static inline int64_t run_high(const run_t *run)
{
    return run->low + (run->count - 1) * run->stride + run->length;
}

typedef struct {
    int64_t low, bytes;
    int64_t shift; /* between the starts of the two blocks */
} overlap_t;

/* Gives the first bytes that both have. */
bool runs_overlap(const run_t *one, const run_t *other, overlap_t *overlap_p);

/* Whether it surely has every byte of the other. */
bool run_covers(const run_t *run, const run_t *other);

typedef void run_visitor_t(void *context, run_t run);

/* Visits the first `bytes` of a layout that layout_measure has passed, or with no step so many contiguous ones. */
void runs_of_layout(uint64_t base, const layout_step_t *steps, size_t step_count, int64_t bytes, run_visitor_t *visit,
                    void *context);

/* Visits what the run has below the limit, and leaves the rest in it. Returns whether that is anything. The second part
 * of a block that the limit cuts goes to `visit` too, by itself. */
bool run_split(run_t *run, int64_t limit, run_visitor_t *visit, void *context);

#endif
