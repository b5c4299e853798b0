/* Values that programs cache on communicators, windows and datatypes. */
#ifndef RMASIM_RANK_MPI_CORE_ATTRIBUTE_H
#define RMASIM_RANK_MPI_CORE_ATTRIBUTE_H

#include "rank/mpi/core/object.h"

#include <mpi.h>

/* The value of MPI_TAG_UB. */
enum { MAX_TAG = (1 << 28) - 1 };

/* For a duplicate: runs the copy callbacks. If one fails, `copy` is left with no attribute. */
int attributes_copy(object_t *original, object_t *copy);

/* Runs the delete callbacks, newest attribute first. If one fails, it and the older ones stay. */
int attributes_delete_all(object_t *object);

/* Drops those that are left, with no callback. */
void attributes_discard(object_t *object);

/* Gives a new window MPI_WIN_BASE and the other four predefined attributes. `flavor` is an MPI_WIN_FLAVOR_. */
void attributes_describe_window(object_t *window, void *base, MPI_Aint size, MPI_Aint unit, int flavor);

#endif
