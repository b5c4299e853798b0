#include "rank/mpi/p2p/grequest.h"

#include "rank/mpi/core/binding.h"
#include "rank/mpi/p2p/request.h"

typedef struct {
    request_t request;
    callback_t query, release, cancel;
    void *state;
} grequest_t;

static int query(request_t *request)
{
    const grequest_t *own = (grequest_t *)request;
    return own->query.function ? abi_query_request(own->query, own->state, &request->status) : SIM_SUCCESS;
}

static int cancel(request_t *request)
{
    const grequest_t *own = (grequest_t *)request;
    bool is_complete = request->state == REQUEST_COMPLETE;
    return own->cancel.function ? abi_cancel_request(own->cancel, own->state, is_complete) : SIM_SUCCESS;
}

/* The callback runs once the request is both complete and given up, whichever comes last. */
static int retire(request_t *request)
{
    const grequest_t *own = (grequest_t *)request;
    if (request->state != REQUEST_COMPLETE || !own->release.function)
        return SIM_SUCCESS;
    return abi_free_request(own->release, own->state);
}

static const request_ops_t grequest_ops = {.query = query, .cancel = cancel, .retire = retire};

int impl_Grequest_start(function_t *query_fn, function_t *free_fn, function_t *cancel_fn, void *state,
                        request_handle_t *request)
{
    REQUIRE_POINTER(request);
    grequest_t *own = (grequest_t *)request_new(sizeof *own, &grequest_ops, HANDLE_NULL);
    own->request.state = REQUEST_PENDING;
    own->query.function = query_fn;
    own->release.function = free_fn;
    own->cancel.function = cancel_fn;
    own->state = state;
    *request = own->request.handle;
    return SIM_SUCCESS;
}

int impl_Grequest_complete(request_handle_t handle)
{
    request_t *request = handle_find(HANDLE_REQUEST, handle);
    if (!request || request->ops != &grequest_ops || request->state != REQUEST_PENDING)
        return fail(SIM_ERR_REQUEST, "%#x is not a pending generalized request", abi_handle(HANDLE_REQUEST, handle));
    request->state = REQUEST_COMPLETE;
    if (!request->abandoned)
        return SIM_SUCCESS;
    int error = retire(request);
    request_free(request);
    return error;
}

void grequest_set_fortran(request_handle_t handle)
{
    grequest_t *own = handle_find(HANDLE_REQUEST, handle);
    if (own && own->request.ops == &grequest_ops)
        own->query.is_fortran = own->release.is_fortran = own->cancel.is_fortran = true;
}
