/* A view: the bytes of a file that a rank sees, as copies of its filetype that tile the file from a displacement.
 *
 * A `position` counts those bytes alone, and an `address` all bytes of the file. Both are in the file's data
 * representation. MPI's offsets count etypes, so a position is an offset times `unit`. */
#ifndef RMASIM_RANK_MPI_IO_VIEW_H
#define RMASIM_RANK_MPI_IO_VIEW_H

#include "rank/mpi/datatype/datatype.h"

typedef struct {
    int64_t displacement;
    datatype_t *etype, *filetype; /* as the program gave them */
    const char *representation;
    bool is_external; /* external32 */
    int64_t unit;     /* at least 1 */

    datatype_t *tile;        /* the filetype in the file's representation */
    struct view_step *steps; /* one that repeats the tile, and then the tile's own */
} view_t;

/* Makes one with a displacement of 0. Blocks may overlap only in a file that is not `writable`. */
int view_new(type_handle_t etype, type_handle_t filetype, const char *representation, bool writable, view_t *view_p);
void view_clear(view_t *view);

/* Fails with MPI_ERR_ARG unless the offset is a position. */
int view_position_of(const view_t *view, int64_t offset, int64_t *position_p);

/* Fails with MPI_ERR_ARG unless all of that range has addresses. The functions below take only ranges that pass. */
int view_check_range(const view_t *view, int64_t position, int64_t bytes);

/* Calls `visit` with the address and the length of each contiguous piece of the range, until it returns false. */
void view_walk(const view_t *view, int64_t position, int64_t bytes, layout_visitor_t visit, void *context);

int64_t view_address(const view_t *view, int64_t position);

/* How many bytes of the range lie in a file of that size. */
int64_t view_bytes_within(const view_t *view, int64_t position, int64_t bytes, int64_t file_size);

/* The offset of the first etype that starts past a file of that size. */
int64_t view_end(const view_t *view, int64_t file_size);

#endif
