/* For the race check: the buffers of operations that are not yet complete at their origin. Each has a checksum from
 * when its operation began, which shows a store even in a program that is not instrumented. */
#ifndef RMASIM_RANK_MPI_RMA_PENDING_H
#define RMASIM_RANK_MPI_RMA_PENDING_H

#include "rank/mpi/datatype/noted.h"

/* Those of one window. NULL is empty; release it with free once it is. */
typedef struct pending_lists pending_lists_t;

/* Before the command is sent, if notes are wanted. A buffer that it lacks has no type. Returns its slot, from 1. */
int32_t pending_add(pending_lists_t **lists_p, const command_t *command, const items_t buffers[BUFFER_ROLES]);

/* Before a call that completes the operations at that target, or at ANY_PEER. */
void pending_settle(pending_lists_t *lists, int target);

/* For the operation in that slot, unless that has been settled. */
void pending_settle_request(int32_t slot, int32_t request);

#endif
