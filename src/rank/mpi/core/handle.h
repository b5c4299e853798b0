/* The tables that find an object by its handle. */
#ifndef RMASIM_RANK_MPI_CORE_HANDLE_H
#define RMASIM_RANK_MPI_CORE_HANDLE_H

#include "rank/mpi/core/library.h"

typedef struct handle_slot {
    void *object; /* NULL if the slot is free */
    union {
        handle_t handle;
        int next_free; /* like first_free */
    };
} handle_slot_t;

/* Returns a new handle for the object. Ends the run if there are too many. */
handle_t handle_new(handle_kind_t kind, void *object);

/* Gives an object its predefined handle, such as MPI_COMM_SELF. Call it before the first handle_new of that kind. */
void handle_predefine(handle_t handle, void *object);

void handle_free(handle_t handle);

/* The object with that index, or NULL. */
static inline void *handle_at(handle_kind_t kind, int index)
{
    const handle_table_t *table = &library->handles[kind];
    return index >= 0 && index < table->count ? table->slots[index].object : NULL;
}

/* The object, or NULL for anything that is not a live handle of that kind. */
static inline void *handle_find(handle_kind_t kind, handle_t handle)
{
    void *object = handle_at(kind, handle_index(handle));
    return object && library->handles[kind].slots[handle_index(handle)].handle == handle ? object : NULL;
}

#endif
