/* What a live source keeps, for its own files. Each part of a rank is described where it is used. */
#ifndef RMASIM_LIVE_RANK_H
#define RMASIM_LIVE_RANK_H

#include "carrier/carrier.h"
#include "engine/actor.h"
#include "live/live.h"

typedef struct rank rank_t;
typedef struct loop loop_t;
typedef struct neighbourhood neighbourhood_t;

/* Bytes of a rank's memory, at its own address for them. */
typedef struct {
    rank_t *owner; /* NULL for none */
    uint64_t address;
    int64_t bytes;
} spot_t;

/* Of computing.c. */
typedef struct {
    simtime_t advance; /* CPU time that has been charged, or excused, before the rank has queued it */
    simtime_t burst;   /* charged since its last command */
    simtime_t spinning_since;
    uint64_t stores_seen; /* while it spins: as in loop_t */
    int64_t real_ns;      /* it has been awaited in this burst */
    int64_t deep_probe_ns, overdue_ns;
    long next_patience_ns;
    int looks_to_probe, probe_spacing;
    bool is_spinning, counts_turns;
    bool runs_freely;
} computing_t;

/* Of behind.c. */
typedef enum { IN_STEP, PARKED, REPEATING, SPINNING } behind_kind_t;
typedef struct {
    behind_kind_t kind;
    simtime_t horizon;
    simtime_t paid_until; /* if parked: the end of the poll that the rank has stopped in */
    bool is_deaf, only_deaf_polls;
    int64_t followed; /* if repeating: how many of its loop's commands the rank has really given */
} behind_t;

/* Of neighbourhood.c. */
typedef struct {
    bool is_open, ends_with_command;
    bool is_guessed, was_cut; /* it has polls under a guessed lease; it ends at no call */
    bool stored_for_certain;
    uint64_t stored_at; /* the number of the latest store in it, or 0 */
    simtime_t doubted_since;
} slice_t;
typedef struct {
    neighbourhood_t *place; /* NULL if it has seen nothing early */
    uint64_t after, up_to;  /* the numbers of the stores */
    simtime_t lag;          /* from the store until it would have seen it */
    bool is_waiting;
} early_t;

/* Of accesses.c. */
enum { MAX_UNREAD_LINES = 4 };
typedef struct {
    line_name_t name;
    simtime_t written; /* when the write is done; 0 for no line */
} written_line_t;
typedef struct {
    simtime_t busy_until;
    GArray *stored;     /* of line_name_t; NULL before the first */
    bool is_looking;    /* its last call, besides the clock, was a poll */
    bool probes;        /* and that row of polls has a test or a probe */
    bool has_received;  /* its last call waited for a message or a request */
    bool was_prolonged; /* its last poll */
    bool is_settled;    /* for the postponed command */
    int own_count;
    simtime_t own_written;             /* the latest unread write to its own parts from anywhere, or 0 */
    line_name_t own[MAX_UNREAD_LINES]; /* that neighbours have written in those parts; the oldest first */
    written_line_t elsewhere;
    command_t poll, left; /* they stand for its latest row of polls, and for the one that it has left early */
    simtime_t polls_until;
} accesses_t;

enum { FIRST_SITES = 24 };

struct rank {
    live_t *live;
    actor_t *actor;
    channel_t *channel;
    int number;
    int cores;     /* as in its location */
    bool alone;    /* on its host */
    bool started;  /* it has had its first turn */
    bool attached; /* it has called MPI_Init */
    bool stopped;  /* and has been seen to */
    bool is_held;  /* by the carrier, between two calls */
    bool finalized;
    bool has_threads; /* some command has named one */

    /* Of next.c. */
    int64_t taken;    /* bytes of its queue */
    bool awaits;      /* the last command that was taken has FLAG_AWAITED, and the rank has not been resumed since */
    bool is_inserted; /* the engine's current command is none of the rank's */
    bool has_postponed, postponed_is_own;
    reply_t reply; /* to its last command */
    uint8_t last_kind;
    bool last_was_awaited, last_was_paid_poll;
    simtime_t last_began, last_took, standing;
    int timeless;    /* awaited commands in a row that ended at `standing` */
    simtime_t pause; /* before its next command */

    uint16_t last_call;
    uint32_t last_site;
    uint32_t first_sites[FIRST_SITES]; /* the run's number for each of the rank's */
    GArray *sites;                     /* the same for the others, or NULL */

    computing_t computing;
    loop_t *loop; /* NULL until it has polled, slept or fetched */
    behind_t behind;
    bool guesses;          /* the engine is living through polls that it has made under a guessed lease */
    neighbourhood_t *home; /* NULL until it has a window */
    slice_t slice;
    early_t early;
    bool has_just_stored; /* to a shared window, in its last slice and without leaving its loop */

    GArray *regions;     /* of memory.c, as are the others */
    GByteArray *writes;  /* mail_t records */
    GArray *completions; /* of completion_t */
    guint completions_sent;

    /* Few commands read anything from accesses.own on. */
    accesses_t accesses;
    order_t postponed; /* until the stores that the rank has seen early are made, or its accesses are done */
};

struct live {
    source_t source;
    carrier_t *carrier;
    job_t *job;
    int rank_count;
    bool measures, exact;
    rank_t *ranks;
    sites_t *sites;
    rank_t *culprit; /* which made the run fail */

    /* Of computing.c. */
    GPtrArray *running_freely;
    int64_t first_overdue_ns;
    int spin_steps;            /* that it took to recognize a loop on memory; 0 if there has been none */
    simtime_t hidden_by_spins; /* what ranks had run for when they were found spinning */
    bool has_counted_spin, could_not_hold;

    /* Of neighbourhood.c. */
    bool has_locks, has_blind_loop;
    GPtrArray *neighbourhoods;
    GHashTable *shared_by_host;
    uint64_t stores;
    simtime_t doubt, doubted_until;

    simtime_t next_survey; /* of starvation.c */
    GHashTable *warnings;  /* of orders.c: the places of those that are among the caveats */
    struct shortcuts *shortcuts;
    struct bursts *bursts;
};

/* Calls an operation of the carrier for that rank. */
#define CARRY(rank, operation, ...) \
    ((rank)->live->carrier->ops->operation((rank)->live->carrier, (rank)->number, ##__VA_ARGS__))

static inline simtime_t live_now(const live_t *live)
{
    return live->job->events->now;
}

static inline bool rank_has_queued(const rank_t *rank)
{
    return atomic_load_explicit(&rank->channel->queued, memory_order_acquire) != rank->taken;
}

#endif
