/* Error handlers. As in MPICH, an object that was given none uses that of MPI_COMM_WORLD. A file starts with
 * that of MPI_FILE_NULL, which also hears of errors that have no open file. */
#ifndef RMASIM_RANK_MPI_CORE_ERRHANDLER_H
#define RMASIM_RANK_MPI_CORE_ERRHANDLER_H

#include "command/calls.h"
#include "rank/mpi/core/abi.h"
#include "rank/mpi/core/object.h"

/* The culprit of a call on MPI_FILE_NULL, or of one that opens or deletes a file. */
#define HANDLE_NO_FILE HANDLE(HANDLE_INVALID, HANDLE_FILE, 0)

static inline handle_t file_culprit(file_handle_t file)
{
    return file == HANDLE_NULL ? HANDLE_NO_FILE : file;
}

/* What stands for MPI_FILE_NULL. */
object_t *errhandler_null_file(void);

/* For a communicator that is made from another, and for a new file. */
void errhandler_inherit(const object_t *parent, object_t *child);

/* Sends the error that the current call is about to return to this object's handler, whatever the call's parameters
 * are. It is for the communicator or window of a request. The object may be destroyed before the call returns. */
void errhandler_blame(const object_t *object);

/* Runs the handler of the communicator, window or file `culprit`, which may end the run or throw. Returns the code for
 * the program. */
__attribute__((cold)) int errhandler_raise(call_t call, handle_t culprit, int code, void *return_address);

/* For the bindings of other languages to change. NULL for a handle that the program has not created. */
callback_t *errhandler_callback(errhandler_handle_t errhandler);

void errhandler_release(errhandler_t *errhandler);

#endif
