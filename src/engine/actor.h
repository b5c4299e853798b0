/* A rank inside the engine: it takes commands from the source, and carries out their plans.
 *
 * Its CPU is one resource. Software costs move `cpu_free` forward, and the next step waits until then. Under
 * progress.mode=mpi it also serves the messages in its inbox, whenever a step waits.
 *
 * To charge a cost is to spend that time on the CPU. To note delays is to say why the thing that a step waits for was
 * late, and to account is to turn the noted delays into the command's waits. */
#ifndef RMASIM_ENGINE_ACTOR_H
#define RMASIM_ENGINE_ACTOR_H

#include "base/random.h"
#include "engine/job.h"
#include "engine/match_queue.h"

typedef struct message message_t;

/* The first id has its slot in place, since most ranks use no other. */
typedef struct {
    void *first, **others;
    int32_t capacity; /* of `others` */
} id_table_t;

typedef struct {
    uint32_t generation;
    bool active;
    struct envelope *unmatched; /* its send or receive, until that is matched */
} request_slot_t;

typedef enum { ACTOR_FETCHING, ACTOR_OUTSIDE, ACTOR_ENTERING, ACTOR_STEPPING, ACTOR_ENDED } actor_state_t;

/* What a message's arrival reads comes first, and what few commands need last. */
struct actor {
    _Alignas(CACHE_LINE_BYTES) job_t *job;
    int rank;
    actor_state_t state;
    bool blocked;    /* its step has returned false */
    bool will_go_on; /* it is going on, or has an event for when its CPU is free */
    bool initialized, finalized;
    bool wants_news; /* the source sets it */
    bool is_deaf;    /* it serves no messages during its command */
    bool alone_on_host;
    bool has_more_to_send; /* a hint: the answers that its command now waits for will not end it */
    bool is_serving : 1;   /* its latest CPU time is for a message, and not for its command */
    bool awaits_flag : 1;  /* of a collective in shared memory */
    bool has_polled : 1, stalls_at_lock : 1;
    bool watches_itself : 1; /* it keeps fetching a word of its own, which is polling too */
    bool has_news;           /* see chain.h */

    simtime_t cpu_free;
    simtime_t *server_free; /* who pays for software now: cpu_free, or thread_free while the thread serves */
    message_t *inbox, *inbox_tail;
    int inbox_length, batch;            /* `batch` of them are served before the next step */
    struct backlog *backlog;            /* NULL, or the inbox's further messages */
    simtime_t served, served_until;     /* all the time that serving has taken, and when the latest of it ends */
    simtime_t last_post, last_emission; /* keep its messages in order */
    struct threads *threads;            /* NULL until a command has been parked */
    id_table_t windows;

    /* The current command. */
    const step_t *step, *branch;
    int64_t cursor; /* the step's own, 0 when it starts */
    int64_t due;    /* answers that the command waits for */
    void *subject;  /* the command's own */
    simtime_t step_began, step_software;
    uint32_t meetings; /* its collectives and fences so far */
    delays_t delays;   /* the noted ones: of the latest thing that the step waited for */
    int delays_rank;   /* where they came from */
    int neighbours;    /* the job's other ranks on its host */
    order_t order;
    reply_t reply;
    record_t record;

    int unexpected_count; /* the program's own messages among `unexpected` */
    uint32_t unexpected_arrivals;
    match_queue_t posted, unexpected; /* of matching.c */
    int64_t working_set;              /* the bytes of the buffers of the blocking collective that it is in, or 0 */
    const struct membership *last_collective;
    id_table_t memberships;

    simtime_t thread_free;               /* of the progress thread */
    simtime_t last_to_itself, last_read; /* when those are done, at shm.bandwidth and nic.read-bandwidth */
    const struct actor *drained;         /* whose connection it has read last */
    simtime_t drained_at;
    request_slot_t *requests;
    int32_t request_capacity;
    int64_t completions;
    id_table_t set_aside;          /* messages that matched probes have taken, by number */
    int32_t least_free_message;    /* no lower number is free */
    simtime_t stalled, stalled_at; /* the part of what it was charged at that time that counts as waiting */
    simtime_t kept_from_mutex;     /* of accumulates, in all */
    int lock_holder;               /* whose release has last let it take a lock */
    struct cores *cores;           /* NULL unless its host has more ranks than cores */
};

