/* Calls the program's error handlers, operations and generalized requests, by the convention of their language. */
#include "rank/abi/shim.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/datatype/op.h"
#include "rank/mpi/p2p/grequest.h"

typedef void errhandler_proxy_t(int cxx_kind, int *handle, int *code, function_t *function);
enum { CXX_COMM = 0, CXX_FILE = 1, CXX_WINDOW = 2 };

typedef void op_proxy_t(void *in, void *inout, int count, MPI_Datatype datatype, function_t *function);

/* Fortran's subroutines take references, and store their error. */
typedef void fortran_callback_t(void *state, void *argument, MPI_Fint *error);
typedef void fortran_release_t(void *state, MPI_Fint *error);

static int handle_file_error(callback_t handler, MPI_File file, int code)
{
    if (handler.proxy) {
        ((errhandler_proxy_t *)handler.proxy)(CXX_FILE, (int *)&file, &code, handler.function);
        return MPI_SUCCESS;
    }
    ((MPI_File_errhandler_function *)handler.function)(&file, &code, NULL);
    return code;
}

int abi_handle_error(callback_t handler, handle_kind_t kind, handle_t object, int code)
{
    if (kind == HANDLE_FILE)
        return handle_file_error(handler, file_to_abi(object), code);
    int handle = (int)abi_handle(handle_kind(object), object);
    if (handler.proxy) {
        ((errhandler_proxy_t *)handler.proxy)(kind == HANDLE_WINDOW ? CXX_WINDOW : CXX_COMM, &handle, &code,
                                              handler.function);
        return MPI_SUCCESS; /* or the C++ bindings would raise it again */
    }
    ((MPI_Comm_errhandler_function *)handler.function)(&handle, &code, NULL);
    return code;
}

void abi_reduce(callback_t operation, void *in, void *inout, int64_t count, type_handle_t type)
{
    MPI_Datatype datatype = type_to_abi(type);
    if (operation.is_large)
        ((MPI_User_function_c *)operation.function)(in, inout, &(MPI_Count){count}, &datatype);
    else if (operation.proxy)
        ((op_proxy_t *)operation.proxy)(in, inout, (int)count, datatype, operation.function);
    else
        ((MPI_User_function *)operation.function)(in, inout, &(int){(int)count}, &datatype);
}

int abi_query_request(callback_t query, void *state, status_t *status)
{
    MPI_Status given = {0};
    MPI_Fint error = MPI_SUCCESS;
    status->written = STATUS_ENVELOPE | STATUS_COUNT | STATUS_ERROR;
    status_to_abi(status, &given);
    if (query.is_fortran)
        ((fortran_callback_t *)query.function)(state, &given, &error);
    else
        error = ((MPI_Grequest_query_function *)query.function)(state, &given);
    *status = status_to_core(&given);
    return error;
}

int abi_cancel_request(callback_t cancel, void *state, bool is_complete)
{
    MPI_Fint error = MPI_SUCCESS;
    if (!cancel.is_fortran)
        return ((MPI_Grequest_cancel_function *)cancel.function)(state, is_complete);
    ((fortran_callback_t *)cancel.function)(state, &(MPI_Fint){is_complete}, &error);
    return error;
}

int abi_free_request(callback_t release, void *state)
{
    MPI_Fint error = MPI_SUCCESS;
    if (!release.is_fortran)
        return ((MPI_Grequest_free_function *)release.function)(state);
    ((fortran_release_t *)release.function)(state, &error);
    return error;
}

/* The rest is what MPICH's Fortran and C++ libraries call beyond mpi.h. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

EXPORT void MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, function_t *proxy)
{
    errhandler_set_proxy(errhandler_to_core(errhandler), proxy);
}

EXPORT void MPII_Op_set_cxx(MPI_Op op, function_t *proxy)
{
    op_set_proxy(op_to_core(op), proxy);
}

EXPORT void MPII_Grequest_set_lang_f77(MPI_Request request)
{
    grequest_set_fortran(request_to_core(request));
}
