/* The link's state, for its own files and for the replacements of libc's functions. */
#ifndef RMASIM_MPI_LINK_CALL_H
#define RMASIM_MPI_LINK_CALL_H

#include "mpi/link.h"

/* The outermost call that the rank is in. */
typedef struct {
    unsigned call;
    void *return_address;
    uint32_t site; /* once it has sent a command */
    bool has_sent;
    bool is_sample;     /* it is no call, but a statement under RMASIM_SAMPLE */
    simtime_t gap;      /* computation since the call before */
    simtime_t unqueued; /* computation since the last command, `gap` included */
} current_call_t;

extern current_call_t current;

/* Between MPI_Init and MPI_Finalize. */
bool link_is_open(void);

/* Whether this thread is in a call. */
bool link_is_inside(void);

/* link_enter for a function of libc. It fails unless the link is open, and this thread made the last MPI call and is
 * not inside one. */
bool link_enter_from_libc(void *return_address);

/* Fills in call, site and compute, and queues the command. It ends no row of polls. */
void link_send(command_t command, const int64_t *list, const void *data);

#endif
