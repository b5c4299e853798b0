/* Operations that complete after the call that starts them.
 *
 *     request_new --> inactive --request_begin--> pending --the engine's completion--> complete --a wait--> gone,
 *                         \----------------request_complete_here--------------------/           or inactive again
 *
 * A request is the first member of its owner's structure. The program gets `handle`; the library may as well keep a
 * request to itself. */
#ifndef RMASIM_RANK_MPI_P2P_REQUEST_H
#define RMASIM_RANK_MPI_P2P_REQUEST_H

#include "command/command.h"

#include "rank/mpi/core/status.h"

typedef struct request request_t;

/* Any of these may be NULL. */
typedef struct {
    /* The engine has completed it, and its data is in place. This must not send commands. */
    void (*complete)(request_t *request, const completion_t *completion);
    /* Releases what the owner's structure holds. It must not send commands, unless the request is persistent and
     * inactive. */
    void (*destroy)(request_t *request);

    /* Starts a persistent request, with request_begin or request_complete_here. */
    int (*start)(request_t *request);
    /* Without it, MPI_Cancel is an error. */
    int (*cancel)(request_t *request);
    /* Brings `status` up to date before the program sees it. */
    int (*query)(request_t *request);
    /* The program is done with it, though it may be pending. This may send commands. */
    int (*retire)(request_t *request);
} request_ops_t;

typedef enum { REQUEST_INACTIVE, REQUEST_PENDING, REQUEST_COMPLETE } request_state_t;

struct request {
    const request_ops_t *ops;
    request_handle_t handle;
    handle_t owner; /* the communicator or window whose error handler hears of its failure */
    request_state_t state;
    bool persistent;
    bool in_engine;     /* it was begun, so a wait for it is a command */
    bool abandoned;     /* it goes as soon as it is complete */
    request_t *partner; /* a second operation behind the same handle, which this one owns */
    fault_t fault;
    status_t status; /* empty, until `complete` or the owner fills it */
};

/* Allocates `size` bytes, all 0 past the request itself. */
request_t *request_new(size_t size, const request_ops_t *ops, handle_t owner);

/* Makes it pending, and returns the number for the command's `request`. */
int request_begin(request_t *request);

/* For an operation that the engine never sees, such as one on MPI_PROC_NULL. */
void request_complete_here(request_t *request);

/* Gives it up. One that is pending lives on until it is complete, so that its hook still runs. */
void request_free(request_t *request);

/* Returns when it is complete, and leaves it so. */
void request_await(const request_t *request);

/* MPI_Wait for a request that is not persistent: it is gone afterwards. `status` may be MPI_STATUS_IGNORE. */
int request_wait(request_t *request, status_t *status);

/* For runtime_open. */
void request_deliver(const completion_t *completion);

/* Fails with MPI_ERR_REQUEST, also for MPI_REQUEST_NULL. */
int request_get(request_handle_t handle, request_t **request_p);

static inline bool request_is_complete(const request_t *request)
{
    return request->state == REQUEST_COMPLETE && (!request->partner || request->partner->state == REQUEST_COMPLETE);
}

/* Tells the race check that the program knows it to be complete. It may be NULL. */
void request_note(const request_t *request);

/* Copies out the status, except MPI_ERROR, and returns the operation's error. */
int request_report(request_t *request, status_t *status);

/* Ends a wait: reports, and then frees the request and nulls the handle, or makes a persistent one inactive. */
int request_collect(request_t *request, request_handle_t *handle_p, status_t *status);

/* MPI_SUCCESS, or a new error code for the fault. */
int request_fault_error(fault_t fault);

#endif
