/* What a process learns of the simulation when it is loaded, before any MPI call. */
#ifndef RMASIM_MPI_LINK_PROCESS_H
#define RMASIM_MPI_LINK_PROCESS_H

#include "channel/channel.h"

/* It is a rank, or a script or a child of one. All is 0 outside rmasim. */
typedef struct {
    const roster_t *roster;
    channel_t *channel;
    int rank;
    bool links_mpi; /* since it was loaded */
} process_t;

extern process_t process;

/* Maps a stretch of the shared file, at `address` unless that is NULL. Returns NULL on failure. */
void *process_map(void *address, shared_span_t span, bool writable);

bool process_has_open_mpi(void);

#endif
