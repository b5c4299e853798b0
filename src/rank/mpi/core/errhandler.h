/* Error handlers. As in MPICH, an object that was given none uses that of MPI_COMM_WORLD. */
#ifndef RMASIM_RANK_MPI_CORE_ERRHANDLER_H
#define RMASIM_RANK_MPI_CORE_ERRHANDLER_H

#include "command/calls.h"
#include "rank/mpi/core/object.h"

/* For a communicator that is made from another. */
void errhandler_inherit(const object_t *parent, object_t *child);

/* Sends the error that the current call is about to return to this object's handler, whatever the call's parameters
 * are. It is for the communicator or window of a request. The object may be destroyed before the call returns. */
void errhandler_blame(const object_t *object);

/* Runs the handler of the communicator or window `culprit`, which may end the run or throw. Returns the code for the
 * program. */
__attribute__((cold)) int errhandler_raise(call_t call, handle_t culprit, int code, void *return_address);

/* For the bindings of other languages: see callback_t. It ignores a handle that the program has not created. */
void errhandler_set_proxy(errhandler_handle_t errhandler, function_t *proxy);

void errhandler_release(errhandler_t *errhandler);

#endif
