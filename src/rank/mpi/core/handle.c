#include "rank/mpi/core/handle.h"

#include "rank/runtime/heap.h"
#include "rank/runtime/runtime.h"

#include <mpi.h>

handle_table_t handle_tables[HANDLE_KIND_COUNT];

static handle_table_t *table_of(int handle)
{
    return &handle_tables[handle >> 26 & 0xf];
}

static int add_slot(handle_table_t *table)
{
    if (table->count == MAX_OBJECT_ID)
        runtime_abort(MPI_ERR_OTHER, "MPI_ERR_OTHER: too many requests or other MPI objects of one kind are in use");
    if (table->count == table->capacity) {
        table->capacity = table->capacity ? 2 * table->capacity : 8;
        table->slots = heap_resize(table->slots, table->capacity, sizeof(handle_slot_t));
    }
    table->slots[table->count] = (handle_slot_t){0};
    return table->count++;
}

int handle_new(handle_kind_t kind, void *object)
{
    handle_table_t *table = &handle_tables[kind];
    int index = table->first_free ? table->first_free - 1 : add_slot(table);
    table->first_free = table->slots[index].next_free;
    table->slots[index] = (handle_slot_t){.object = object, .handle = (int)(2U << 30 | kind << 26 | index)};
    return table->slots[index].handle;
}

void handle_predefine(int handle, void *object)
{
    handle_table_t *table = table_of(handle);
    while (table->count <= handle_index(handle))
        add_slot(table);
    table->slots[handle_index(handle)] = (handle_slot_t){.object = object, .handle = handle};
}

void handle_free(int handle)
{
    handle_table_t *table = table_of(handle);
    table->slots[handle_index(handle)] = (handle_slot_t){.next_free = table->first_free};
    table->first_free = handle_index(handle) + 1;
}
