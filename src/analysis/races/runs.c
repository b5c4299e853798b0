#include "analysis/races/runs.h"

#include <glib.h>

#define ADDRESS_LIMIT (INT64_C(1) << 61)

bool run_make(uint64_t first, int64_t length, int64_t stride, int64_t count, run_t *run_p)
{
    int64_t travel;
    if (length <= 0 || length > ADDRESS_LIMIT || count <= 0 || first > ADDRESS_LIMIT ||
        __builtin_mul_overflow(count - 1, stride, &travel) || travel > ADDRESS_LIMIT || travel < -(int64_t)first)
        return false;
    int64_t low = (int64_t)first + MIN(travel, 0), span = ABS(travel) + length;
    *run_p =
        count == 1 || ABS(stride) <= length ? (run_t){low, span, span, 1} : (run_t){low, length, ABS(stride), count};
    return true;
}

/* The number of its first block that ends past the address. */
static int64_t first_past(const run_t *run, int64_t address)
{
    int64_t distance = address - (run->low + run->length);
    return distance < 0 ? 0 : distance / run->stride + 1;
}

static int64_t common_divisor(int64_t one, int64_t other)
{
    return other ? common_divisor(other, one % other) : one;
}

bool runs_overlap(const run_t *one, const run_t *other, overlap_t *overlap_p)
{
    if (one->count > other->count)
        return runs_overlap(other, one, overlap_p);
    /* Past a block that may stick out at the start, the pattern repeats. */
    int64_t tries = one->count == 1 ? 1 : other->stride / common_divisor(one->stride, other->stride) + 1;
    for (int64_t block = first_past(one, other->low); block < one->count && tries > 0; block++, tries--) {
        int64_t start = one->low + block * one->stride, found = first_past(other, start);
        if (found >= other->count)
            return false;
        int64_t other_start = other->low + found * other->stride, low = MAX(start, other_start);
        int64_t high = MIN(start + one->length, other_start + other->length);
        if (low < high) {
            *overlap_p = (overlap_t){low, high - low, start - other_start};
            return true;
        }
    }
    return false;
}

bool run_covers(const run_t *run, const run_t *other)
{
    if (run->low > other->low || run_high(run) < run_high(other))
        return false;
    return run->count == 1 || ((other->count == 1 || other->stride % run->stride == 0) &&
                               (other->low - run->low) % run->stride + other->length <= run->length);
}

typedef struct {
    int64_t left;
    run_visitor_t *visit;
    void *context;
} walk_t;

static void visit_blocks(const walk_t *walk, uint64_t first, int64_t length, int64_t stride, int64_t count)
{
    run_t run;
    if (run_make(first, length, stride, count, &run))
        walk->visit(walk->context, run);
}

static void walk_leaf(walk_t *walk, uint64_t first, int64_t length, int64_t stride, int64_t count)
{
    int64_t whole = MIN(count, walk->left / length);
    visit_blocks(walk, first, length, stride, whole);
    walk->left -= whole * length;
    if (whole == count)
        return;
    visit_blocks(walk, first + (uint64_t)whole * stride, walk->left, 0, 1);
    walk->left = 0;
}

static void walk_steps(walk_t *walk, uint64_t base, const layout_step_t *steps, size_t step_count)
{
    for (const layout_step_t *step = steps; step < steps + step_count && walk->left > 0; step += 1 + step->body) {
        uint64_t at = base + step->offset;
        if (!step->body)
            walk_leaf(walk, at, step->length, step->stride, step->count);
        else if (step->body == 1 && step[1].count == 1)
            walk_leaf(walk, at + step[1].offset, step[1].length, step->stride, step->count);
        else
            for (int64_t i = 0; i < step->count && walk->left > 0; i++, at += step->stride)
                walk_steps(walk, at, step + 1, step->body);
    }
}

void runs_of_layout(uint64_t base, const layout_step_t *steps, size_t step_count, int64_t bytes, run_visitor_t *visit,
                    void *context)
{
    walk_t walk = {bytes, visit, context};
    if (step_count)
        walk_steps(&walk, base, steps, step_count);
    else
        visit_blocks(&walk, base, bytes, 0, 1);
}

bool run_split(run_t *run, int64_t limit, run_visitor_t *visit, void *context)
{
    const walk_t walk = {0, visit, context};
    int64_t done = MIN(first_past(run, limit), run->count), start = run->low + done * run->stride;
    visit_blocks(&walk, run->low, run->length, run->stride, done);
    if (done < run->count && start < limit) {
        visit_blocks(&walk, start, limit - start, 0, 1);
        visit_blocks(&walk, limit, start + run->length - limit, 0, 1);
        done++;
    }
    return run_make(run->low + done * run->stride, run->length, run->stride, run->count - done, run);
}
