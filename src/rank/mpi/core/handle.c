#include "rank/mpi/core/handle.h"

#include "rank/mpi/core/abi.h"

_Static_assert((uint32_t)SIM_COMM_WORLD == COMM_WORLD_ID && (uint32_t)SIM_COMM_SELF == COMM_SELF_ID,
               "commands carry the index of a communicator");

static handle_table_t *table_of(handle_t handle)
{
    return &library->handles[handle_kind(handle)];
}

static int add_slot(handle_table_t *table)
{
    if (table->count == MAX_OBJECT_ID)
        runtime_abort(abi_constant(SIM_ERR_OTHER),
                      "MPI_ERR_OTHER: too many requests or other MPI objects of one kind are in use");
    if (table->count == table->capacity) {
        table->capacity = table->capacity ? 2 * table->capacity : 8;
        table->slots = heap_resize(table->slots, table->capacity, sizeof(handle_slot_t));
    }
    table->slots[table->count] = (handle_slot_t){0};
    return table->count++;
}

handle_t handle_new(handle_kind_t kind, void *object)
{
    handle_table_t *table = &library->handles[kind];
    int index = table->first_free ? table->first_free - 1 : add_slot(table);
    table->first_free = table->slots[index].next_free;
    table->slots[index] = (handle_slot_t){.object = object, .handle = HANDLE(HANDLE_CREATED, kind, index)};
    return table->slots[index].handle;
}

void handle_predefine(handle_t handle, void *object)
{
    handle_table_t *table = table_of(handle);
    while (table->count <= handle_index(handle))
        add_slot(table);
    table->slots[handle_index(handle)] = (handle_slot_t){.object = object, .handle = handle};
}

void handle_free(handle_t handle)
{
    handle_table_t *table = table_of(handle);
    table->slots[handle_index(handle)] = (handle_slot_t){.next_free = table->first_free};
    table->first_free = handle_index(handle) + 1;
}
