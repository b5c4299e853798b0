/* The carrier whose ranks are processes, for its own files. */
#ifndef RMASIM_CARRIER_PROCESS_PROCESS_H
#define RMASIM_CARRIER_PROCESS_PROCESS_H

#include "carrier/carrier.h"
#include "carrier/process/stepping.h"
#include "command/handover.h"

/* Of forecast.c. */
typedef struct {
    GList link; /* its data is NULL while no turn is expected */
    simtime_t time;
    int times_named;
} expected_t;

typedef struct {
    handover_t *handover;
    doorbell_t *doorbell;
    pid_t child;           /* the engine's; 0 once it has been reaped */
    pid_t pid;             /* the one that called MPI_Init; 0 before */
    bool alone;            /* on its host */
    bool stopped;          /* and has been seen to */
    bool is_gathered;      /* see affinity.h */
    int cores, next_cores; /* that it is confined to, or 0 */
    expected_t expected;
    stepping_t held;
} process_t;

typedef struct {
    carrier_t carrier;
    launch_t *launch;
    int count;
    process_t *processes;
    const char *program;
} processes_t;

static inline process_t *process_of(carrier_t *carrier, int rank)
{
    return &((processes_t *)carrier)->processes[rank];
}

static inline channel_t *process_channel(const process_t *process)
{
    return &((process_memory_t *)process->handover)->channel;
}

#endif
