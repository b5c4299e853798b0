#include "rank/mpi/datatype/draft.h"

#include "rank/mpi/core/error.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

int draft_begin(int combiner, bool large, int64_t type_count, const MPI_Datatype *types, const MPI_Datatype *new_type,
                draft_t *draft_p)
{
    recipe_t *recipe = recipe_new(combiner, type_count);
    int code = new_type ? MPI_SUCCESS : fail(MPI_ERR_ARG, "the place for the new datatype is a null pointer");
    for (recipe->ingredient_count = 0; code == MPI_SUCCESS && recipe->ingredient_count < type_count;) {
        datatype_t *type;
        code = datatype_get(types[recipe->ingredient_count], &type);
        if (code == MPI_SUCCESS) {
            datatype_retain(type);
            recipe->ingredients[recipe->ingredient_count++].type = type;
        }
    }
    if (code != MPI_SUCCESS) {
        recipe_free(recipe);
        return code;
    }
    *draft_p = (draft_t){.recipe = recipe,
                         .counts = large ? SHELF_LARGE_COUNTS : SHELF_INTEGERS,
                         .addresses = large ? SHELF_LARGE_COUNTS : SHELF_ADDRESSES};
    return MPI_SUCCESS;
}

static void widen(bound_t *bound, bool is_upper, bool fixed, int64_t value)
{
    bound_t next = {fixed ? BOUND_FIXED : BOUND_OF_DATA, value};
    if (next.rank > bound->rank || (next.rank == bound->rank && (value > bound->value) == is_upper))
        *bound = next;
}

void draft_place(draft_t *draft, int64_t ingredient, int64_t offset, int64_t length, int64_t count, int64_t stride)
{
    sketch_t *sketch = &draft->sketch;
    ingredient_t *part = &draft->recipe->ingredients[ingredient];
    const datatype_t *type = part->type;
    if (length == 0 || count == 0 || !(type->size || type->fixed_lower || type->fixed_upper))
        return;
    part->repeat = sketch_sum(sketch, part->repeat, sketch_product(sketch, length, count));

    int64_t low = sketch_sum(sketch, offset, type->lower_bound), high = sketch_sum(sketch, low, type->extent);
    int64_t travels[] = {sketch_product(sketch, length - 1, type->extent), sketch_product(sketch, count - 1, stride)};
    for (int i = 0; i < 2; i++) {
        int64_t *end = travels[i] < 0 ? &low : &high;
        *end = sketch_sum(sketch, *end, travels[i]);
    }
    widen(&draft->lower, false, type->fixed_lower, low);
    widen(&draft->upper, true, type->fixed_upper, high);

    if (count == 1) {
        sketch_repeat(sketch, type->steps, type->step_count, offset, length, type->extent);
        return;
    }
    sketch_t block = {0};
    sketch_repeat(&block, type->steps, type->step_count, 0, length, type->extent);
    sketch_finish(&block);
    sketch_repeat(sketch, block.steps, block.step_count, offset, count, stride);
    sketch->overflow |= block.overflow;
    free(block.steps);
}

void draft_fix_bounds(draft_t *draft, int64_t lower_bound, int64_t extent)
{
    draft->lower = (bound_t){BOUND_FIXED, lower_bound};
    draft->upper = (bound_t){BOUND_FIXED, sketch_sum(&draft->sketch, lower_bound, extent)};
}

/* Sets what follows from the sequence of basic types. */
static void sum_ingredients(datatype_t *type)
{
    const recipe_t *recipe = type->recipe;
    const datatype_t *model = recipe->ingredient_count > 0 ? recipe->ingredients[0].type : NULL;
    bool mixed = false;
    type->alignment = 1;
    for (const ingredient_t *part = recipe->ingredients; part < recipe->ingredients + recipe->ingredient_count;
         part++) {
        if (part->repeat == 0 || part->type->size == 0)
            continue;
        if (type->element_count == 0)
            model = part->type;
        mixed |= part->type->basic != model->basic;
        type->element_count += part->repeat * part->type->element_count;
        type->external_size += part->repeat * part->type->external_size;
        if (part->type->alignment > type->alignment)
            type->alignment = part->type->alignment;
    }
    type->basic = model && !mixed ? model->basic : MPI_DATATYPE_NULL;
    if (model && !mixed) {
        type->element = model->element;
        type->family = model->family;
    }
}

int draft_finish(draft_t *draft, MPI_Datatype *new_type)
{
    sketch_t *sketch = &draft->sketch;
    layout_extent_t measured;
    int64_t extent;
    sketch_finish(sketch);
    if (sketch->overflow || !layout_measure(sketch->steps, sketch->step_count, &measured) ||
        __builtin_sub_overflow(draft->upper.value, draft->lower.value, &extent)) {
        free(sketch->steps);
        recipe_free(draft->recipe);
        return fail(MPI_ERR_VALUE_TOO_LARGE, "the datatype's size or extent does not fit in 64 bits");
    }
    datatype_t *type = heap_alloc(sizeof *type);
    *type = (datatype_t){.size = measured.bytes,
                         .lower_bound = draft->lower.value,
                         .extent = extent,
                         .true_low = measured.low,
                         .true_high = measured.high,
                         .fixed_lower = draft->lower.rank == BOUND_FIXED,
                         .fixed_upper = draft->upper.rank == BOUND_FIXED,
                         .steps = heap_resize(sketch->steps, sketch->step_count, sizeof(layout_step_t)),
                         .step_count = sketch->step_count,
                         .blocks = measured.blocks,
                         .recipe = draft->recipe};
    sum_ingredients(type);
    /* A struct is padded as in C. */
    if (type->recipe->combiner == MPI_COMBINER_STRUCT && !type->fixed_upper && extent % type->alignment > 0)
        type->extent += type->alignment - extent % type->alignment;
    *new_type = datatype_register(type);
    return MPI_SUCCESS;
}
