/* The (buffer, count, datatype) of an MPI call, and the way between it and the packed bytes that commands carry. */
#ifndef RMASIM_RANK_MPI_DATATYPE_ITEMS_H
#define RMASIM_RANK_MPI_DATATYPE_ITEMS_H

#include "rank/mpi/datatype/datatype.h"

/* It holds no reference to the type: to keep it after the call returns, use datatype_retain. */
typedef struct {
    uintptr_t base; /* an integer because of MPI_BOTTOM */
    int64_t count;
    datatype_t *type;
    int64_t bytes;  /* when packed */
    int64_t blocks; /* contiguous pieces: 0 if there is no byte, 1 if they need no packing */
} items_t;

/* Fails with MPI_ERR_COUNT, MPI_ERR_TYPE (also if not committed) or MPI_ERR_BUFFER (also for MPI_IN_PLACE). */
int items_check(const void *buffer, int64_t count, type_handle_t datatype, items_t *items_p);

/* Likewise with no buffer, as for the target of a one-sided operation. The base is 0. */
int items_describe(int64_t count, type_handle_t datatype, items_t *items_p);

/* `count` items of the same type, from `first` extents past the base. */
items_t items_slice(const items_t *items, int64_t first, int64_t count);

/* The offsets from the base of the first byte and past the last; both 0 if there is no byte. */
void items_span(const items_t *items, int64_t *low_p, int64_t *high_p);

/* Their layout from the base, which lasts until the next call of any function here. No step if there is no byte. */
const layout_step_t *items_layout(const items_t *items, size_t *step_count_p);

/* Copy to and from memory that the caller has. Unpacking stops after `bytes`, or when the items are full. */
void items_pack(const items_t *items, void *packed);
void items_unpack(const items_t *items, const void *packed, int64_t bytes);

/* Copies as many bytes as both have. */
void items_copy(const items_t *from, const items_t *to);

/* The packed form of some items: their own memory if they are contiguous, and else a copy, with a reference to the
 * type. It may be moved. One that is all 0 is empty, as it is after release or delivery. */
typedef struct {
    void *data;
    items_t copy_of; /* type is NULL if data is the program's memory */
} packed_t;

/* To send from. End with packed_release. */
packed_t packed_from(const items_t *items);

/* To receive into. End with packed_deliver, which unpacks the first `bytes` and releases, or with packed_release. */
packed_t packed_for(const items_t *items);

/* Whether the engine should read those bytes from the program's memory when it needs them: see engine/loan.h. Real
 * libraries copy smaller ones at once, and some programs count on that. */
static inline bool packed_is_worth_lending(const packed_t *packed, int64_t bytes)
{
    return !packed->copy_of.type && bytes > 64 << 10;
}

void packed_deliver(packed_t *packed, int64_t bytes);
void packed_release(packed_t *packed);

#endif
