#include "rank/mpi/datatype/typemap.h"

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

static void emit(typemap_t *typemap, const layout_step_t *step, const layout_step_t *body)
{
    if (typemap->step_count > 0 && absorb(&typemap->steps[typemap->last], step))
        return;
    typemap->last = typemap->step_count;
    typemap->step_count += 1 + step->body;
    if (typemap->step_count > typemap->capacity) {
        typemap->capacity = typemap->step_count + typemap->step_count / 2;
        typemap->steps = heap_resize(typemap->steps, typemap->capacity, sizeof *step);
    }
    typemap->steps[typemap->last] = *step;
    if (body)
        memcpy(&typemap->steps[typemap->last + 1], body, step->body * sizeof *step);
}

void typemap_finish(typemap_t *typemap)
{
    if (typemap->open.length)
        emit(typemap, &typemap->open, NULL);
    typemap->open.length = 0;
}

static void append(typemap_t *typemap, layout_step_t step, const layout_step_t *body)
{
    if (step.body || (step.count > 1 && step.stride != step.length)) {
        typemap_finish(typemap);
        emit(typemap, &step, body);
        return;
    }
    int64_t length = typemap_product(typemap, step.count, step.length);
    if (typemap->open.length && continues(&typemap->open, step.offset))
        length = typemap_sum(typemap, typemap->open.length, length);
    else {
        typemap_finish(typemap);
        typemap->open.offset = step.offset;
    }
    typemap->open = (layout_step_t){.offset = typemap->open.offset, .count = 1, .stride = length, .length = length};
}

void typemap_repeat(typemap_t *typemap, const layout_step_t *steps, size_t step_count, int64_t offset, int64_t count,
                    int64_t stride)
{
    if (count == 0 || step_count == 0)
        return;
    bool is_one_step = (size_t)steps->body + 1 == step_count;
    if (count > 1 && !(is_one_step && (steps->count == 1 || (__int128)steps->count * steps->stride == stride))) {
        append(typemap, (layout_step_t){.offset = offset, .count = count, .stride = stride, .body = step_count}, steps);
        return;
    }
    for (size_t i = 0; i < step_count; i += 1 + steps[i].body) {
        layout_step_t step = steps[i];
        step.offset = typemap_sum(typemap, step.offset, offset);
        if (step.count == 1)
            step.stride = stride;
        step.count = typemap_product(typemap, step.count, count);
        append(typemap, step, &steps[i + 1]);
    }
}

void typemap_clear(typemap_t *typemap)
{
    *typemap = (typemap_t){.steps = typemap->steps, .capacity = typemap->capacity};
}
