#include "rank/mpi/datatype/builder.h"

#include "rank/mpi/core/error.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

int builder_begin(int combiner, bool large, int64_t type_count, const type_handle_t *types,
                  const type_handle_t *new_type, builder_t *builder_p)
{
    contents_t *contents = contents_new(combiner, type_count);
    int code = new_type ? SIM_SUCCESS : fail(SIM_ERR_ARG, "the place for the new datatype is a null pointer");
    for (contents->constituent_count = 0; code == SIM_SUCCESS && contents->constituent_count < type_count;) {
        datatype_t *type;
        code = datatype_get(types[contents->constituent_count], &type);
        if (code == SIM_SUCCESS) {
            datatype_retain(type);
            contents->constituents[contents->constituent_count++].type = type;
        }
    }
    if (code != SIM_SUCCESS) {
        contents_free(contents);
        return code;
    }
    *builder_p = (builder_t){.contents = contents,
                             .counts = large ? CONTENTS_LARGE_COUNTS : CONTENTS_INTEGERS,
                             .addresses = large ? CONTENTS_LARGE_COUNTS : CONTENTS_ADDRESSES};
    return SIM_SUCCESS;
}

static void widen(bound_t *bound, bool is_upper, bool fixed, int64_t value)
{
    bound_t next = {fixed ? BOUND_FIXED : BOUND_OF_DATA, value};
    if (next.rank > bound->rank || (next.rank == bound->rank && (value > bound->value) == is_upper))
        *bound = next;
}

void builder_place(builder_t *builder, int64_t constituent, int64_t offset, int64_t length, int64_t count,
                   int64_t stride)
{
    typemap_t *typemap = &builder->typemap;
    constituent_t *part = &builder->contents->constituents[constituent];
    const datatype_t *type = part->type;
    if (length == 0 || count == 0 || !(type->size || type->fixed_lower || type->fixed_upper))
        return;
    part->repeat = typemap_sum(typemap, part->repeat, typemap_product(typemap, length, count));

    int64_t low = typemap_sum(typemap, offset, type->lower_bound), high = typemap_sum(typemap, low, type->extent);
    int64_t travels[] = {typemap_product(typemap, length - 1, type->extent),
                         typemap_product(typemap, count - 1, stride)};
    for (int i = 0; i < 2; i++) {
        int64_t *end = travels[i] < 0 ? &low : &high;
        *end = typemap_sum(typemap, *end, travels[i]);
    }
    widen(&builder->lower, false, type->fixed_lower, low);
    widen(&builder->upper, true, type->fixed_upper, high);

    if (count == 1) {
        typemap_repeat(typemap, type->steps, type->step_count, offset, length, type->extent);
        return;
    }
    typemap_t block = {0};
    typemap_repeat(&block, type->steps, type->step_count, 0, length, type->extent);
    typemap_finish(&block);
    typemap_repeat(typemap, block.steps, block.step_count, offset, count, stride);
    typemap->overflow |= block.overflow;
    free(block.steps);
}

void builder_fix_bounds(builder_t *builder, int64_t lower_bound, int64_t extent)
{
    builder->lower = (bound_t){BOUND_FIXED, lower_bound};
    builder->upper = (bound_t){BOUND_FIXED, typemap_sum(&builder->typemap, lower_bound, extent)};
}

/* Sets what follows from the sequence of basic types. */
static void sum_constituents(datatype_t *type)
{
    const contents_t *contents = type->contents;
    const datatype_t *model = contents->constituent_count > 0 ? contents->constituents[0].type : NULL;
    bool mixed = false;
    type->alignment = 1;
    for (const constituent_t *part = contents->constituents;
         part < contents->constituents + contents->constituent_count; part++) {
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
    type->basic = model && !mixed ? model->basic : HANDLE_NULL;
    if (model && !mixed) {
        type->element = model->element;
        type->family = model->family;
    }
}

int builder_finish(builder_t *builder, type_handle_t *new_type)
{
    typemap_t *typemap = &builder->typemap;
    layout_extent_t measured;
    int64_t extent;
    typemap_finish(typemap);
    if (typemap->overflow || !layout_measure(typemap->steps, typemap->step_count, &measured) ||
        __builtin_sub_overflow(builder->upper.value, builder->lower.value, &extent)) {
        free(typemap->steps);
        contents_free(builder->contents);
        return fail(SIM_ERR_VALUE_TOO_LARGE, "the datatype's size or extent does not fit in 64 bits");
    }
    datatype_t *type = heap_alloc(sizeof *type);
    *type = (datatype_t){.size = measured.bytes,
                         .lower_bound = builder->lower.value,
                         .extent = extent,
                         .true_low = measured.low,
                         .true_high = measured.high,
                         .fixed_lower = builder->lower.rank == BOUND_FIXED,
                         .fixed_upper = builder->upper.rank == BOUND_FIXED,
                         .steps = heap_resize(typemap->steps, typemap->step_count, sizeof(layout_step_t)),
                         .step_count = typemap->step_count,
                         .blocks = measured.blocks,
                         .contents = builder->contents};
    sum_constituents(type);
    /* A struct is padded as in C. */
    if (type->contents->combiner == SIM_COMBINER_STRUCT && !type->fixed_upper && extent % type->alignment > 0)
        type->extent += type->alignment - extent % type->alignment;
    *new_type = datatype_register(type);
    return SIM_SUCCESS;
}
