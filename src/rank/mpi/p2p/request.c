/* The life of a request, and the calls on a single one other than waits and tests. */
#include "rank/mpi/p2p/request.h"

#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/core/misuse.h"
#include "rank/runtime/heap.h"
#include "rank/runtime/notes.h"
#include "rank/runtime/runtime.h"

#include <stdlib.h>

static const request_ops_t no_ops;

static void reset(request_t *request)
{
    request->state = REQUEST_INACTIVE;
    request->in_engine = false;
    request->fault = FAULT_NONE;
    status_fill(&request->status, SIM_ANY_SOURCE, SIM_ANY_TAG, 0, false);
}

request_t *request_new(size_t size, const request_ops_t *ops, handle_t owner)
{
    request_t *request = heap_zeroed(1, size);
    request->ops = ops ? ops : &no_ops;
    request->owner = owner;
    request->handle = handle_new(HANDLE_REQUEST, request);
    reset(request);
    return request;
}

int request_begin(request_t *request)
{
    request->state = REQUEST_PENDING;
    request->in_engine = true;
    return handle_index(request->handle);
}

static void destroy(request_t *request)
{
    if (request->ops->destroy)
        request->ops->destroy(request);
    handle_free(request->handle);
    free(request);
}

void request_complete_here(request_t *request)
{
    request->state = REQUEST_COMPLETE;
    if (request->abandoned)
        destroy(request);
}

static void abandon(request_t *request)
{
    request->abandoned = true;
    if (request->state != REQUEST_PENDING)
        destroy(request);
}

void request_free(request_t *request)
{
    if (request->partner)
        abandon(request->partner);
    request->partner = NULL;
    abandon(request);
}

void request_deliver(const completion_t *completion)
{
    request_t *request = handle_at(HANDLE_REQUEST, completion->request);
    if (!request || request->state != REQUEST_PENDING)
        runtime_abort(EXIT_FAILURE, "internal error: the engine completed a request that is not pending");
    request->fault = completion->fault;
    status_set_count(&request->status, 0, completion->cancelled);
    if (request->ops->complete)
        request->ops->complete(request, completion);
    request_complete_here(request);
}

int request_get(request_handle_t handle, request_t **request_p)
{
    request_t *request = handle_find(HANDLE_REQUEST, handle);
    if (handle == HANDLE_NULL)
        return fail(SIM_ERR_REQUEST, "the request is MPI_REQUEST_NULL");
    if (!request || request->abandoned)
        return fail(SIM_ERR_REQUEST, "%#x is not a request, or was freed", abi_handle(HANDLE_REQUEST, handle));
    *request_p = request;
    return SIM_SUCCESS;
}

int request_fault_error(fault_t fault)
{
    switch (fault) {
    case FAULT_NONE:
        return SIM_SUCCESS;
    case FAULT_TRUNCATED:
        return fail(SIM_ERR_TRUNCATE, "the message is longer than the buffer that receives it");
    case FAULT_NO_MEMORY:
        return fail(SIM_ERR_NO_MEM, "the simulator is out of memory");
    case FAULT_RANGE:
        return fail(SIM_ERR_RMA_RANGE, "the operation misses the memory that is attached at its target" MISUSE_HINT);
    }
    return fail(SIM_ERR_INTERN, "the engine reports fault %d", fault);
}

static void blame_owner(const request_t *request)
{
    const object_t *owner = handle_find(handle_kind(request->owner), request->owner);
    if (owner)
        errhandler_blame(owner);
}

void request_note(const request_t *request)
{
    if (request && request->in_engine && notes_are_wanted())
        notes_add((note_t){NOTE_REQUEST, .key = handle_index(request->handle)});
}

int request_report(request_t *request, status_t *status)
{
    int error = request->ops->query ? request->ops->query(request) : request_fault_error(request->fault);
    request_note(request);
    request_note(request->partner);
    const status_t *own = &request->status;
    status_fill(status, own->source, own->tag, own->bytes, own->cancelled);
    if (error)
        blame_owner(request);
    return error;
}

static int retire(request_t *request)
{
    int error = request->ops->retire ? request->ops->retire(request) : SIM_SUCCESS;
    request_free(request);
    return error;
}

int request_collect(request_t *request, request_handle_t *handle_p, status_t *status)
{
    int error = request_report(request, status);
    if (request->persistent) {
        reset(request);
        return error;
    }
    *handle_p = HANDLE_NULL;
    int retire_error = retire(request);
    return error ? error : retire_error;
}

int impl_Request_free(request_handle_t *handle)
{
    request_t *request;
    REQUIRE_POINTER(handle);
    TRY(request_get(*handle, &request));
    *handle = HANDLE_NULL;
    return retire(request);
}

int impl_Cancel(request_handle_t *handle)
{
    request_t *request;
    REQUIRE_POINTER(handle);
    TRY(request_get(*handle, &request));
    if (request->state == REQUEST_INACTIVE)
        return fail(SIM_ERR_REQUEST, "the request is not active");
    if (!request->ops->cancel)
        return fail(SIM_ERR_REQUEST, "a collective, one-sided or partitioned operation cannot be cancelled");
    return request->ops->cancel(request);
}

int impl_Start(request_handle_t *handle)
{
    request_t *request;
    REQUIRE_POINTER(handle);
    TRY(request_get(*handle, &request));
    int error;
    if (!request->persistent)
        error = fail(SIM_ERR_REQUEST, "the request is not persistent");
    else if (request->state != REQUEST_INACTIVE)
        error = fail(SIM_ERR_REQUEST, "the request is already active");
    else
        error = request->ops->start(request);
    if (error)
        blame_owner(request);
    return error;
}

int impl_Startall(int count, request_handle_t requests[])
{
    if (count < 0)
        return fail(SIM_ERR_COUNT, "the count, %d, is negative", count);
    if (count > 0)
        REQUIRE_POINTER(requests);
    for (int i = 0; i < count; i++)
        TRY(impl_Start(&requests[i]));
    return SIM_SUCCESS;
}

static int check_status(const status_t *status)
{
    return status && status != SIM_STATUS_IGNORE ? SIM_SUCCESS : fail(SIM_ERR_ARG, "the status is null or ignored");
}

int impl_Test_cancelled(const status_t *status, int *flag)
{
    TRY(check_status(status));
    REQUIRE_POINTER(flag);
    *flag = status->cancelled;
    return SIM_SUCCESS;
}

int impl_Status_set_cancelled(status_t *status, int flag)
{
    TRY(check_status(status));
    status_set_count(status, status->bytes, flag);
    return SIM_SUCCESS;
}

#define STATUS_FIELD(field, part) \
    int impl_Status_get_##field(const status_t *status, int *value) \
    { \
        TRY(check_status(status)); \
        REQUIRE_POINTER(value); \
        *value = status->field; \
        return SIM_SUCCESS; \
    } \
    int impl_Status_set_##field(status_t *status, int value) \
    { \
        TRY(check_status(status)); \
        status->field = value; \
        status->written |= (part); \
        return SIM_SUCCESS; \
    }

STATUS_FIELD(source, STATUS_ENVELOPE)
STATUS_FIELD(tag, STATUS_ENVELOPE)
STATUS_FIELD(error, STATUS_ERROR)
