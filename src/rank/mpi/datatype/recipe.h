/* How a datatype was made: what MPI_Type_get_contents returns, and the sequence of basic types that it holds. */
#ifndef RMASIM_RANK_MPI_DATATYPE_RECIPE_H
#define RMASIM_RANK_MPI_DATATYPE_RECIPE_H

#include "rank/mpi/core/numbers.h"
#include "rank/mpi/datatype/datatype.h"

/* The arrays in which MPI_Type_get_contents returns the numbers. */
typedef enum { SHELF_INTEGERS, SHELF_ADDRESSES, SHELF_LARGE_COUNTS, SHELF_COUNT } shelf_t;

/* A type that the constructor was given, with a reference, and how many of it the new type holds. */
typedef struct {
    datatype_t *type;
    int64_t repeat;
} ingredient_t;

struct recipe {
    int combiner; /* MPI_COMBINER_NAMED for a predefined pair */
    struct {
        int64_t *numbers;
        int64_t count;
    } shelves[SHELF_COUNT];
    ingredient_t *ingredients;
    int64_t ingredient_count;
};

/* The caller fills in the ingredients. */
recipe_t *recipe_new(int combiner, int64_t ingredient_count);
void recipe_free(recipe_t *recipe);

void recipe_record(recipe_t *recipe, shelf_t shelf, numbers_t numbers, int64_t count);
void recipe_record_one(recipe_t *recipe, shelf_t shelf, int64_t number);

#endif
