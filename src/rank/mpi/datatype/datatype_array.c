/* The datatypes of a part of a many-dimensional array. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/datatype/draft.h"

#include <stdlib.h>

/* The indices taken from one dimension of `size`: runs of `length`, `period` apart from `first`, up to its end. */
typedef struct {
    int64_t size, first, length, period;
} selection_t;

/* The dimensions that are done, from the one that varies fastest. The draft's sketch is their layout. */
typedef struct {
    draft_t draft;
    int64_t extent;
} array_t;

static int array_begin(int combiner, bool large, int dimensions, int order, MPI_Datatype old_type,
                       MPI_Datatype *new_type, array_t *array)
{
    if (dimensions < 0)
        return fail(MPI_ERR_ARG, "the number of dimensions, %d, is negative", dimensions);
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return fail(MPI_ERR_ARG, "the order must be MPI_ORDER_C or MPI_ORDER_FORTRAN");
    TRY(draft_begin(combiner, large, 1, &old_type, new_type, &array->draft));
    draft_place(&array->draft, 0, 0, 1, 1, 0);
    array->extent = array->draft.recipe->ingredients[0].type->extent;
    return MPI_SUCCESS;
}

static void array_add_dimension(array_t *array, selection_t taken)
{
    sketch_t *outer = &array->draft.sketch, run = {0};
    sketch_finish(outer);
    sketch_t inner = *outer;
    *outer = (sketch_t){0};

    int64_t left = taken.first < taken.size && taken.length > 0 ? taken.size - taken.first : 0;
    int64_t runs = left ? left / taken.period : 0, rest = left - runs * taken.period;
    if (rest >= taken.length && rest > 0) {
        runs++;
        rest = 0;
    }
    int64_t extent = array->extent;
    array->extent = sketch_product(outer, extent, taken.size);
    if (left && !outer->overflow) {
        sketch_repeat(&run, inner.steps, inner.step_count, 0, runs ? taken.length : 0, extent);
        sketch_finish(&run);
        sketch_repeat(outer, run.steps, run.step_count, taken.first * extent, runs,
                      runs > 1 ? taken.period * extent : 0);
        sketch_repeat(outer, inner.steps, inner.step_count, (taken.size - rest) * extent, rest, extent);
    }
    ingredient_t *part = &array->draft.recipe->ingredients[0];
    part->repeat = sketch_product(outer, part->repeat, runs * taken.length + rest);
    outer->overflow |= inner.overflow || run.overflow;
    free(inner.steps);
    free(run.steps);
}

static int array_finish(array_t *array, MPI_Datatype *new_type)
{
    draft_fix_bounds(&array->draft, 0, array->extent);
    return draft_finish(&array->draft, new_type);
}

static int subarray(bool large, int dimensions, numbers_t sizes, numbers_t subsizes, numbers_t starts, int order,
                    MPI_Datatype old_type, MPI_Datatype *new_type)
{
    if (!sizes.start || !subsizes.start || !starts.start)
        return fail(MPI_ERR_ARG, "an array is a null pointer");
    for (int i = 0; i < dimensions; i++) {
        int64_t size = number_at(sizes, i), subsize = number_at(subsizes, i), start = number_at(starts, i);
        if (subsize < 0 || subsize > size || start < 0 || start > size - subsize)
            return fail(MPI_ERR_ARG, "dimension %d has %ld items, which do not hold %ld from index %ld", i, size,
                        subsize, start);
    }
    array_t array;
    TRY(array_begin(MPI_COMBINER_SUBARRAY, large, dimensions, order, old_type, new_type, &array));
    recipe_t *recipe = array.draft.recipe;
    recipe_record_one(recipe, SHELF_INTEGERS, dimensions);
    recipe_record(recipe, array.draft.counts, sizes, dimensions);
    recipe_record(recipe, array.draft.counts, subsizes, dimensions);
    recipe_record(recipe, array.draft.counts, starts, dimensions);
    recipe_record_one(recipe, SHELF_INTEGERS, order);
    for (int done = 0; done < dimensions; done++) {
        int i = order == MPI_ORDER_C ? dimensions - 1 - done : done;
        int64_t size = number_at(sizes, i);
        array_add_dimension(&array, (selection_t){size, number_at(starts, i), number_at(subsizes, i), size});
    }
    return array_finish(&array, new_type);
}

/* How a distributed array is dealt to a grid of ranks. */
typedef struct {
    int size, rank, dimensions;
    numbers_t sizes;
    const int *distributions, *arguments, *grid;
} deal_t;

