/* The runtime's state, for its own files and for the replacements of libc's functions. */
#ifndef RMASIM_RANK_RUNTIME_CALL_H
#define RMASIM_RANK_RUNTIME_CALL_H

#include "rank/runtime/runtime.h"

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
bool runtime_is_open(void);

/* Whether this thread is in a call. */
bool runtime_is_inside(void);

/* runtime_enter for a function of libc. It fails unless the runtime is open, and this thread made the last MPI call and
 * is not inside one. */
bool runtime_enter_from_libc(void *return_address);

/* Fills in call, site and compute, and queues the command. It ends no row of polls. */
void runtime_send(command_t command, const int64_t *list, const void *data);

#endif
