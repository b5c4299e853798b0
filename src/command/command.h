/* What a rank asks of the engine, and what comes back. A live rank and a trace give the same commands.
 *
 * A command is a fixed record, a `list` of 64-bit integers and packed `data`. It says what the program called, never
 * which messages that takes. Communicators, windows and requests are small numbers that each rank chooses for itself
 * and may use again once they are free. A `peer` is a rank in the command's communicator or window, never
 * MPI_PROC_NULL. To the engine an inter-communicator is an ordinary one over both groups. */
#ifndef RMASIM_COMMAND_COMMAND_H
#define RMASIM_COMMAND_COMMAND_H

#include "base/simtime.h"
#include "command/element.h"

enum { COMM_WORLD_ID = 0, COMM_SELF_ID = 1 };
enum { NO_REQUEST = -1, ANY_PEER = -2, ANY_TAG = -1, NO_COLOR = -1 };
/* Each kind of number that a rank chooses stays below this. */
enum { MAX_OBJECT_ID = 1 << 22 };

/* Each kind names the fields that it uses. One that has a `request` returns at once and completes later; with
 * NO_REQUEST, two-sided and collective kinds take until they are complete. */
typedef enum {
    COMMAND_INIT,
    COMMAND_FINALIZE,
    COMMAND_ABORT,   /* tag: exit status; data: the reason, as text */
    COMMAND_COMPUTE, /* nothing but the `compute` that every command has */
    COMMAND_SLEEP,   /* duration, outside MPI */
    COMMAND_CLOCK,   /* reads the clock */
    COMMAND_POLL,    /* count of fruitless polls; FLAG_UNTIL_NEWS, FLAG_OUTSIDE_MPI */
    COMMAND_SITE,    /* new_object: a number for `site`; displacement: address in a file; data: that file's path */
    COMMAND_REGION,  /* tag: the level given to MPI_Pcontrol */

    COMMAND_ALLOCATE, /* bytes of memory that the engine maps too; reply.memory */
    COMMAND_MAP,      /* address, bytes; displacement: the offset that a reply gave */
    COMMAND_UNMAP,    /* address */

    COMMAND_SEND,    /* object, peer, tag, bytes, blocks, data, request; FLAG_SYNCHRONOUS, FLAG_BUFFERED */
    COMMAND_RECEIVE, /* object, peer, tag, bytes: the capacity, blocks, address, request; reply.status; FLAG_MATCHED */
    COMMAND_PROBE,   /* object, peer, tag; reply.status; FLAG_IMMEDIATE, FLAG_MATCHED */
    COMMAND_WAIT,    /* list: requests; FLAG_ANY */
    COMMAND_CANCEL,  /* request */

    /* object, request, blocks; data: what this rank gives; address: where its packed result goes; peer: the root.
     * Reductions add element and reduction. Under REDUCE_USER the result is every operand that the rank needs, in rank
     * order, and it combines them itself. */
    COMMAND_BARRIER,
    COMMAND_BCAST,          /* bytes */
    COMMAND_REDUCE,         /* bytes */
    COMMAND_ALLREDUCE,      /* bytes */
    COMMAND_SCAN,           /* bytes */
    COMMAND_EXSCAN,         /* bytes; rank 0 gets no result */
    COMMAND_GATHER,         /* bytes of each rank */
    COMMAND_SCATTER,        /* bytes of each rank */
    COMMAND_ALLTOALL,       /* bytes for each pair */
    COMMAND_ALLGATHER,      /* bytes of each rank, or list: each rank's bytes */
    COMMAND_REDUCE_SCATTER, /* bytes of each rank's result, or list: each rank's bytes */
    /* Any other collective, as direct messages. list: (peer, bytes) pairs, first `count` sends and then the receives.
     * Data and result are the pieces one after another. Pieces between two ranks match in order. */
    COMMAND_EXCHANGE,

    COMMAND_COMM_DUP,   /* object, new_object, request */
    COMMAND_COMM_SPLIT, /* object, new_object; count: the color or NO_COLOR; tag: the key; FLAG_BY_HOST; reply.comm */
    COMMAND_COMM_JOIN,  /* new_object; list: its members' world ranks, in order. Collective over them alone */
    COMMAND_COMM_FREE,  /* object. Operations that were started on it go on */

    /* object: a communicator; new_object; tag: window_flavor_t; bytes; count: displacement unit; address: the base,
     * for WINDOW_CREATE; flags: hints; reply.window */
    COMMAND_WIN_CREATE,
    COMMAND_WIN_FREE,   /* object: a window, as in all that follow */
    COMMAND_WIN_ATTACH, /* address, bytes */
    COMMAND_WIN_DETACH, /* address */
    COMMAND_WIN_NAME,   /* data: text */
    COMMAND_WIN_HINTS,  /* flags: hints */

    /* peer; displacement, in the target's units; bytes; blocks at the origin; target_blocks; request.
     * list: the target's layout from the displacement, or nothing for `bytes` contiguous ones.
     * data: the operand. address: where the packed result goes. From ACCUMULATE on: element, reduction. */
    COMMAND_PUT,
    COMMAND_GET,
    COMMAND_ACCUMULATE,
    COMMAND_GET_ACCUMULATE,   /* no data under REDUCE_NO_OP */
    COMMAND_FETCH_AND_OP,     /* likewise */
    COMMAND_COMPARE_AND_SWAP, /* data: the new value, then the one to compare with */

    COMMAND_FENCE,      /* flags: assertions, here and in post, start and the locks */
    COMMAND_POST,       /* list: origins; request, if any, completes when all of them have */
    COMMAND_START,      /* list: targets */
    COMMAND_COMPLETE,   /* ends what START began */
    COMMAND_WIN_WAIT,   /* ends what POST began */
    COMMAND_LOCK,       /* peer; FLAG_EXCLUSIVE */
    COMMAND_UNLOCK,     /* peer */
    COMMAND_LOCK_ALL,   /* shared, at every rank */
    COMMAND_UNLOCK_ALL, /* ends what LOCK_ALL began */
    COMMAND_FLUSH,      /* peer, or ANY_PEER for all; FLAG_LOCAL */

    COMMAND_KIND_COUNT
} command_kind_t;

