/* Generalized requests: operations that the program carries out and completes itself. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/p2p/request.h"

typedef struct {
    request_t request;
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *release;
    MPI_Grequest_cancel_function *cancel;
    void *state;
    bool fortran; /* its callbacks are subroutines, which take references and store their error */
} grequest_t;

typedef void fortran_callback_t(void *state, void *argument, MPI_Fint *error);
typedef void fortran_release_t(void *state, MPI_Fint *error);

static int query(request_t *request)
{
    grequest_t *own = (grequest_t *)request;
    MPI_Fint error = MPI_SUCCESS;
    if (own->query && own->fortran)
        ((fortran_callback_t *)(void (*)(void))own->query)(own->state, &request->status, &error);
    else if (own->query)
        error = own->query(own->state, &request->status);
    return error;
}

static int cancel(request_t *request)
{
    grequest_t *own = (grequest_t *)request;
    MPI_Fint error = MPI_SUCCESS, complete = request->state == REQUEST_COMPLETE;
    if (own->cancel && own->fortran)
        ((fortran_callback_t *)(void (*)(void))own->cancel)(own->state, &complete, &error);
    else if (own->cancel)
        error = own->cancel(own->state, complete);
    return error;
}

/* The callback runs once the request is both complete and given up, whichever comes last. */
static int retire(request_t *request)
{
    grequest_t *own = (grequest_t *)request;
    MPI_Fint error = MPI_SUCCESS;
    if (request->state != REQUEST_COMPLETE || !own->release)
        return MPI_SUCCESS;
    if (own->fortran)
        ((fortran_release_t *)(void (*)(void))own->release)(own->state, &error);
    else
        error = own->release(own->state);
    return error;
}

static const request_ops_t grequest_ops = {.query = query, .cancel = cancel, .retire = retire};

int impl_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                        MPI_Grequest_cancel_function *cancel_fn, void *state, MPI_Request *request)
{
    REQUIRE_POINTER(request);
    grequest_t *own = (grequest_t *)request_new(sizeof *own, &grequest_ops, MPI_COMM_NULL);
    own->request.state = REQUEST_PENDING;
    own->query = query_fn;
    own->release = free_fn;
    own->cancel = cancel_fn;
    own->state = state;
    *request = own->request.handle;
    return MPI_SUCCESS;
}

int impl_Grequest_complete(MPI_Request handle)
{
    request_t *request = handle_find(HANDLE_REQUEST, handle);
    if (!request || request->ops != &grequest_ops || request->state != REQUEST_PENDING)
        return fail(MPI_ERR_REQUEST, "%#x is not a pending generalized request", (unsigned)handle);
    request->state = REQUEST_COMPLETE;
    if (!request->abandoned)
        return MPI_SUCCESS;
    int error = retire(request);
    request_free(request);
    return error;
}

/* MPICH's Fortran bindings call it after MPI_Grequest_start. */
EXPORT void MPII_Grequest_set_lang_f77(MPI_Request handle);

void MPII_Grequest_set_lang_f77(MPI_Request handle)
{
    request_t *request = handle_find(HANDLE_REQUEST, handle);
    if (request && request->ops == &grequest_ops)
        ((grequest_t *)request)->fortran = true;
}
