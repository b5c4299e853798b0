/* The datatypes of a part of a many-dimensional array. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/datatype/builder.h"

#include <stdlib.h>

/* The indices taken from one dimension of `size`: runs of `length`, `period` apart from `first`, up to its end. */
typedef struct {
    int64_t size, first, length, period;
} selection_t;

/* The dimensions that are done, from the one that varies fastest. The builder's type map is their layout. */
typedef struct {
    builder_t builder;
    int64_t extent;
} array_t;

static int array_begin(int combiner, bool large, int dimensions, int order, type_handle_t old_type,
                       type_handle_t *new_type, array_t *array)
{
    if (dimensions < 0)
        return fail(SIM_ERR_ARG, "the number of dimensions, %d, is negative", dimensions);
    if (order != SIM_ORDER_C && order != SIM_ORDER_FORTRAN)
        return fail(SIM_ERR_ARG, "the order must be MPI_ORDER_C or MPI_ORDER_FORTRAN");
    TRY(builder_begin(combiner, large, 1, &old_type, new_type, &array->builder));
    builder_place(&array->builder, 0, 0, 1, 1, 0);
    array->extent = array->builder.contents->constituents[0].type->extent;
    return SIM_SUCCESS;
}

static void array_add_dimension(array_t *array, selection_t taken)
{
    typemap_t *outer = &array->builder.typemap, run = {0};
    typemap_finish(outer);
    typemap_t inner = *outer;
    *outer = (typemap_t){0};

    int64_t left = taken.first < taken.size && taken.length > 0 ? taken.size - taken.first : 0;
    int64_t runs = left ? left / taken.period : 0, rest = left - runs * taken.period;
    if (rest >= taken.length && rest > 0) {
        runs++;
        rest = 0;
    }
    int64_t extent = array->extent;
    array->extent = typemap_product(outer, extent, taken.size);
    if (left && !outer->overflow) {
        typemap_repeat(&run, inner.steps, inner.step_count, 0, runs ? taken.length : 0, extent);
        typemap_finish(&run);
        typemap_repeat(outer, run.steps, run.step_count, taken.first * extent, runs,
                       runs > 1 ? taken.period * extent : 0);
        typemap_repeat(outer, inner.steps, inner.step_count, (taken.size - rest) * extent, rest, extent);
    }
    constituent_t *part = &array->builder.contents->constituents[0];
    part->repeat = typemap_product(outer, part->repeat, runs * taken.length + rest);
    outer->overflow |= inner.overflow || run.overflow;
    free(inner.steps);
    free(run.steps);
}

static int array_finish(array_t *array, type_handle_t *new_type)
{
    builder_fix_bounds(&array->builder, 0, array->extent);
    return builder_finish(&array->builder, new_type);
}

static int subarray(bool large, int dimensions, numbers_t sizes, numbers_t subsizes, numbers_t starts, int order,
                    type_handle_t old_type, type_handle_t *new_type)
{
    if (!sizes.start || !subsizes.start || !starts.start)
        return fail(SIM_ERR_ARG, "an array is a null pointer");
    for (int i = 0; i < dimensions; i++) {
        int64_t size = number_at(sizes, i), subsize = number_at(subsizes, i), start = number_at(starts, i);
        if (subsize < 0 || subsize > size || start < 0 || start > size - subsize)
            return fail(SIM_ERR_ARG, "dimension %d has %ld items, which do not hold %ld from index %ld", i, size,
                        subsize, start);
    }
    array_t array;
    TRY(array_begin(SIM_COMBINER_SUBARRAY, large, dimensions, order, old_type, new_type, &array));
    contents_t *contents = array.builder.contents;
    contents_record_one(contents, CONTENTS_INTEGERS, dimensions);
    contents_record(contents, array.builder.counts, sizes, dimensions);
    contents_record(contents, array.builder.counts, subsizes, dimensions);
    contents_record(contents, array.builder.counts, starts, dimensions);
    contents_record_constants(contents, &order, 1);
    for (int done = 0; done < dimensions; done++) {
        int i = order == SIM_ORDER_C ? dimensions - 1 - done : done;
        int64_t size = number_at(sizes, i);
        array_add_dimension(&array, (selection_t){size, number_at(starts, i), number_at(subsizes, i), size});
    }
    return array_finish(&array, new_type);
}

/* How a distributed array is divided among a grid of ranks. */
typedef struct {
    int size, rank, dimensions;
    numbers_t sizes;
    const int *distributions, *arguments, *grid;
} darray_t;