static inline bool command_has_root(command_kind_t kind)
{
    return kind == COMMAND_BCAST || kind == COMMAND_REDUCE || kind == COMMAND_GATHER || kind == COMMAND_SCATTER;
}

static inline bool command_reduces(command_kind_t kind)
{
    return (kind >= COMMAND_REDUCE && kind <= COMMAND_EXSCAN) || kind == COMMAND_REDUCE_SCATTER;
}

static inline bool command_is_operation(command_kind_t kind)
{
    return kind >= COMMAND_PUT && kind <= COMMAND_COMPARE_AND_SWAP;
}

typedef enum { WINDOW_CREATE, WINDOW_ALLOCATE, WINDOW_SHARED, WINDOW_DYNAMIC, WINDOW_FLAVOR_COUNT } window_flavor_t;

enum {
    FLAG_AWAITED = 1 << 0,   /* the rank is stopped until the reply; without it, it has run ahead */
    FLAG_CONTINUED = 1 << 1, /* not the first command of its MPI call */

    FLAG_SYNCHRONOUS = 1 << 2,
    FLAG_BUFFERED = 1 << 3,  /* complete at once, whatever its size */
    FLAG_IMMEDIATE = 1 << 4, /* answers at once, found or not */
    /* A probe sets the message aside, and gives its number in reply.message. A receive takes the message whose number
     * is in `count`, and ignores object, peer and tag. */
    FLAG_MATCHED = 1 << 5,
    FLAG_ANY = 1 << 6,        /* until one is complete; a WAIT for those that the call returns follows */
    FLAG_UNTIL_NEWS = 1 << 7, /* ends early when a completion, a message or a write reaches the rank; reply.unspent */
    FLAG_OUTSIDE_MPI = 1 << 8,
    FLAG_BY_HOST = 1 << 9, /* ranks of one color split further, by host */
    FLAG_EXCLUSIVE = 1 << 10,
    FLAG_LOCAL = 1 << 11,

    FLAG_STATED = 1 << 28, /* the program has stated its `compute`, which is charged even if no other is */

    ASSERT_NOCHECK = 1 << 12,
    ASSERT_NOSTORE = 1 << 13,
    ASSERT_NOPUT = 1 << 14,
    ASSERT_NOPRECEDE = 1 << 15,
    ASSERT_NOSUCCEED = 1 << 16,

    HINT_NONCONTIGUOUS = 1 << 17,     /* alloc_shared_noncontig */
    HINT_SAME_OP = 1 << 18,           /* accumulate_ops=same_op */
    HINT_SINGLE_INTRINSIC = 1 << 19,  /* acc_single_intrinsic */
    HINT_NO_SHM_ACCUMULATE = 1 << 20, /* disable_shm_accumulate */

    /* A fetch, flush or poll of a loop that may turn out to have ended: see live/guesses.h. The engine never sees it.
     */
    FLAG_GUESSED = 1 << 30
};

enum { MAX_GUESSED_BYTES = 16 };

typedef struct {
    uint8_t kind; /* command_kind_t */
    uint8_t element, reduction;
    uint16_t call; /* the MPI function: call_t */
    uint32_t flags;
    uint32_t site;     /* where the program called it; 0 if unknown */
    simtime_t compute; /* CPU time since the previous command, on a core of the platform's first host */

    int32_t object, new_object, request;
    int32_t peer;
    /* A kind uses at most one member of each union. */
    union {
        int32_t tag;
        int32_t key;         /* of a split */
        int32_t level;       /* given to MPI_Pcontrol */
        int32_t exit_status; /* of an abort */
        int32_t flavor;      /* window_flavor_t */
    };
    int64_t bytes;
    int64_t blocks, target_blocks; /* contiguous pieces; 0 or 1 needs no packing */
    union {
        int64_t count;
        int64_t polls;
        simtime_t duration;
        int64_t message;    /* the number that a matched probe gave */
        int64_t send_count; /* of an exchange's pieces */
        int64_t color;      /* of a split, or NO_COLOR */
        int64_t unit;       /* of a window's displacements */
    };
    union {
        int64_t displacement;
        int64_t offset; /* in a file */
    };
    uint64_t address;

    int64_t list_count, data_bytes;
} command_t;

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
    bool had_news;      /* as for FLAG_UNTIL_NEWS, since the last awaited command before this one */
    bool has_unmatched; /* a message waits for its receive, so a probe may succeed */
    union {
        int64_t unspent; /* polls that news cut short */
        struct {
            completion_t status;
            int64_t message;
        };
        miss_t miss; /* with FAULT_RANGE */
        shared_span_t memory;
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
