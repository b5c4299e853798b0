/* One rank's part in a collective operation: the pieces that it gives and takes. An MPI function checks its arguments,
 * builds one of these, and launches it in one of three forms. */
#ifndef RMASIM_RANK_MPI_COLL_COLLECTIVE_H
#define RMASIM_RANK_MPI_COLL_COLLECTIVE_H

#include "rank/mpi/comm/comm.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/numbers.h"
#include "rank/mpi/datatype/op.h"

typedef struct collective collective_t;

typedef struct {
    enum { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT } kind;
    info_handle_t info;
    request_handle_t *request;
} form_t;

/* `root` and `bytes` are the command's. */
collective_t *collective_new(comm_t *comm, command_kind_t kind, int root, int64_t bytes);

/* Append to what it gives and takes. `peer` matters only to COMMAND_EXCHANGE. */
void collective_give(collective_t *collective, int peer, items_t items);
void collective_take(collective_t *collective, int peer, items_t items);

/* The rank's piece for itself, which is copied with no message. */
void collective_keep(collective_t *collective, items_t from, items_t to);

/* Gives the command a list: the bytes of `counts[rank]` items of that type, for each rank. */
void collective_list_sizes(collective_t *collective, numbers_t counts, const datatype_t *type);

/* Makes it a reduction, whose result combines that many operands into `result`. */
void collective_reduce(collective_t *collective, const op_t *op, int operands, items_t result);

/* For a reduction by COMMAND_EXCHANGE: takes `bytes` from each remote rank, of which those from `offset` count. */
void collective_take_operands(collective_t *collective, int64_t bytes, int64_t offset);

/* Takes over the collective. */
int collective_launch(collective_t *collective, form_t form);

/* Sets `peer_p` to the root as the engine counts it. On an inter-communicator it may stay MPI_ROOT or MPI_PROC_NULL. */
int collective_check_root(const comm_t *comm, int root, int *peer_p);

/* A buffer with a piece for each of several ranks. */
typedef struct {
    const void *buffer;
    bool varies;
    int64_t count; /* of each piece, unless it varies */
    numbers_t counts, displacements;
    type_handle_t type;
    bool has_types; /* then displacements are in bytes */
    const type_handle_t *types;
} spread_t;

#define EVEN(buffer_, count_, type_) ((spread_t){.buffer = (buffer_), .count = (count_), .type = (type_)})
#define VARYING(buffer_, counts_, displacements_, ...) \
    ((spread_t){.buffer = (buffer_), \
                .varies = true, \
                .counts = NUMBERS(counts_), \
                .displacements = NUMBERS(displacements_), \
                __VA_ARGS__})

int spread_check(const spread_t *spread, int piece_count);

/* These take a spread that has been checked. The second is for one that does not vary. */
items_t spread_piece(const spread_t *spread, int index);
items_t spread_whole(const spread_t *spread, int piece_count);

#define UNWRAP(...) __VA_ARGS__

/* Defines the three forms of a collective, such as Gatherv_c, Igatherv_c and Gatherv_init_c. Each calls `function` with
 * the remaining arguments and its form. */
#define COLLECTIVE(blocking, nonblocking, suffix, parameters, function, ...) \
    int impl_##blocking##suffix(UNWRAP parameters) \
    { \
        return function(__VA_ARGS__, (form_t){FORM_BLOCKING, HANDLE_NULL, NULL}); \
    } \
    int impl_##nonblocking##suffix(UNWRAP parameters, request_handle_t *request) \
    { \
        return function(__VA_ARGS__, (form_t){FORM_NONBLOCKING, HANDLE_NULL, request}); \
    } \
    int impl_##blocking##_init##suffix(UNWRAP parameters, info_handle_t info, request_handle_t *request) \
    { \
        return function(__VA_ARGS__, (form_t){FORM_PERSISTENT, info, request}); \
    }

/* The parameters that describe a buffer, and the spread that they make. */
#define ONE_COUNT(name) void *name##buf, int64_t name##count, type_handle_t name##type
#define ONE_COUNT_OF(name) EVEN(name##buf, name##count, name##type)
#define COUNTS(name, count_t, displacement_t) \
    void *name##buf, const count_t name##counts[], const displacement_t name##displs[], type_handle_t name##type
#define COUNTS_OF(name) VARYING(name##buf, name##counts, name##displs, .type = name##type)
#define TYPES(name, count_t, displacement_t) \
    void *name##buf, const count_t name##counts[], const displacement_t name##displs[], \
        const type_handle_t name##types[]
#define TYPES_OF(name) VARYING(name##buf, name##counts, name##displs, .has_types = true, .types = name##types)

#endif
