/* All that the library remembers of one rank. No other variable in rank/mpi or rank/abi changes, so to point `library`
 * at another of these is to become another rank. One that is all 0 is a rank before MPI_Init. */
#ifndef RMASIM_RANK_MPI_CORE_LIBRARY_H
#define RMASIM_RANK_MPI_CORE_LIBRARY_H

#include "rank/mpi/core/api.h"
#include "rank/runtime/heap.h"
#include "rank/runtime/runtime.h"

typedef enum { PHASE_BEFORE_INIT, PHASE_RUNNING, PHASE_FINALIZED } phase_t;

typedef struct {
    struct handle_slot *slots;
    int count, capacity;
    int first_free; /* an index plus 1, or 0 */
} handle_table_t;

typedef struct {
    phase_t phase;
    const struct abi *abi; /* of the latest call */
    int tool_users;
    const runtime_world_t *world;
    handle_table_t handles[HANDLE_KIND_COUNT];

    /* Each of these parts is private to the file that defines its type, which reaches it by LIBRARY_PART. */
    struct lifetime *lifetime;
    struct errors *errors;
    struct recipient *blamed;
    struct null_file *null_file;
    struct representations *representations;
    struct environment_attributes *environment_attributes;
    struct info *environment_info;
    struct named_types *named_types;
    struct fortran_kinds *fortran_kinds;
    struct typemap *items_typemap;
    struct failed_probes *failed_probes;
    struct send_buffer *send_buffer;
    struct wait_list *wait_list;
    struct allocations *allocations;
    struct pending *pending;
} library_t;

extern __attribute__((visibility("hidden"))) library_t *library;

/* That part, which is allocated as all 0 when it is first needed. */
#define LIBRARY_PART(part) (library->part ? library->part : (library->part = heap_zeroed(1, sizeof *library->part)))

#endif
