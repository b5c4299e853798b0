/* An open file. The rank reads and writes the real one, and the engine says how long that takes.
 *
 * The real file is touched only right after the reply to a command, inside the MPI call. The engine waits for a rank
 * that is there, and charges it nothing. So accesses happen one at a time in simulated order, which makes each atomic,
 * and this machine's time for them is no computation. */
#ifndef RMASIM_RANK_MPI_IO_FILE_H
#define RMASIM_RANK_MPI_IO_FILE_H

#include "rank/mpi/comm/comm.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/io/view.h"
#include "rank/mpi/p2p/request.h"
#include "rank/runtime/descriptors.h"

typedef struct {
    object_t object;
    comm_t *comm; /* a duplicate of its own, which is the file to the engine */
    char *path;
    descriptor_t *descriptor;
    amode_t mode;
    info_handle_t hints;
    bool is_atomic;
    view_t view;
    int64_t position;      /* of the individual pointer */
    int64_t shared_origin; /* the shared pointer's position, less the engine's count, which only grows */
    request_t *split;      /* of the split collective access that has begun, or NULL */
} file_t;

/* Fails with MPI_ERR_FILE. */
int file_get(file_handle_t handle, file_t **file_p);

/* Fails if the file was opened with MPI_MODE_SEQUENTIAL. */
int file_require_random_access(const file_t *file);

/* MPI_SUCCESS for 0, and else an error for that value of errno. `verb` is what could not be done to the file. */
int file_error(int cause, const char *verb, const char *path);

int file_size(const file_t *file, int64_t *size_p);

/* Sends a command with no data, and returns the reply's file_pointer. `amount` is for those that move that. */
int64_t file_ask(const file_t *file, command_kind_t kind, int64_t amount);

/* Moves the shared pointer by that many bytes, and returns its position before. */
int64_t file_move_shared(const file_t *file, bool is_collective, int64_t bytes);

/* Collective. Fails on all members if one has a `cause`, as for file_error, or if their `argument` differs. */
int file_agree(const file_t *file, const char *verb, int cause, int64_t argument);

/* The info object has been checked. */
void file_add_hints(file_t *file, info_handle_t info);

#endif
