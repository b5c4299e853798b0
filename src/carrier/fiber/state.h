/* The carrier whose ranks are fibers, for its own files. command/fibers.h says how they come to be in this process.
 *
 * One thread runs the engine and all ranks, so a rank runs only while the engine awaits it. It comes back when it
 * stops, ends or crashes, or when it is paused: by a timer, and only in code that shares nothing with other ranks. */
#ifndef RMASIM_CARRIER_FIBER_STATE_H
#define RMASIM_CARRIER_FIBER_STATE_H

#include "carrier/fiber/context.h"
#include "carrier/fiber/stacks.h"
#include "carrier/fiber/variables.h"

#include <signal.h>

typedef enum { FIBER_STOPPED, FIBER_IN_TURN, FIBER_ENDED, FIBER_ABANDONED /* at the deadline */ } fiber_state_t;

typedef struct {
    void *context;           /* NULL before its first turn */
    ucontext_t *interrupted; /* if a signal has paused it */
    frames_t frames;
    int64_t cpu_ns, stops;
    fiber_state_t state;
    bool called_init, has_last_turn;
    bool is_unpausable;
} fiber_t;

typedef struct {
    carrier_t carrier;
    const fiber_program_t *program;
    char **command;
    bool sets_threads, measures;
    int count, ended;
    fiber_t *all;
    char *channels; /* of which few pages are ever touched */
    stacks_t stacks;
    variables_t variables;

    /* Of turns.c. */
    fiber_t *volatile running;
    void *engine;             /* its context, meanwhile */
    volatile bool is_serving; /* the running rank is changing the engine's data */
    bool reads_cpu_clock;     /* and not the monotonic one, which is cheaper */
    int64_t slice_began;
    int next_outsider;
    bool has_failure;
    failure_t first_failure;
} fibers_t;

/* It is global because of the signal handlers, and since the ranks' services take no context. */
extern fibers_t fibers;

/* An odd number of pages, and a start within the first half of one, spread the channels over the TLB and the caches. */
enum { CHANNEL_STRIDE = ((sizeof(channel_t) / 4096 + 2) | 1) * 4096 };

static inline channel_t *fiber_channel(int rank)
{
    return (channel_t *)(fibers.channels + (size_t)rank * CHANNEL_STRIDE + rank % 16 * 128);
}

static inline int fiber_rank(const fiber_t *fiber)
{
    return (int)(fiber - fibers.all);
}

#endif
