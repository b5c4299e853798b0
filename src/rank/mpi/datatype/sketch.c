#include "rank/mpi/datatype/sketch.h"

#include "rank/runtime/heap.h"

#include <string.h>

/* Whether `offset` is where the step's next repetition would be. */
static bool continues(const layout_step_t *step, int64_t offset)
{
    return step->offset + (__int128)step->count * step->stride == offset;
}

static bool absorb(layout_step_t *last, const layout_step_t *next)
{
    if (last->body || next->body || last->length != next->length)
        return false;
    layout_step_t both = *last;
    if (both.count == 1 && __builtin_sub_overflow(next->offset, both.offset, &both.stride))
        return false;
    if (!continues(&both, next->offset) || (next->count > 1 && next->stride != both.stride) ||
        __builtin_add_overflow(both.count, next->count, &both.count))
        return false;
    *last = both;
    return true;
}

static void emit(sketch_t *sketch, const layout_step_t *step, const layout_step_t *body)
{
    if (sketch->step_count > 0 && absorb(&sketch->steps[sketch->last], step))
        return;
    sketch->last = sketch->step_count;
    sketch->step_count += 1 + step->body;
    if (sketch->step_count > sketch->capacity) {
        sketch->capacity = sketch->step_count + sketch->step_count / 2;
        sketch->steps = heap_resize(sketch->steps, sketch->capacity, sizeof *step);
    }
    sketch->steps[sketch->last] = *step;
    if (body)
        memcpy(&sketch->steps[sketch->last + 1], body, step->body * sizeof *step);
}

void sketch_finish(sketch_t *sketch)
{
    if (sketch->open.length)
        emit(sketch, &sketch->open, NULL);
    sketch->open.length = 0;
}

static void append(sketch_t *sketch, layout_step_t step, const layout_step_t *body)
{
    if (step.body || (step.count > 1 && step.stride != step.length)) {
        sketch_finish(sketch);
        emit(sketch, &step, body);
        return;
    }
    int64_t length = sketch_product(sketch, step.count, step.length);
    if (sketch->open.length && continues(&sketch->open, step.offset))
        length = sketch_sum(sketch, sketch->open.length, length);
    else {
        sketch_finish(sketch);
        sketch->open.offset = step.offset;
    }
    sketch->open = (layout_step_t){.offset = sketch->open.offset, .count = 1, .stride = length, .length = length};
}

void sketch_repeat(sketch_t *sketch, const layout_step_t *steps, size_t step_count, int64_t offset, int64_t count,
                   int64_t stride)
{
    if (count == 0 || step_count == 0)
        return;
    bool is_one_step = (size_t)steps->body + 1 == step_count;
    if (count > 1 && !(is_one_step && (steps->count == 1 || (__int128)steps->count * steps->stride == stride))) {
        append(sketch, (layout_step_t){.offset = offset, .count = count, .stride = stride, .body = step_count}, steps);
        return;
    }
    for (size_t i = 0; i < step_count; i += 1 + steps[i].body) {
        layout_step_t step = steps[i];
        step.offset = sketch_sum(sketch, step.offset, offset);
        if (step.count == 1)
            step.stride = stride;
        step.count = sketch_product(sketch, step.count, count);
        append(sketch, step, &steps[i + 1]);
    }
}

void sketch_clear(sketch_t *sketch)
{
    *sketch = (sketch_t){.steps = sketch->steps, .capacity = sketch->capacity};
}