void actor_init(actor_t *actor, job_t *job, int rank);
void actor_clear(actor_t *actor);

/* Only for actor_resume. */
void actor_go_on(void *actor);

/* Lets it go on if it can. Call it after anything that may end its wait. */
static inline void actor_resume(actor_t *actor)
{
    if (!actor->will_go_on)
        actor_go_on(actor);
}

void actor_resume_at(actor_t *actor, simtime_t time);

/* The same, at the end of something that its command does outside MPI. */
void actor_resume_after(actor_t *actor, simtime_t time, activity_t activity);

/* Ends its computation. */
void actor_enter(void *actor);

/* Keeps the CPU from going on for that long, which counts as waiting. */
void actor_pause(actor_t *actor, simtime_t time);

/* Spends the time that packing or unpacking takes, if the data is scattered. */
void actor_charge_packing(actor_t *actor, int64_t bytes, int64_t blocks);

/* Notes the delays of something that the current command may be waiting for, from that world rank or NO_RANK. */
void actor_note(actor_t *actor, const delays_t *delays, int rank);

/* Blames the step's wait so far on the noted delays, and keeps those that the rank has not felt. The
 * end of a step does this. So must whatever hands delays on to further messages that the command waits for. */
void actor_account(actor_t *actor);

/* When it made its current call, or would have to have made it to get this far without waiting. */
static inline simtime_t actor_arrival(const actor_t *actor)
{
    return actor->record.began + actor->record.waited;
}

/* Serves the messages that are waiting now, before the next step. */
void actor_serve_waiting(actor_t *actor);

/* Goes on with these steps, in place of the rest of the plan. Returns true, for a step to return. */
bool actor_branch(actor_t *actor, const step_t *steps);

/* One answer has come for the command of that thread, or with 0 for the rank's own. Returns that command's reply. */
reply_t *actor_end_due(actor_t *actor, unsigned thread);

/* The step that waits until nothing is due. */
bool actor_await_due(actor_t *actor);

/* Ends the run because of this rank's command. Returns false, for a step to return. */
bool actor_fail(actor_t *actor, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The rank's memory. They do nothing in a job without data, and end the run if the memory is not there. */
void actor_read(actor_t *actor, place_t place, void *packed, int64_t bytes);
void actor_write(actor_t *actor, place_t place, const void *packed, int64_t bytes, bool exposed);

/* Room for data, for g_free. Returns NULL in a job without data, and ends the run if memory is short. */
void *actor_buffer(actor_t *actor, int64_t bytes);

static inline void actor_tell(actor_t *actor, news_t news)
{
    if (actor->wants_news)
        actor->job->setup.source->news(actor->job->setup.source, actor->rank, news);
}

static inline simtime_t actor_now(const actor_t *actor)
{
    return actor->job->events->now;
}

/* Spends CPU time, and returns when that is over. */
static inline simtime_t actor_charge(actor_t *actor, simtime_t cost)
{
    bool is_own_cpu = actor->server_free == &actor->cpu_free;
    if (G_UNLIKELY(actor->wants_news) && cost > 0 && is_own_cpu)
        actor_tell(actor, NEWS_OF_WORK);
    simtime_t start = MAX(*actor->server_free, actor_now(actor));
    cost = MIN(cost, 2 * SIMTIME_LIMIT - start);
    if (is_own_cpu && actor->state == ACTOR_STEPPING)
        actor->record.software += cost;
    return *actor->server_free = start + cost;
}

static inline uint64_t actor_random_state(const actor_t *actor)
{
    const job_setup_t *setup = &actor->job->setup;
    return random_state(setup->seed, setup->first_endpoint + actor->rank, actor_now(actor));
}

static inline void *id_table_get(const id_table_t *table, int64_t id)
{
    return id == 0 ? table->first : id > 0 && id <= table->capacity ? table->others[id - 1] : NULL;
}

void id_table_set(id_table_t *table, int32_t id, void *value);

#endif
