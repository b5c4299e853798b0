/* What a rank asks of the engine, and what comes back. A live rank and a trace give the same commands.
 *
 * A command is a fixed record, a `list` of 64-bit integers and packed `data`. It says what the program called, never
 * which messages that takes. Communicators, windows and requests are small numbers that each rank chooses for itself
 * and may use again once they are free. A `peer` is a rank in the command's communicator or window, never
 * MPI_PROC_NULL. To the engine an inter-communicator is an ordinary one over both groups.
 *
 * commands.def lists the kinds, and the fields and flags of each. */
#ifndef RMASIM_COMMAND_COMMAND_H
#define RMASIM_COMMAND_COMMAND_H

#include "base/simtime.h"
#include "command/element.h"
#include "command/kinds.h"

enum { COMM_WORLD_ID = 0, COMM_SELF_ID = 1 };
enum { NO_REQUEST = -1, ANY_PEER = -2, ANY_TAG = -1, NO_COLOR = -1 };
/* Each kind of number that a rank chooses stays below this. */
enum { MAX_OBJECT_ID = 1 << 22 };
enum { MAX_THREADS = 1024 };

typedef enum { WINDOW_CREATE, WINDOW_ALLOCATE, WINDOW_SHARED, WINDOW_DYNAMIC, WINDOW_FLAVOR_COUNT } window_flavor_t;

typedef struct {
    uint8_t kind; /* command_kind_t */
    uint8_t element, reduction;
    uint16_t call;   /* the MPI function: call_t */
    uint16_t thread; /* from 1, if it may wait beside others of its rank: see engine/threads.h */
    uint32_t flags;
    uint32_t site;     /* where the program called it; 0 if unknown */
    simtime_t compute; /* CPU time since the previous command, on a core of the platform's first host */

    /* A kind uses at most one member of each union. */
    int32_t object;
    union {
        int32_t new_object;
        int32_t new_site; /* the number that later commands have as their `site` */
    };
    int32_t request;
    union {
        int32_t peer;
        int32_t root;
        int32_t new_rank; /* in a recording: what a split made of this rank */
    };
    union {
        int32_t tag;
        int32_t key;            /* of a split */
        int32_t level;          /* given to MPI_Pcontrol */
        int32_t exit_status;    /* of an abort */
        int32_t awaited_thread; /* or 0 for any */
        int32_t flavor;         /* window_flavor_t */
    };
    int64_t bytes;
    int64_t blocks; /* of the rank's own buffer: see blocks.h */
    union {
        int64_t target_blocks;
        int64_t result_blocks; /* of a collective */
    };
    union {
        int64_t polls;      /* units of progress.poll */
        int64_t poll_calls; /* in a trace: see polls.h */
        simtime_t duration;
        int64_t message;    /* the number that a matched probe gave */
        int64_t channel;    /* of a send or a receive: above 0, it matches only those of that channel */
        int64_t send_count; /* of an exchange's pieces */
        int64_t color;      /* of a split, or NO_COLOR */
        int64_t unit;       /* of a window's displacements */
        int64_t milliflops; /* in a trace: a computation, in thousandths of a flop */
        int64_t group;      /* in the OTF2 export: the number of a post's or a start's group */
    };
    union {
        int64_t displacement;
        int64_t offset;     /* in a file */
        int64_t list_start; /* in calibration: the list counts up from it */
    };
    uint64_t address;

    int64_t list_count, data_bytes;
} command_t;

_Static_assert(sizeof(command_t) == 112, "every call copies a command, so a new meaning joins a union");

/* Whether a loop that gives these two does the same in both. Their times may differ, and so may their data. */
static inline bool command_repeats(const command_t *one, const command_t *other)
{
    return one->kind == other->kind && one->call == other->call && one->peer == other->peer &&
           one->object == other->object && one->displacement == other->displacement && one->bytes == other->bytes &&
           one->address == other->address && one->tag == other->tag && one->flags == other->flags &&
           one->reduction == other->reduction && one->element == other->element && one->request == other->request &&
           one->list_count == other->list_count && one->data_bytes == other->data_bytes &&
           (one->kind != COMMAND_SLEEP || one->duration == other->duration) &&
           (!(one->flags & FLAG_STATED) || one->compute == other->compute);
}

typedef enum {
    FAULT_NONE,
    FAULT_TRUNCATED, /* a message was longer than its receive */
    FAULT_NO_MEMORY,
    FAULT_RANGE /* an operation that this call completes missed the memory attached at its target */
} fault_t;

/* How a request, a receive or a probe ended. */
typedef struct {
    int32_t request;
    int32_t source, tag; /* source is ANY_PEER if a probe found nothing */
    uint8_t fault;
    bool cancelled;
    int64_t bytes;
} completion_t;

/* Bytes that an operation wanted, and that are not all attached to its target's dynamic window. */
typedef struct {
    int32_t target;
    int64_t bytes;
    uint64_t address;
} miss_t;

/* A stretch of the memory that the engine shares with ranks. */
typedef struct {
    int64_t offset, bytes;
} shared_span_t;

/* A communicator's world ranks: first, first + stride and so on, or a table of int32_t if table.bytes is not 0. A table
 * lasts for the whole run. */
typedef struct {
    int32_t size, first, stride;
    shared_span_t table;
} members_t;

/* One rank's part of a window. `offset` is from the start of reply.window.memory, for WINDOW_SHARED. */
typedef struct {
    int64_t bytes, unit, offset;
} window_part_t;

typedef struct {
    simtime_t time;
    uint8_t fault;
    bool has_unmatched : 1;       /* a message waits for its receive, so a probe may succeed */
    bool has_finished_thread : 1; /* a parked command is done, and has not been waited for */
    uint16_t thread;              /* whose command is now parked, or has been waited for; else 0 */
    uint32_t unexpected_arrivals; /* how many such messages have come so far */
    union {
        struct {
            completion_t status;
            int64_t message;
        };
        miss_t miss; /* with FAULT_RANGE */
        shared_span_t memory;
        int64_t file_pointer;
        struct {
            int32_t rank;
            members_t members; /* size 0 under NO_COLOR */
        } comm;
        struct {
            /* For the rank to map: its own part under WINDOW_ALLOCATE, every part under WINDOW_SHARED. */
            shared_span_t memory;
            /* A window_part_t for each rank, until the window is freed. If parts.bytes is 0, all parts have this
             * rank's size and unit, and lie `stride` bytes apart. */
            shared_span_t parts;
            int64_t stride;
        } window;
    };
} reply_t;

#endif