static int check_deal(const deal_t *deal)
{
    if (!deal->sizes.start || !deal->distributions || !deal->arguments || !deal->grid)
        return fail(MPI_ERR_ARG, "an array is a null pointer");
    if (deal->rank < 0 || deal->rank >= deal->size)
        return fail(MPI_ERR_RANK, "rank %d is not among %d", deal->rank, deal->size);
    int64_t ranks = 1;
    for (int i = 0; i < deal->dimensions && ranks <= deal->size; i++) {
        int distribution = deal->distributions[i], argument = deal->arguments[i], across = deal->grid[i];
        bool is_default = argument == MPI_DISTRIBUTE_DFLT_DARG;
        if (number_at(deal->sizes, i) < 0 || across <= 0)
            return fail(MPI_ERR_ARG, "dimension %d has a negative size, or no rank", i);
        if (distribution == MPI_DISTRIBUTE_NONE
                ? across != 1
                : (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC) ||
                      (!is_default && argument <= 0))
            return fail(MPI_ERR_ARG, "dimension %d has an invalid distribution", i);
        if (distribution == MPI_DISTRIBUTE_BLOCK && !is_default &&
            (int64_t)argument * across < number_at(deal->sizes, i))
            return fail(MPI_ERR_ARG, "%d blocks of %d do not cover dimension %d", across, argument, i);
        ranks *= across;
    }
    return ranks == deal->size ? MPI_SUCCESS : fail(MPI_ERR_ARG, "the grid does not have %d ranks", deal->size);
}

static selection_t dealt(const deal_t *deal, int dimension)
{
    /* The grid is in C's order, whatever the array's is. */
    int coordinate = deal->rank, across = deal->grid[dimension];
    for (int i = deal->dimensions - 1; i > dimension; i--)
        coordinate /= deal->grid[i];
    coordinate %= across;

    int64_t size = number_at(deal->sizes, dimension), length = deal->arguments[dimension];
    if (deal->distributions[dimension] == MPI_DISTRIBUTE_NONE)
        length = size;
    else if (length == MPI_DISTRIBUTE_DFLT_DARG)
        length = deal->distributions[dimension] == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + across - 1) / across;
    return (selection_t){size, coordinate * length, length, across * length};
}

static int darray(bool large, const deal_t *deal, int order, MPI_Datatype old_type, MPI_Datatype *new_type)
{
    array_t array;
    int dimensions = deal->dimensions;
    TRY(check_deal(deal));
    TRY(array_begin(MPI_COMBINER_DARRAY, large, dimensions, order, old_type, new_type, &array));
    recipe_t *recipe = array.draft.recipe;
    recipe_record_one(recipe, SHELF_INTEGERS, deal->size);
    recipe_record_one(recipe, SHELF_INTEGERS, deal->rank);
    recipe_record_one(recipe, SHELF_INTEGERS, dimensions);
    recipe_record(recipe, array.draft.counts, deal->sizes, dimensions);
    recipe_record(recipe, SHELF_INTEGERS, NUMBERS(deal->distributions), dimensions);
    recipe_record(recipe, SHELF_INTEGERS, NUMBERS(deal->arguments), dimensions);
    recipe_record(recipe, SHELF_INTEGERS, NUMBERS(deal->grid), dimensions);
    recipe_record_one(recipe, SHELF_INTEGERS, order);
    for (int done = 0; done < dimensions; done++)
        array_add_dimension(&array, dealt(deal, order == MPI_ORDER_C ? dimensions - 1 - done : done));
    return array_finish(&array, new_type);
}

#define CONSTRUCTORS(suffix, large, count_t) \
    int impl_Type_create_subarray##suffix(int dimensions, const count_t sizes[], const count_t subsizes[], \
                                          const count_t starts[], int order, MPI_Datatype old_type, \
                                          MPI_Datatype *new_type) \
    { \
        return subarray(large, dimensions, NUMBERS(sizes), NUMBERS(subsizes), NUMBERS(starts), order, old_type, \
                        new_type); \
    } \
    int impl_Type_create_darray##suffix(int size, int rank, int dimensions, const count_t sizes[], \
                                        const int distributions[], const int arguments[], const int grid[], int order, \
                                        MPI_Datatype old_type, MPI_Datatype *new_type) \
    { \
        deal_t deal = {size, rank, dimensions, NUMBERS(sizes), distributions, arguments, grid}; \
        return darray(large, &deal, order, old_type, new_type); \
    }

CONSTRUCTORS(, false, int)
CONSTRUCTORS(_c, true, MPI_Count)
