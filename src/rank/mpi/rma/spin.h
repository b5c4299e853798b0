/* Loops that fetch one small value and flush, again and again, as the waiters of an MCS lock do.
 *
 * A process switch for each turn would cost far more than the turn. So once the value has stood still, the rank guesses
 * that it still does, and runs ahead for a number of turns that grows with the wait. The engine simulates every one of
 * them, and leaves out those after a change: see live/guesses.h. */
#ifndef RMASIM_RANK_MPI_RMA_SPIN_H
#define RMASIM_RANK_MPI_RMA_SPIN_H

#include "rank/mpi/rma/window.h"

/* Queues an operation that only reads, if it can be a turn of such a loop. Returns whether it did. The operation is
 * contiguous at both ends, has no request, and is not yet among the pending. */
bool spin_fetch(window_t *window, command_t *command);

/* For a flush that completes nothing but such a fetch, if anything. Returns false if the caller must send it, and else
 * gives its error. */
bool spin_flush(window_t *window, command_t *command, int *error_p);

/* Hands over the fetched value, after any other call has completed the operations at `target`, or at ANY_PEER. */
void spin_deliver(const window_t *window, int target);

/* The program may have stored to memory that it reaches through another window. */
void spin_note_sync(void);

#endif
