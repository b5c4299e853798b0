#include "rank/mpi/core/errhandler.h"

#include "rank/abi/mpich/languages.h"
#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"
#include "rank/runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>

typedef void (*cxx_proxy_t)(int cxx_kind, int *handle, int *code, void (*function)(void));
enum { CXX_COMM = 0, CXX_WINDOW = 2 };

struct errhandler {
    MPI_Errhandler handle;
    int references;
    handle_kind_t kind;
    MPI_Comm_errhandler_function *function; /* NULL if it is predefined */
    cxx_proxy_t proxy;
};

static errhandler_t predefined[] = {
    {.handle = MPI_ERRORS_ARE_FATAL},
    {.handle = MPI_ERRORS_RETURN},
    {.handle = MPIR_ERRORS_THROW_EXCEPTIONS}, /* the C++ bindings throw what is returned */
    {.handle = MPI_ERRORS_ABORT},
};

/* A handler, and the object that it is to be given. */
typedef struct {
    int handle;
    errhandler_t handler;
} recipient_t;

static recipient_t blamed;

static int get(MPI_Errhandler handle, errhandler_t **handler_p)
{
    bool is_predefined = handle >= MPI_ERRORS_ARE_FATAL && handle <= MPI_ERRORS_ABORT;
    *handler_p = is_predefined ? &predefined[handle_index(handle)] : handle_find(HANDLE_ERRHANDLER, handle);
    return *handler_p ? MPI_SUCCESS : fail(MPI_ERR_ARG, "%#x is not an error handler", handle);
}

static errhandler_t *retain(errhandler_t *handler)
{
    if (handler && handler->function)
        handler->references++;
    return handler;
}

void errhandler_release(errhandler_t *errhandler)
{
    if (errhandler && errhandler->function && --errhandler->references == 0) {
        handle_free(errhandler->handle);
        free(errhandler); /* a predefined one has no function */
    }
}

static void assign(object_t *object, errhandler_t *handler)
{
    errhandler_t *old = object->errhandler;
    object->errhandler = retain(handler);
    errhandler_release(old);
}

void errhandler_inherit(const object_t *parent, object_t *child)
{
    assign(child, parent->errhandler);
}

static recipient_t recipient_for(const object_t *object)
{
    if (!object || !object->errhandler)
        object = binding_phase == PHASE_RUNNING ? handle_find(HANDLE_COMM, MPI_COMM_WORLD) : NULL;
    if (!object || !object->errhandler)
        return (recipient_t){MPI_COMM_WORLD, predefined[0]};
    return (recipient_t){object->handle, *object->errhandler};
}

void errhandler_blame(const object_t *object)
{
    blamed = recipient_for(object);
}

static bool is_fatal(const errhandler_t *handler)
{
    return handler->handle == MPI_ERRORS_ARE_FATAL || handler->handle == MPI_ERRORS_ABORT;
}

static int call_function(recipient_t recipient, int code)
{
    const errhandler_t *handler = &recipient.handler;
    if (handler->proxy) {
        handler->proxy(handler->kind == HANDLE_WINDOW ? CXX_WINDOW : CXX_COMM, &recipient.handle, &code,
                       (void (*)(void))handler->function);
        return MPI_SUCCESS; /* or the C++ bindings would raise it again */
    }
    if (handler->function)
        handler->function(&recipient.handle, &code, NULL);
    return code;
}

int errhandler_raise(call_t call, handle_kind_t kind, int handle, int code, void *return_address)
{
    const object_t *object = handle_find(kind, handle);
    recipient_t recipient = blamed.handle ? blamed : recipient_for(object && !object->freed ? object : NULL);
    blamed.handle = 0;
    if (!is_fatal(&recipient.handler))
        return call_function(recipient, code);

    char text[MPI_MAX_ERROR_STRING];
    error_describe(code, text);
    if (!text[0])
        snprintf(text, sizeof text, "the program's own error %d", code);
    runtime_enter(call, return_address);
    runtime_abort(error_class(code) <= MPICH_ERR_LAST_MPIX ? error_class(code) : MPI_ERR_OTHER, text);
}

static int create(handle_kind_t kind, MPI_Comm_errhandler_function *function, MPI_Errhandler *errhandler)
{
    REQUIRE_POINTER(function);
    REQUIRE_POINTER(errhandler);
    errhandler_t *handler = heap_alloc(sizeof *handler);
    *errhandler = handle_new(HANDLE_ERRHANDLER, handler);
    *handler = (errhandler_t){.handle = *errhandler, .references = 1, .kind = kind, .function = function};
    return MPI_SUCCESS;
}

static int set_on(handle_kind_t kind, int handle, MPI_Errhandler errhandler)
{
    object_t *object;
    errhandler_t *handler;
    TRY(object_get(kind, handle, &object));
    TRY(get(errhandler, &handler));
    if (handler->function && handler->kind != kind)
        return fail(MPI_ERR_ARG, "the error handler was made for another kind of object");
    assign(object, handler);
    return MPI_SUCCESS;
}

static int get_from(handle_kind_t kind, int handle, MPI_Errhandler *errhandler)
{
    object_t *object;
    TRY(object_get(kind, handle, &object));
    REQUIRE_POINTER(errhandler);
    *errhandler = object->errhandler ? retain(object->errhandler)->handle : MPI_ERRORS_ARE_FATAL;
    return MPI_SUCCESS;
}

static int call_on(handle_kind_t kind, int handle, int code)
{
    object_t *object;
    TRY(object_get(kind, handle, &object));
    recipient_t recipient = recipient_for(object);
    /* The caller raises a fatal one, because it knows the source line. */
    if (is_fatal(&recipient.handler))
        return code != MPI_SUCCESS ? code : fail(MPI_ERR_OTHER, "the program called a fatal error handler");
    call_function(recipient, code);
    return MPI_SUCCESS;
}

int impl_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPI_Errhandler *errhandler)
{
    return create(HANDLE_COMM, function, errhandler);
}

int impl_Win_create_errhandler(MPI_Win_errhandler_function *function, MPI_Errhandler *errhandler)
{
    return create(HANDLE_WINDOW, function, errhandler);
}

int impl_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler)
{
    return set_on(HANDLE_COMM, comm, errhandler);
}

int impl_Win_set_errhandler(MPI_Win win, MPI_Errhandler errhandler)
{
    return set_on(HANDLE_WINDOW, win, errhandler);
}

int impl_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *errhandler)
{
    return get_from(HANDLE_COMM, comm, errhandler);
}

int impl_Win_get_errhandler(MPI_Win win, MPI_Errhandler *errhandler)
{
    return get_from(HANDLE_WINDOW, win, errhandler);
}

int impl_Comm_call_errhandler(MPI_Comm comm, int code)
{
    return call_on(HANDLE_COMM, comm, code);
}

int impl_Win_call_errhandler(MPI_Win win, int code)
{
    return call_on(HANDLE_WINDOW, win, code);
}

int impl_Errhandler_free(MPI_Errhandler *errhandler)
{
    errhandler_t *handler;
    REQUIRE_POINTER(errhandler);
    TRY(get(*errhandler, &handler));
    errhandler_release(handler);
    *errhandler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}

void MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, void (*proxy)(void))
{
    errhandler_t *handler = handle_find(HANDLE_ERRHANDLER, errhandler);
    if (handler)
        handler->proxy = (cxx_proxy_t)proxy;
}
