/* A type map while it is built, as the steps of a layout: it has the displacements, but not the basic types. It joins
 * blocks that touch, and turns evenly spaced ones into one step. No step with a body has a count of 1, so each level at
 * least doubles the bytes, and the depth stays far below LAYOUT_MAX_DEPTH. */
#ifndef RMASIM_RANK_MPI_DATATYPE_TYPEMAP_H
#define RMASIM_RANK_MPI_DATATYPE_TYPEMAP_H

#include "command/layout.h"

/* It starts as all 0. Free `steps` when done. */
typedef struct typemap {
    layout_step_t *steps;
    size_t step_count, capacity;
    size_t last;        /* the index of the last outermost step */
    layout_step_t open; /* a block that may still grow, if its length is not 0; it is not among the steps yet */
    bool overflow;
} typemap_t;

/* Appends `count` repetitions of another finished type map's steps, `stride` bytes apart from `offset`. */
void typemap_repeat(typemap_t *typemap, const layout_step_t *steps, size_t step_count, int64_t offset, int64_t count,
                    int64_t stride);

/* Call it before reading the steps. */
void typemap_finish(typemap_t *typemap);

/* Empties it, and keeps its memory. */
void typemap_clear(typemap_t *typemap);

/* Arithmetic that notes an overflow in the type map. */
static inline int64_t typemap_sum(typemap_t *typemap, int64_t a, int64_t b)
{
    typemap->overflow |= __builtin_add_overflow(a, b, &a);
    return a;
}

static inline int64_t typemap_product(typemap_t *typemap, int64_t a, int64_t b)
{
    typemap->overflow |= __builtin_mul_overflow(a, b, &a);
    return a;
}

#endif
