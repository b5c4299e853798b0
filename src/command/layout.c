#include "command/layout.h"

#include <string.h>

static bool measure(const layout_step_t *steps, size_t step_count, int depth, layout_extent_t *total);

/* `available` counts the step and those after it. */
static bool measure_step(const layout_step_t *step, size_t available, int depth, layout_extent_t *extent)
{
    if (step->count <= 0 || step->body < 0 || (uint64_t)step->body >= available)
        return false;
    layout_extent_t one = {.bytes = step->length, .blocks = 1, .high = step->length};
    if (step->body ? !measure(step + 1, step->body, depth + 1, &one) : step->length <= 0)
        return false;
    int64_t travel;
    return !(__builtin_mul_overflow(step->count - 1, step->stride, &travel) ||
             __builtin_mul_overflow(step->count, one.bytes, &extent->bytes) ||
             __builtin_mul_overflow(step->count, one.blocks, &extent->blocks) ||
             __builtin_add_overflow(one.low, step->offset, &one.low) ||
             __builtin_add_overflow(one.high, step->offset, &one.high) ||
             __builtin_add_overflow(one.low, travel < 0 ? travel : 0, &extent->low) ||
             __builtin_add_overflow(one.high, travel > 0 ? travel : 0, &extent->high));
}

static bool measure(const layout_step_t *steps, size_t step_count, int depth, layout_extent_t *total)
{
    if (depth > LAYOUT_MAX_DEPTH)
        return false;
    *total = (layout_extent_t){0};
    for (size_t i = 0; i < step_count; i += 1 + steps[i].body) {
        layout_extent_t extent;
        if (!measure_step(&steps[i], step_count - i, depth, &extent) ||
            __builtin_add_overflow(total->bytes, extent.bytes, &total->bytes))
            return false;
        total->blocks += extent.blocks;
        if (i == 0 || extent.low < total->low)
            total->low = extent.low;
        if (i == 0 || extent.high > total->high)
            total->high = extent.high;
    }
    return true;
}

bool layout_measure(const layout_step_t *steps, size_t step_count, layout_extent_t *extent_p)
{
    layout_extent_t extent;
    int64_t span;
    if (!measure(steps, step_count, 1, &extent) || __builtin_sub_overflow(extent.high, extent.low, &span))
        return false;
    *extent_p = extent;
    return true;
}

/* Positions are unsigned here and below, because only the sum of a block's offsets is known not to overflow. */
static bool walk(const layout_step_t *steps, size_t step_count, uint64_t base, layout_visitor_t visit, void *context)
{
    for (const layout_step_t *step = steps; step < steps + step_count; step += 1 + step->body) {
        uint64_t at = base + step->offset;
        for (int64_t i = 0; i < step->count; i++, at += step->stride)
            if (!(step->body ? walk(step + 1, step->body, at, visit, context)
                             : visit(context, (int64_t)at, step->length)))
                return false;
    }
    return true;
}

bool layout_walk(const layout_step_t *steps, size_t step_count, layout_visitor_t visit, void *context)
{
    return walk(steps, step_count, 0, visit, context);
}

typedef struct {
    char *packed;
    int64_t left;
    bool packing;
} cursor_t;

/* Inlined, so that a constant length makes each copy a move or two. */
static inline __attribute__((always_inline)) void copy_strided(uintptr_t to, int64_t to_stride, uintptr_t from,
                                                               int64_t from_stride, int64_t count, int64_t length)
{
    for (; count > 0; count--, to += to_stride, from += from_stride)
        memcpy((void *)to, (const void *)from, length);
}

static void copy_blocks(cursor_t *cursor, uintptr_t at, int64_t stride, int64_t count, int64_t length)
{
    uintptr_t packed = (uintptr_t)cursor->packed;
    uintptr_t to = cursor->packing ? packed : at, from = cursor->packing ? at : packed;
    int64_t to_stride = cursor->packing ? length : stride, from_stride = cursor->packing ? stride : length;
    switch (length) {
#define FIXED_LENGTH(bytes) \
    case bytes: \
        copy_strided(to, to_stride, from, from_stride, count, bytes); \
        break;
        FIXED_LENGTH(1)
        FIXED_LENGTH(2)
        FIXED_LENGTH(4)
        FIXED_LENGTH(8)
        FIXED_LENGTH(12)
        FIXED_LENGTH(16)
        FIXED_LENGTH(32)
    default:
        copy_strided(to, to_stride, from, from_stride, count, length);
    }
    cursor->packed += count * length;
    cursor->left -= count * length;
}

static void copy_leaf(const layout_step_t *step, uintptr_t at, cursor_t *cursor)
{
    if (step->count * step->length <= cursor->left) {
        copy_blocks(cursor, at, step->stride, step->count, step->length);
        return;
    }
    int64_t whole = cursor->left / step->length;
    copy_blocks(cursor, at, step->stride, whole, step->length);
    copy_blocks(cursor, at + whole * step->stride, 0, 1, cursor->left);
}

static void copy_steps(const layout_step_t *steps, size_t step_count, uintptr_t base, cursor_t *cursor)
{
    for (const layout_step_t *step = steps; step < steps + step_count && cursor->left > 0; step += 1 + step->body) {
        uintptr_t at = base + step->offset;
        if (!step->body) {
            copy_leaf(step, at, cursor);
            continue;
        }
        for (int64_t i = 0; i < step->count && cursor->left > 0; i++, at += step->stride)
            copy_steps(step + 1, step->body, at, cursor);
    }
}

void layout_pack(const layout_step_t *steps, size_t step_count, uintptr_t base, void *packed, int64_t bytes)
{
    copy_steps(steps, step_count, base, &(cursor_t){.packed = packed, .left = bytes, .packing = true});
}

void layout_unpack(const layout_step_t *steps, size_t step_count, uintptr_t base, const void *packed, int64_t bytes)
{
    copy_steps(steps, step_count, base, &(cursor_t){.packed = (char *)packed, .left = bytes});
}
