/* What a process learns of the simulation when it is loaded, before any MPI call. */
#ifndef RMASIM_RANK_RUNTIME_PROCESS_H
#define RMASIM_RANK_RUNTIME_PROCESS_H

#include "command/channel.h"

/* It is a rank, or a script or a child of one. All is 0 outside rmasim. */
typedef struct {
    const roster_t *roster;
    channel_t *channel;
    doorbell_t *doorbells;
    int rank, ranks;
    bool measures;  /* as in the roster, whose page a call need not touch */
    bool links_mpi; /* since it was loaded */
} process_t;

extern process_t process;

/* Maps a stretch of the shared file, at `address` unless that is NULL. Returns NULL on failure. */
void *process_map(void *address, shared_span_t span, bool writable);

bool process_has_open_mpi(void);

static inline void process_stand_by(doorbell_t *doorbell)
{
    for (int spin = 0; spin < CHANNEL_SPINS && doorbell->relay == RELAY_OFFERED; spin++)
        channel_pause();
    int64_t next = (int64_t)atomic_exchange(&doorbell->relay, RELAY_NONE) - RELAY_TO_RANK;
    if (next >= 0 && next < process.ranks && next != process.rank)
        channel_wake(&process.doorbells[next].rings);
}

static inline void process_await_turn(void)
{
    doorbell_t *doorbell = &process.doorbells[process.rank];
    for (uint32_t rings; rings = doorbell->rings, process.channel->turn == TURN_STOPPED;) {
        if (doorbell->relay == RELAY_NONE)
            channel_wait(&doorbell->rings, rings, NULL);
        else
            process_stand_by(doorbell);
    }
}

#endif
