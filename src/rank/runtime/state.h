/* All that the runtime keeps for a rank, for its own files and for the replacements of libc's functions. It is reached
 * through one pointer, which a carrier with several ranks in a process can switch. */
#ifndef RMASIM_RANK_RUNTIME_STATE_H
#define RMASIM_RANK_RUNTIME_STATE_H

#include "command/fibers.h"
#include "rank/runtime/clock.h"
#include "rank/runtime/fold.h"
#include "rank/runtime/notes.h"
#include "rank/runtime/polls.h"
#include "rank/runtime/queue.h"
#include "rank/runtime/runtime.h"
#include "rank/runtime/sites.h"
#include "rank/runtime/stopwatch.h"
#include "rank/runtime/warmth.h"

/* The outermost call that the rank is in. */
typedef struct {
    unsigned call;
    void *return_address;
    uint32_t site; /* once it has sent a command */
    bool has_sent;
    bool is_sample;     /* it is no call, but a statement under RMASIM_SAMPLE */
    simtime_t unqueued; /* computation since the last command */
} current_call_t;

/* Of samples.c. */
typedef struct {
    struct sample *table, *measuring;
    int nested; /* marked statements inside that one */
    stopwatch_mark_t began;
    long faults_before;
    _Atomic bool has_missed_thread; /* which stated its computation */
} sampling_t;

/* All is 0 outside rmasim, and in a process that a rank has forked. */
typedef struct {
    const roster_t *roster;
    channel_t *channel;
    const fiber_services_t *fiber; /* NULL in a rank that is a process */
    int rank;
    bool measures;  /* as in the roster, whose page a call need not touch */
    bool links_mpi; /* since the program was loaded */
    bool opened;
    int64_t children_before_ns; /* the CPU time of its children at MPI_Init */
    notes_t *notes;             /* NULL but under --races */
    struct threads *threads;    /* NULL but under MPI_THREAD_MULTIPLE */
    current_call_t current;
    queue_t queue;
    polls_t polls;
    sites_t sites;
    stopwatch_t stopwatch;
    warmth_t warmth;
    rank_clock_t clock;
    sampling_t sampling;
    folding_t folding;
    runtime_world_t world;
} runtime_t;

extern __attribute__((visibility("hidden"))) runtime_t *runtime;

/* Between MPI_Init and MPI_Finalize. */
static inline bool runtime_is_open(void)
{
    return runtime->opened && runtime->channel;
}

/* Whether this thread is in a call. */
bool runtime_is_inside(void);

/* runtime_enter for a function of libc. It fails unless the runtime is open, and this thread made the last MPI call and
 * is not inside one. */
bool runtime_enter_from_libc(void *return_address);

/* The same for a sleep or a stated computation, which under MPI_THREAD_MULTIPLE any thread may have. */
bool runtime_enter_to_pass_time(void *return_address);

/* Fills in call, site and compute, and queues the command. It ends no row of polls. */
void runtime_send(command_t command, const int64_t *list, const void *data);

#endif
