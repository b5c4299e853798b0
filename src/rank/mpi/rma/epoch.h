/* The rules of epochs, which active and passive synchronization share. */
#ifndef RMASIM_RANK_MPI_RMA_EPOCH_H
#define RMASIM_RANK_MPI_RMA_EPOCH_H

#include "rank/mpi/rma/window.h"

/* Adds them to its flags. Fails with MPI_ERR_ASSERT for any that its kind does not take. */
int epoch_read_assertions(assertions_t modes, command_t *command);

/* These fail with MPI_ERR_RMA_SYNC, and say which epoch the rank is in. */
int epoch_check_no_access(const window_t *window);
int epoch_check_no_exposure(const window_t *window);
int epoch_check_passive(const window_t *window);
int epoch_check_target(const window_t *window, int target);
int epoch_refuse(const window_t *window, const char *complaint);

/* As epoch_check_target, for an operation. Under --lenient, a target that is not locked while another is gets an epoch
 * with no lock, which ends with the program's last. */
int epoch_admit_target(window_t *window, int target);

static inline bool epoch_is_passive(const window_t *window)
{
    return window->access == EPOCH_LOCK || window->access == EPOCH_LOCK_ALL;
}

/* Sends a command that completes the operations at `target`, or at ANY_PEER, and returns when it has: the rank may next
 * tell others of it by a store, a file or a pipe. `owed` is from outstanding_settle. */
int epoch_complete(window_t *window, const command_t *command, int target, unsigned owed);

#endif