static int check_darray(const darray_t *darray)
{
    if (!darray->sizes.start || !darray->distributions || !darray->arguments || !darray->grid)
        return fail(SIM_ERR_ARG, "an array is a null pointer");
    if (darray->rank < 0 || darray->rank >= darray->size)
        return fail(SIM_ERR_RANK, "rank %d is not among %d", darray->rank, darray->size);
    int64_t ranks = 1;
    for (int i = 0; i < darray->dimensions && ranks <= darray->size; i++) {
        int distribution = darray->distributions[i], argument = darray->arguments[i], across = darray->grid[i];
        bool is_default = argument == SIM_DISTRIBUTE_DFLT_DARG;
        if (number_at(darray->sizes, i) < 0 || across <= 0)
            return fail(SIM_ERR_ARG, "dimension %d has a negative size, or no rank", i);
        if (distribution == SIM_DISTRIBUTE_NONE
                ? across != 1
                : (distribution != SIM_DISTRIBUTE_BLOCK && distribution != SIM_DISTRIBUTE_CYCLIC) ||
                      (!is_default && argument <= 0))
            return fail(SIM_ERR_ARG, "dimension %d has an invalid distribution", i);
        if (distribution == SIM_DISTRIBUTE_BLOCK && !is_default &&
            (int64_t)argument * across < number_at(darray->sizes, i))
            return fail(SIM_ERR_ARG, "%d blocks of %d do not cover dimension %d", across, argument, i);
        ranks *= across;
    }
    return ranks == darray->size ? SIM_SUCCESS : fail(SIM_ERR_ARG, "the grid does not have %d ranks", darray->size);
}

static selection_t local_part(const darray_t *darray, int dimension)
{
    /* The grid is in C's order, whatever the array's is. */
    int coordinate = darray->rank, across = darray->grid[dimension];
    for (int i = darray->dimensions - 1; i > dimension; i--)
        coordinate /= darray->grid[i];
    coordinate %= across;

    int64_t size = number_at(darray->sizes, dimension), length = darray->arguments[dimension];
    if (darray->distributions[dimension] == SIM_DISTRIBUTE_NONE)
        length = size;
    else if (length == SIM_DISTRIBUTE_DFLT_DARG)
        length = darray->distributions[dimension] == SIM_DISTRIBUTE_CYCLIC ? 1 : (size + across - 1) / across;
    return (selection_t){size, coordinate * length, length, across * length};
}

static int create_darray(bool large, const darray_t *darray, int order, type_handle_t old_type, type_handle_t *new_type)
{
    array_t array;
    int dimensions = darray->dimensions;
    TRY(check_darray(darray));
    TRY(array_begin(SIM_COMBINER_DARRAY, large, dimensions, order, old_type, new_type, &array));
    contents_t *contents = array.builder.contents;
    contents_record_one(contents, CONTENTS_INTEGERS, darray->size);
    contents_record_one(contents, CONTENTS_INTEGERS, darray->rank);
    contents_record_one(contents, CONTENTS_INTEGERS, dimensions);
    contents_record(contents, array.builder.counts, darray->sizes, dimensions);
    contents_record_constants(contents, darray->distributions, dimensions);
    contents_record_constants(contents, darray->arguments, dimensions);
    contents_record(contents, CONTENTS_INTEGERS, NUMBERS(darray->grid), dimensions);
    contents_record_constants(contents, &order, 1);
    for (int done = 0; done < dimensions; done++)
        array_add_dimension(&array, local_part(darray, order == SIM_ORDER_C ? dimensions - 1 - done : done));
    return array_finish(&array, new_type);
}

#define CONSTRUCTORS(suffix, large, count_t) \
    int impl_Type_create_subarray##suffix(int dimensions, const count_t sizes[], const count_t subsizes[], \
                                          const count_t starts[], int order, type_handle_t old_type, \
                                          type_handle_t *new_type) \
    { \
        return subarray(large, dimensions, NUMBERS(sizes), NUMBERS(subsizes), NUMBERS(starts), order, old_type, \
                        new_type); \
    } \
    int impl_Type_create_darray##suffix(int size, int rank, int dimensions, const count_t sizes[], \
                                        const int distributions[], const int arguments[], const int grid[], int order, \
                                        type_handle_t old_type, type_handle_t *new_type) \
    { \
        darray_t darray = {size, rank, dimensions, NUMBERS(sizes), distributions, arguments, grid}; \
        return create_darray(large, &darray, order, old_type, new_type); \
    }

CONSTRUCTORS(, false, int)
CONSTRUCTORS(_c, true, int64_t)
