#include "rank/mpi/io/external.h"

#include "rank/mpi/core/binding.h"
#include "rank/mpi/datatype/contents.h"

#include <stdlib.h>

/* Reads a constructor's arguments in the order in which it has recorded them. */
typedef struct {
    const contents_t *contents;
    contents_array_t counts, addresses;
    int64_t taken[CONTENTS_ARRAY_COUNT];
} arguments_t;

static const int64_t *take(arguments_t *arguments, contents_array_t array, int64_t count)
{
    arguments->taken[array] += count;
    return &arguments->contents->arrays[array].numbers[arguments->taken[array] - count];
}

static int take_order(arguments_t *arguments)
{
    return *take(arguments, CONTENTS_INTEGERS, 1) == abi_constant(SIM_ORDER_C) ? SIM_ORDER_C : SIM_ORDER_FORTRAN;
}

static int rebuild_subarray(arguments_t *arguments, type_handle_t part, type_handle_t *made)
{
    int64_t dimensions = *take(arguments, CONTENTS_INTEGERS, 1);
    const int64_t *sizes = take(arguments, arguments->counts, 3 * dimensions);
    return impl_Type_create_subarray_c((int)dimensions, sizes, sizes + dimensions, sizes + 2 * dimensions,
                                       take_order(arguments), part, made);
}

static int distribution_of(int64_t given)
{
    if (given == abi_constant(SIM_DISTRIBUTE_BLOCK))
        return SIM_DISTRIBUTE_BLOCK;
    return given == abi_constant(SIM_DISTRIBUTE_CYCLIC) ? SIM_DISTRIBUTE_CYCLIC : SIM_DISTRIBUTE_NONE;
}

static int rebuild_darray(arguments_t *arguments, type_handle_t part, type_handle_t *made)
{
    const int64_t *head = take(arguments, CONTENTS_INTEGERS, 3);
    int64_t dimensions = head[2];
    const int64_t *sizes = take(arguments, arguments->counts, dimensions);
    const int64_t *given = take(arguments, CONTENTS_INTEGERS, 3 * dimensions);
    int *distributions = heap_zeroed(3 * dimensions, sizeof(int));
    int *lengths = distributions + dimensions, *grid = lengths + dimensions;
    for (int64_t i = 0; i < dimensions; i++) {
        int length = (int)given[dimensions + i];
        distributions[i] = distribution_of(given[i]);
        lengths[i] = length == abi_constant(SIM_DISTRIBUTE_DFLT_DARG) ? SIM_DISTRIBUTE_DFLT_DARG : length;
        grid[i] = (int)given[2 * dimensions + i];
    }
    int code = impl_Type_create_darray_c((int)head[0], (int)head[1], (int)dimensions, sizes, distributions, lengths,
                                         grid, take_order(arguments), part, made);
    free(distributions);
    return code;
}

/* The constructors whose first argument is a count. */
static int rebuild_counted(arguments_t *arguments, const type_handle_t *parts, type_handle_t *made)
{
    int combiner = arguments->contents->combiner;
    int64_t count = *take(arguments, arguments->counts, 1);
    if (combiner == SIM_COMBINER_CONTIGUOUS || count == 0)
        return impl_Type_contiguous_c(count, count ? *parts : SIM_BYTE, made);
    bool is_vector = combiner == SIM_COMBINER_VECTOR || combiner == SIM_COMBINER_HVECTOR;
    bool one_length = is_vector || combiner == SIM_COMBINER_INDEXED_BLOCK || combiner == SIM_COMBINER_HINDEXED_BLOCK;
    bool in_extents =
        combiner == SIM_COMBINER_VECTOR || combiner == SIM_COMBINER_INDEXED || combiner == SIM_COMBINER_INDEXED_BLOCK;
    const int64_t *lengths = take(arguments, arguments->counts, one_length ? 1 : count);
    const int64_t *places =
        take(arguments, in_extents ? arguments->counts : arguments->addresses, is_vector ? 1 : count);
    if (is_vector)
        return (in_extents ? impl_Type_vector_c : impl_Type_create_hvector_c)(count, *lengths, *places, *parts, made);
    if (one_length)
        return (in_extents ? impl_Type_create_indexed_block_c
                           : impl_Type_create_hindexed_block_c)(count, *lengths, places, *parts, made);
    if (combiner == SIM_COMBINER_STRUCT)
        return impl_Type_create_struct_c(count, lengths, places, parts, made);
    return (in_extents ? impl_Type_indexed_c : impl_Type_create_hindexed_c)(count, lengths, places, *parts, made);
}

/* Calls the same constructor with other constituents. */
static int rebuild(const contents_t *contents, const type_handle_t *parts, type_handle_t *made)
{
    bool large = contents->arrays[CONTENTS_LARGE_COUNTS].count > 0;
    arguments_t arguments = {.contents = contents,
                             .counts = large ? CONTENTS_LARGE_COUNTS : CONTENTS_INTEGERS,
                             .addresses = large ? CONTENTS_LARGE_COUNTS : CONTENTS_ADDRESSES};
    switch (contents->combiner) {
    case SIM_COMBINER_DUP:
        return impl_Type_dup(*parts, made);
    case SIM_COMBINER_RESIZED: {
        const int64_t *bounds = take(&arguments, arguments.addresses, 2);
        return impl_Type_create_resized_c(*parts, bounds[0], bounds[1], made);
    }
    case SIM_COMBINER_SUBARRAY:
        return rebuild_subarray(&arguments, *parts, made);
    case SIM_COMBINER_DARRAY:
        return rebuild_darray(&arguments, *parts, made);
    default:
        return rebuild_counted(&arguments, parts, made);
    }
}

static int translate(const datatype_t *type, type_handle_t *made)
{
    /* MPI_LB and MPI_UB have no size. */
    if (type->predefined)
        return impl_Type_contiguous_c(type->size ? type->external_size : 1, type->size ? SIM_BYTE : type->object.handle,
                                      made);
    const contents_t *contents = type->contents;
    type_handle_t *parts = heap_zeroed(contents->constituent_count, sizeof *parts);
    int code = SIM_SUCCESS;
    for (int64_t i = 0; i < contents->constituent_count && code == SIM_SUCCESS; i++)
        code = translate(contents->constituents[i].type, &parts[i]);
    if (code == SIM_SUCCESS)
        code = rebuild(contents, parts, made);
    for (int64_t i = 0; i < contents->constituent_count && parts[i] != HANDLE_NULL; i++)
        impl_Type_free(&parts[i]);
    free(parts);
    return code;
}

int external_type(const datatype_t *type, datatype_t **external_p)
{
    type_handle_t made;
    TRY(translate(type, &made));
    return datatype_get(made, external_p);
}

int64_t external_native_bytes(const datatype_t *type, int64_t bytes)
{
    if (type->external_size == 0)
        return 0;
    int64_t native = bytes / type->external_size * type->size, left = bytes % type->external_size;
    for (int64_t i = 0; type->contents && left > 0; i++) {
        const constituent_t *part = &type->contents->constituents[i];
        int64_t whole = part->repeat * part->type->external_size, taken = left < whole ? left : whole;
        native += external_native_bytes(part->type, taken);
        left -= taken;
    }
    return native;
}
