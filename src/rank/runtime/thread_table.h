/* What threads.c, thread_watch.c and thread_time.c share. The lock guards all of it. */
#ifndef RMASIM_RANK_RUNTIME_THREAD_TABLE_H
#define RMASIM_RANK_RUNTIME_THREAD_TABLE_H

#include "rank/runtime/state.h"
#include "rank/runtime/threads.h"

#include <pthread.h>

/* The usual step in which simulated time follows a running sibling. */
enum { SLICE_NS = 1000000 };

/* Simulated time does not wait for a sibling that runs free, or for one that sleeps until a known time. A ticker is a
 * sleep under a number of no thread. It brings the rank back to look at them, and keeps the engine from seeing a
 * deadlock. */
enum { MOST_THREADS = 1000, TICKERS = MAX_THREADS - MOST_THREADS };

/* Unless computation is measured, a thread's clock is first read when a sibling looks at it. */
enum { UNREAD = -2 };

typedef enum { OUTSIDE, ARRIVED, READY, HAS_TURN, PARKED } phase_t;

typedef struct {
    pid_t id; /* 0 if the place is free */
    phase_t phase;
    bool has_timer;                          /* the engine is living through its computation */
    bool sleeps;                             /* on a sibling, as last seen */
    bool has_slept;                          /* since its last call, if it has arrived */
    bool runs_free;                          /* unmeasured, and simulated time does not wait for it */
    bool has_run_free;                       /* since its last call */
    int64_t charged_ns, seen_ns, arrived_ns; /* readings of its CPU clock */
    int64_t idle_since_ns;                   /* real time since which that has stood still */
    int64_t switches, left_ns;               /* when it left its last call */
    uint64_t ready_since;
    simtime_t alarm;           /* the limit of the wait that it sleeps in, or 0 */
    int64_t followed_since_ns; /* real time, or 0 */
    simtime_t carried;         /* computation too short for a timer */
    unsigned call;
    const stack_path_t *path; /* of that call, while it has arrived */
    reply_t reply;
    pthread_cond_t wake;
} thread_t;

struct threads {
    pthread_mutex_t lock;
    _Atomic int arriving; /* threads that wait for the lock, and so only seem to sleep */
    bool is_concurrent, has_been_concurrent, is_closed, is_settled, has_newcomer;
    bool has_alarm; /* then even the only caller names its thread, so that a ticker can end meanwhile */
    int64_t gone_ns,
        owed_ns; /* CPU time of threads that have ended: all that has been noticed, and what is yet to charge */
    simtime_t tickers[TICKERS]; /* when each ends, or 0 */
    int doublings;              /* of a ticker's length */
    int waiting;                /* threads that are neither outside nor have the turn */
    thread_t *turn;             /* NULL while nobody has it */
    thread_t *looker;           /* the waiting thread that looks at the siblings from time to time */
    const thread_t *last_leaver;
    uint64_t stamps, row, polls_in_row, next_look;
    simtime_t stopwatch_gap; /* of the first to arrive, unless concurrent */
    int count;               /* of places that have been used */
    thread_t *all;           /* MOST_THREADS of them; NULL while there has been only one */
};

#define FOR_EACH(thread) \
    for (thread_t * (thread) = runtime->threads->all; (thread) < runtime->threads->all + runtime->threads->count; \
         (thread)++) \
        if ((thread)->id)

static inline int64_t real_ns(void)
{
    return stopwatch_read(CLOCK_MONOTONIC);
}

static inline uint16_t number_of(const thread_t *thread)
{
    return (uint16_t)(thread - runtime->threads->all + 1);
}

static inline void make_ready(thread_t *thread)
{
    thread->phase = READY;
    thread->ready_since = ++runtime->threads->stamps;
}

void thread_watch_open(void);
thread_t *thread_watch_add(pid_t id); /* or finds it */

/* Looks at each sibling. Returns whether simulated time may go on. */
bool thread_watch_is_settled(void);

/* Sends a command that is none of the program's. */
void thread_time_ask(command_t command);

/* From now on each thread's computation has a timer of its own. */
void thread_time_separate(void);
void thread_time_start(thread_t *thread, int64_t ns, uint32_t flags);

/* Starts the timers that are due, and makes ready the threads that need none. */
void thread_time_charge(void);

/* Those that run free will be waited for again. */
void thread_time_recall(void);
void thread_time_keep_ticking(void);

/* Until a command, a timer or a ticker has ended. */
void thread_time_await(void);

#endif
