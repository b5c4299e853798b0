/* Where a datatype's bytes lie in memory, in a form whose size does not depend on its repetitions.
 *
 * A layout is an array of steps in packing order. A step repeats `count` times, `stride` bytes apart, from `offset`.
 * What it repeats is one block of `length` bytes or, if `body` is not 0, the next `body` steps, which then count their
 * offsets from the repetition. It has no pointer, so it crosses to the engine as a command's list. */
#ifndef RMASIM_COMMAND_LAYOUT_H
#define RMASIM_COMMAND_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t offset, count, stride, length, body;
} layout_step_t;

enum { LAYOUT_STEP_WORDS = sizeof(layout_step_t) / sizeof(int64_t), LAYOUT_MAX_DEPTH = 256 };

typedef struct {
    int64_t bytes, blocks;
    int64_t low, high; /* the offsets of the first byte and past the last; 0 if there is no byte */
} layout_extent_t;

/* Fails on steps that are malformed, empty, nested too deep or overflow. The functions below take only layouts that
 * pass. Its time is linear in the steps. */
bool layout_measure(const layout_step_t *steps, size_t step_count, layout_extent_t *extent_p);

/* Calls `visit` on each block in packing order, until it returns false. Returns whether all were visited. */
typedef bool (*layout_visitor_t)(void *context, int64_t offset, int64_t length);
bool layout_walk(const layout_step_t *steps, size_t step_count, layout_visitor_t visit, void *context);

/* Copy the first `bytes` packed bytes, or all if there are fewer. `base` is an integer because of MPI_BOTTOM. */
void layout_pack(const layout_step_t *steps, size_t step_count, uintptr_t base, void *packed, int64_t bytes);
void layout_unpack(const layout_step_t *steps, size_t step_count, uintptr_t base, const void *packed, int64_t bytes);

#endif
