/* A derived datatype in the making. */
#ifndef RMASIM_RANK_MPI_DATATYPE_DRAFT_H
#define RMASIM_RANK_MPI_DATATYPE_DRAFT_H

#include "rank/mpi/datatype/recipe.h"
#include "rank/mpi/datatype/sketch.h"

/* The lowest or highest bound so far. One that the program fixed outranks any that only comes from data. */
typedef struct {
    enum { BOUND_NONE, BOUND_OF_DATA, BOUND_FIXED } rank;
    int64_t value;
} bound_t;

typedef struct {
    recipe_t *recipe;
    shelf_t counts, addresses; /* where this constructor's numbers of each sort belong */
    sketch_t sketch;
    bound_t lower, upper;
} draft_t;

/* Checks the arguments that all constructors have. `large` is for the _c forms. After it succeeds, end with
 * draft_finish. */
int draft_begin(int combiner, bool large, int64_t type_count, const MPI_Datatype *types, const MPI_Datatype *new_type,
                draft_t *draft_p);

/* Appends `count` blocks, `stride` bytes apart from `offset`, each of `length` items of that ingredient. */
void draft_place(draft_t *draft, int64_t ingredient, int64_t offset, int64_t length, int64_t count, int64_t stride);

void draft_fix_bounds(draft_t *draft, int64_t lower_bound, int64_t extent);

/* Fails if the type's size or bounds overflow. */
int draft_finish(draft_t *draft, MPI_Datatype *new_type);

#endif
