/* A window is one object for all its ranks. A part is one rank's side of it: the memory that the rank exposes as a
 * target, and the epochs that it has open as an origin. */
#ifndef RMASIM_RMA_WINDOW_H
#define RMASIM_RMA_WINDOW_H

#include "engine/communicator.h"
#include "engine/request.h"

typedef struct window window_t;
typedef struct lock_ops lock_ops_t;
typedef struct spinlock spinlock_t;

typedef struct {
    int count, capacity;
    int *ranks;
} rank_list_t;

/* What every epoch reads comes first. */
typedef struct {
    _Alignas(CACHE_LINE_BYTES) window_t *window;
    actor_t *actor;
    membership_t membership; /* of the window's own communicator */

    /* As a target. */
    int64_t bytes, unit;
    int64_t incoming;  /* operations of this fence epoch that are still under way to it */
    int64_t completes; /* origins that have ended their access to the exposure epoch */
    bool exposed, has_post_request;

    /* As an origin. */
    bool fenced, started;
    bool locked_all, holds_all; /* in a lock_all epoch; and has really taken every lock, or the leader's word */
    bool locks_on_demand;       /* in one that takes each lock with the first operation */
    uint16_t locking_thread;    /* that has opened it */
    GQueue peers;
    int64_t pending, pending_local; /* sums over the peers */
    int locks_requested;            /* peers in ACCESS_REQUESTED */
    int locks;                      /* open lock epochs */
    miss_t miss;                    /* for the next completing call to report; of no byte if there is none */
    rank_list_t targets;            /* of the access epoch */
    int last_target;                /* the index among them that pscw_has_target found last */
    uint32_t hints;
    uint64_t operated_at, posted_at; /* the window's `moment` at its latest operation and post */

    char *mapped;          /* its memory in the engine, or NULL */
    uint64_t base;         /* in the rank's process */
    GTree *attached;       /* address to size, in a dynamic window */
    rank_list_t posted_to; /* the origins of the exposure epoch */
    ticket_t post_ticket;
    uint64_t fences;
    struct contender *last_contender; /* NULL, or the last accumulate that it serves and that needs a guard */
    GHashTable *got;                  /* of unchanged.c; NULL before the first get */
    int released_by;                  /* the world rank that has last given up its lock */
    uint8_t setup_steps, segments;    /* that it has taken; of shared memory that it has mapped */
} part_t;

struct window {
    job_t *job;
    const profile_t *profile; /* the job's, unless it is `in_shared_memory` */
    comm_t *comm;
    int number, size;
    window_flavor_t flavor;
    part_t *parts;
    pairs_t peers, posts; /* by origin and target: see peer.h and pscw.c */
    int references;       /* by parts, control messages and the instance that made it */
    bool laid_out, out_of_memory;
    bool in_shared_memory; /* see shared_memory.c */
    bool lone_ranks;       /* each rank is alone on its host */
    bool whole_pages;      /* each part is, unless its rank is alone on its host */
    char *memory;
    shared_span_t memory_span, parts_span;
    int64_t stride;
    uint64_t moment;            /* counts operations and epochs, to tell their order: see direct.c */
    uint64_t fences, fenced_at; /* the latest fence epoch in which a CPU has reached a part, and when it first did */

    const lock_ops_t *lock_ops;
    void *lock_state;             /* the lock protocol's own */
    spinlock_t *accumulate_locks; /* by rank; NULL until origin_accumulate.c needs one */
    struct watches *watches;      /* NULL until watch.c needs them */
    GHashTable *guards;           /* NULL until guard.c needs one */
};

/* For a new window, whose parts need not be known yet. */
void window_choose_profile(window_t *window);

void window_release(window_t *window);

/* The first step of every command on a window: finds the rank's part, and checks the peer or list of peers. */
bool window_enter(actor_t *actor);

/* A step that puts the part's fault into the reply. */
bool window_report_fault(actor_t *actor);

/* Of the current command, after window_enter. */
static inline part_t *window_part(const actor_t *actor)
{
    return id_table_get(&actor->windows, actor->order.command.object);
}

static inline part_t *window_target(const actor_t *actor)
{
    return &window_part(actor)->window->parts[actor->order.command.peer];
}

static inline const profile_t *window_profile(const actor_t *actor)
{
    return window_part(actor)->window->profile;
}

/* Whether the library has allocated its memory, and so can map it in all ranks of a host. */
static inline bool window_is_allocated(const window_t *window)
{
    return window->flavor == WINDOW_ALLOCATE || window->flavor == WINDOW_SHARED;
}

static inline bool parts_share_host(const part_t *one, const part_t *other)
{
    return job_same_host(one->window->job, one->actor->rank, other->actor->rank);
}

/* Whether all those bytes of a dynamic window are attached. */
bool window_is_attached(const part_t *part, uint64_t address, int64_t bytes);

void window_install(job_t *job);
void window_life_install(job_t *job);
void operation_install(job_t *job);
void flush_install(job_t *job);
void lock_install(job_t *job);
void lock_all_install(job_t *job);
void fence_install(job_t *job);
void pscw_install(job_t *job);

#endif
