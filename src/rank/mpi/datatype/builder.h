/* Builds a derived datatype: its contents, its type map and its bounds. */
#ifndef RMASIM_RANK_MPI_DATATYPE_BUILDER_H
#define RMASIM_RANK_MPI_DATATYPE_BUILDER_H

#include "rank/mpi/datatype/contents.h"
#include "rank/mpi/datatype/typemap.h"

/* The lowest or highest bound so far. One that the program fixed outranks any that only comes from data. */
typedef struct {
    enum { BOUND_NONE, BOUND_OF_DATA, BOUND_FIXED } rank;
    int64_t value;
} bound_t;

typedef struct {
    contents_t *contents;
    contents_array_t counts, addresses; /* where this constructor's numbers of each sort belong */
    typemap_t typemap;
    bound_t lower, upper;
} builder_t;

/* Checks the arguments that all constructors have. `large` is for the _c forms. After it succeeds, end with
 * builder_finish. */
int builder_begin(int combiner, bool large, int64_t type_count, const type_handle_t *types,
                  const type_handle_t *new_type, builder_t *builder_p);

/* Appends `count` blocks, `stride` bytes apart from `offset`, each of `length` items of that constituent. */
void builder_place(builder_t *builder, int64_t constituent, int64_t offset, int64_t length, int64_t count,
                   int64_t stride);

void builder_fix_bounds(builder_t *builder, int64_t lower_bound, int64_t extent);

/* Fails if the type's size or bounds overflow. */
int builder_finish(builder_t *builder, type_handle_t *new_type);

#endif
