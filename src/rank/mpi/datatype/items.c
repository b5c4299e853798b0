#include "rank/mpi/datatype/items.h"

#include "command/blocks.h"
#include "rank/mpi/core/error.h"
#include "rank/mpi/datatype/typemap.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>
#include <string.h>

static items_t items_of(uintptr_t base, int64_t count, datatype_t *type)
{
    bool dense = type->blocks == 1 && type->extent == type->size;
    return (items_t){.base = base,
                     .count = count,
                     .type = type,
                     .bytes = count * type->size,
                     .blocks = blocks_of_items(count, type->blocks, dense)};
}

int items_describe(int64_t count, type_handle_t datatype, items_t *items_p)
{
    datatype_t *type;
    if (count < 0)
        return fail(SIM_ERR_COUNT, "the count %ld is negative", count);
    TRY(datatype_get(datatype, &type));
    if (!type->committed)
        return fail(SIM_ERR_TYPE, "the datatype is not committed");
    int64_t bytes, travel, end;
    if (__builtin_mul_overflow(count, type->size, &bytes) || __builtin_mul_overflow(count, type->extent, &travel) ||
        __builtin_add_overflow(travel, travel < 0 ? type->true_low : type->true_high, &end))
        return fail(SIM_ERR_COUNT, "the size of %ld items does not fit in 64 bits", count);
    *items_p = items_of(0, count, type);
    return SIM_SUCCESS;
}

int items_check(const void *buffer, int64_t count, type_handle_t datatype, items_t *items_p)
{
    TRY(items_describe(count, datatype, items_p));
    if (items_p->bytes > 0 && buffer == SIM_IN_PLACE)
        return fail(SIM_ERR_BUFFER, "MPI_IN_PLACE is not valid for this buffer");
    /* MPI_BOTTOM is null too, but goes with a type of absolute addresses. */
    if (items_p->bytes > 0 && !buffer && items_p->type->true_low == 0)
        return fail(SIM_ERR_BUFFER, "the buffer is a null pointer");
    items_p->base = (uintptr_t)buffer;
    return SIM_SUCCESS;
}

items_t items_slice(const items_t *items, int64_t first, int64_t count)
{
    return items_of(items->base + (uintptr_t)first * items->type->extent, count, items->type);
}

void items_span(const items_t *items, int64_t *low_p, int64_t *high_p)
{
    int64_t travel = (items->count - 1) * items->type->extent;
    *low_p = items->bytes ? items->type->true_low + (travel < 0 ? travel : 0) : 0;
    *high_p = items->bytes ? items->type->true_high + (travel > 0 ? travel : 0) : 0;
}

const layout_step_t *items_layout(const items_t *items, size_t *step_count_p)
{
    const datatype_t *type = items->type;
    if (items->count == 1) {
        *step_count_p = type->step_count;
        return type->steps;
    }
    typemap_t *typemap = LIBRARY_PART(items_typemap);
    typemap_clear(typemap);
    typemap_repeat(typemap, type->steps, type->step_count, 0, items->count, type->extent);
    typemap_finish(typemap);
    *step_count_p = typemap->step_count;
    return typemap->steps;
}

static void *first_byte(const items_t *items)
{
    return (void *)(items->base + items->type->true_low);
}

static void pack_some(const items_t *items, void *packed, int64_t bytes)
{
    size_t step_count;
    const layout_step_t *steps = items_layout(items, &step_count);
    layout_pack(steps, step_count, items->base, packed, bytes);
}

void items_pack(const items_t *items, void *packed)
{
    if (items->blocks == 1)
        memmove(packed, first_byte(items), items->bytes);
    else
        pack_some(items, packed, items->bytes);
}

void items_unpack(const items_t *items, const void *packed, int64_t bytes)
{
    if (items->blocks == 1 && bytes > 0) {
        memmove(first_byte(items), packed, bytes < items->bytes ? bytes : items->bytes);
        return;
    }
    size_t step_count;
    const layout_step_t *steps = items_layout(items, &step_count);
    layout_unpack(steps, step_count, items->base, packed, bytes);
}

void items_copy(const items_t *from, const items_t *to)
{
    if (from->blocks > 1 && to->blocks == 1) {
        pack_some(from, first_byte(to), to->bytes);
        return;
    }
    packed_t packed = packed_from(from);
    items_unpack(to, packed.data, from->bytes);
    packed_release(&packed);
}

packed_t packed_for(const items_t *items)
{
    if (items->blocks <= 1)
        return (packed_t){.data = items->bytes ? first_byte(items) : NULL};
    datatype_retain(items->type);
    return (packed_t){.data = heap_alloc(items->bytes), .copy_of = *items};
}

packed_t packed_from(const items_t *items)
{
    packed_t packed = packed_for(items);
    if (packed.copy_of.type)
        items_pack(items, packed.data);
    return packed;
}

void packed_deliver(packed_t *packed, int64_t bytes)
{
    if (packed->copy_of.type)
        items_unpack(&packed->copy_of, packed->data, bytes);
    packed_release(packed);
}

void packed_release(packed_t *packed)
{
    if (packed->copy_of.type) {
        datatype_release(packed->copy_of.type);
        free(packed->data);
    }
    *packed = (packed_t){0};
}
