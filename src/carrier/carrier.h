/* A carrier is a way to run ranks: it starts, resumes and awaits them, and reaches their memory and their CPU time. It
 * knows nothing of commands or of simulated time. Its other half is inside each rank, in rank/runtime/carrier.h.
 *
 * A rank is stopped at first. A turn is what it does from being resumed until it stops again. */
#ifndef RMASIM_CARRIER_CARRIER_H
#define RMASIM_CARRIER_CARRIER_H

#include "carrier/arena.h"
#include "command/channel.h"

typedef enum { ALL_CORES, FIRST_HALF_OF_CORES, SECOND_HALF_OF_CORES } cores_t;

typedef struct {
    char **command;             /* the program and its arguments */
    const char *library_folder; /* of the rank's library */
    char **debugger;            /* NULL, or the command under which one rank runs */
    int debugged_rank;
    cores_t cores; /* of this machine */
    bool looks_for_races;
} program_t;

typedef enum {
    AWAITED_STOP,     /* it has stopped */
    AWAITED_EXIT,     /* it has exited with status 0 */
    AWAITED_TIMEOUT,  /* it runs on */
    AWAITED_FAILURE,  /* some rank has died: see first_failure */
    AWAITED_DEADLINE, /* the wall time is up */
} awaited_t;

/* How a rank has failed: by a signal, or else with an exit status. */
typedef struct {
    int rank;
    int signal, exit_status;
    bool called_init;
    bool overflowed, shares_heap; /* its stack; with other ranks */
    const char *path;             /* of the file whose instruction at that offset it crashed in, or NULL */
    uint64_t offset;
} failure_t;

/* Bytes of a rank's memory, and their place in the engine's. */
typedef struct {
    uint64_t address;
    void *own;
    int64_t bytes;
} piece_t;

typedef enum { FROM_RANK, TO_RANK } direction_t;

typedef enum { ATTACHED, ATTACH_REFUSED, ATTACH_DAMAGED } attached_t;

enum { MAX_SPIN_ADDRESSES = 64 };

/* What a probe has found of the loop that a rank is in. */
typedef struct {
    enum {
        SPIN_NONE,
        SPIN_STILL,  /* it changes nothing, as `while (!*flag);`, so only another can end it */
        SPIN_SLEEPS, /* on a futex that another process can change, as in pthread_mutex_lock */
        SPIN_COUNTS  /* it keeps to the same few addresses, as `while (!*flag) turns++;` */
    } kind;
    int steps; /* instructions that it took to find out */
    int address_count;
    uint64_t addresses[MAX_SPIN_ADDRESSES]; /* that the loop reads, and leaves as they are */
} spin_t;

typedef struct carrier carrier_t;

typedef struct {
    /* The roster and the channels are filled in by then. */
    bool (*start)(carrier_t *carrier, const program_t *program, GError **error);
    channel_t *(*channel)(carrier_t *carrier, int rank);

    /* Empties its queue, and lets it run. In its `last_turn` it goes on to its end. */
    void (*resume)(carrier_t *carrier, int rank, bool last_turn);
    /* Waits for at most `timeout_ns`, or without limit if that is 0. */
    awaited_t (*await)(carrier_t *carrier, int rank, long timeout_ns);
    /* Returns false if the wall time is up first. */
    bool (*await_exit)(carrier_t *carrier, int rank);
    /* A hint: the stopped rank's next turn is likely to come in the order of `time`. It may be NULL. */
    void (*expect)(carrier_t *carrier, int rank, simtime_t time);
    /* By its next turn at the latest, the rank keeps to so many cores, or to all for 0. It may be NULL. */
    void (*confine)(carrier_t *carrier, int rank, int cores);
    /* A hint: fetches into the cache what the rank's next command or turn will need. It may be NULL. */
    void (*prepare)(carrier_t *carrier, int rank);

    /* For a rank's first command. The functions from here to `release` need it. Only a refusal sets the error. */
    attached_t (*attach)(carrier_t *carrier, int rank, GError **error);
    /* Fails if the rank has no such memory. */
    bool (*copy)(carrier_t *carrier, int rank, direction_t direction, const piece_t *pieces, size_t count);
    /* Whether no code runs that could store to the rank's memory: neither its own, nor a thread's, nor a neighbour's.
     */
    bool (*memory_rests)(carrier_t *carrier, int rank);
    /* The clock of channel_t.computing_since. */
    bool (*cpu_time)(carrier_t *carrier, int rank, int64_t *ns_p);
    bool (*has_threads)(carrier_t *carrier, int rank);

    /* Freezes a running rank wherever it is, until `release`. It may fail. */
    bool (*hold)(carrier_t *carrier, int rank);
    /* Runs a held rank for at most so many instructions. */
    spin_t (*probe)(carrier_t *carrier, int rank, int steps);
    void (*release)(carrier_t *carrier, int rank);

    /* The first rank that was seen to end with a signal or a status other than 0, or NULL. It looks for new ones. */
    const failure_t *(*first_failure)(carrier_t *carrier);
    /* Ends the ranks that are left. */
    void (*end)(carrier_t *carrier);
    void (*free)(carrier_t *carrier);
} carrier_ops_t;

struct carrier {
    const carrier_ops_t *ops;
    arena_t *arena;   /* the memory that ranks can map */
    roster_t *roster; /* not to be trusted once a rank has run */
    /* Its ranks run only while they are awaited, and their memory is as cheap to reach as the engine's. */
    bool is_in_process;
    int cores; /* of this machine, that its ranks may use once they have started; 0 unless they can be confined */
};

/* Runs each rank as a process. None starts yet. A process may have one such carrier at a time. */
carrier_t *carrier_of_processes(int ranks, GError **error);

#endif
