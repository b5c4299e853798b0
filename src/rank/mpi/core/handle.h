/* The integers by which programs know objects, in the bit patterns of MPICH:
 *
 *     31-30: 1 if predefined, 2 if not, 0 for a null handle     29-26: the kind     25-0: the index
 *
 * An index is below MAX_OBJECT_ID and is used again once it is free, so commands carry it as the number of a
 * communicator, window or request. MPI_COMM_WORLD and MPI_COMM_SELF have COMM_WORLD_ID and COMM_SELF_ID. */
#ifndef RMASIM_RANK_MPI_CORE_HANDLE_H
#define RMASIM_RANK_MPI_CORE_HANDLE_H

#include <stddef.h>

typedef enum {
    HANDLE_COMM = 1,
    HANDLE_GROUP = 2,
    HANDLE_DATATYPE = 3,
    HANDLE_ERRHANDLER = 5,
    HANDLE_OP = 6,
    HANDLE_INFO = 7,
    HANDLE_WINDOW = 8,
    HANDLE_KEYVAL = 9,
    HANDLE_REQUEST = 11,
    HANDLE_MESSAGE = 12, /* MPI_MESSAGE_NULL and MPI_MESSAGE_NO_PROC are not of this kind */
    HANDLE_KIND_COUNT
} handle_kind_t;

typedef struct {
    void *object; /* NULL if the slot is free */
    int handle, next_free;
} handle_slot_t;

typedef struct {
    handle_slot_t *slots;
    int count, capacity;
    int first_free; /* an index plus 1, like next_free, or 0 */
} handle_table_t;

extern handle_table_t handle_tables[HANDLE_KIND_COUNT];

/* Returns a new handle for the object. Ends the run if there are too many. */
int handle_new(handle_kind_t kind, void *object);

/* Gives an object its handle from mpi.h, such as MPI_COMM_SELF. Call it before the first handle_new of that kind. */
void handle_predefine(int handle, void *object);

void handle_free(int handle);

static inline int handle_index(int handle)
{
    return handle & ((1 << 26) - 1);
}

/* The object with that index, or NULL. */
static inline void *handle_at(handle_kind_t kind, int index)
{
    const handle_table_t *table = &handle_tables[kind];
    return index >= 0 && index < table->count ? table->slots[index].object : NULL;
}

/* The object, or NULL for any integer that is not a live handle of that kind. */
static inline void *handle_find(handle_kind_t kind, int handle)
{
    void *object = handle_at(kind, handle_index(handle));
    return object && handle_tables[kind].slots[handle_index(handle)].handle == handle ? object : NULL;
}

#endif
