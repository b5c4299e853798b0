/* A layout in the making. It joins blocks that touch, and turns evenly spaced ones into one step. No step with a body
 * has a count of 1, so each level at least doubles the bytes, and the depth stays far below LAYOUT_MAX_DEPTH. */
#ifndef RMASIM_RANK_MPI_DATATYPE_SKETCH_H
#define RMASIM_RANK_MPI_DATATYPE_SKETCH_H

#include "command/layout.h"

/* It starts as all 0. Free `steps` when done. */
typedef struct {
    layout_step_t *steps;
    size_t step_count, capacity;
    size_t last;        /* the index of the last outermost step */
    layout_step_t open; /* a block that may still grow, if its length is not 0; it is not among the steps yet */
    bool overflow;
} sketch_t;

/* Appends `count` repetitions of another finished sketch's steps, `stride` bytes apart from `offset`. */
void sketch_repeat(sketch_t *sketch, const layout_step_t *steps, size_t step_count, int64_t offset, int64_t count,
                   int64_t stride);

/* Call it before reading the steps. */
void sketch_finish(sketch_t *sketch);

/* Empties it, and keeps its memory. */
void sketch_clear(sketch_t *sketch);

/* Arithmetic that notes an overflow in the sketch. */
static inline int64_t sketch_sum(sketch_t *sketch, int64_t a, int64_t b)
{
    sketch->overflow |= __builtin_add_overflow(a, b, &a);
    return a;
}

static inline int64_t sketch_product(sketch_t *sketch, int64_t a, int64_t b)
{
    sketch->overflow |= __builtin_mul_overflow(a, b, &a);
    return a;
}

#endif
