#include "rank/mpi/core/errhandler.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"
#include "rank/runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>

struct errhandler {
    errhandler_handle_t handle;
    int references;
    handle_kind_t kind;
    callback_t callback; /* with no function if it is predefined */
};

#define HANDLER(name) {.handle = SIM_##name},
static const errhandler_t predefined[] = {PREDEFINED_ERRHANDLERS(HANDLER)};

/* A handler, and the object that it is to be given. */
typedef struct recipient {
    handle_t handle;
    errhandler_t handler;
} recipient_t;

static int get(errhandler_handle_t handle, errhandler_t **handler_p)
{
    bool is_predefined = handle_origin(handle) == HANDLE_PREDEFINED;
    *handler_p =
        is_predefined ? (errhandler_t *)&predefined[handle_index(handle)] : handle_find(HANDLE_ERRHANDLER, handle);
    return *handler_p ? SIM_SUCCESS
                      : fail(SIM_ERR_ARG, "%#x is not an error handler", abi_handle(HANDLE_ERRHANDLER, handle));
}

static errhandler_t *retain(errhandler_t *handler)
{
    if (handler && handler->callback.function)
        handler->references++;
    return handler;
}

void errhandler_release(errhandler_t *errhandler)
{
    if (errhandler && errhandler->callback.function && --errhandler->references == 0) {
        handle_free(errhandler->handle);
        closure_release(errhandler->callback.closure);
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

typedef struct null_file {
    object_t object;
} null_file_t;

object_t *errhandler_null_file(void)
{
    object_t *object = &LIBRARY_PART(null_file)->object;
    if (!object->errhandler)
        object->errhandler = (errhandler_t *)&predefined[handle_index(SIM_ERRORS_RETURN)];
    return object;
}

static const object_t *find_culprit(handle_t culprit)
{
    const object_t *object = object_find(handle_kind(culprit), culprit);
    return !object && handle_kind(culprit) == HANDLE_FILE ? errhandler_null_file() : object;
}

static recipient_t recipient_for(const object_t *object)
{
    if (!object || !object->errhandler)
        object = library->phase == PHASE_RUNNING ? handle_find(HANDLE_COMM, SIM_COMM_WORLD) : NULL;
    if (!object || !object->errhandler)
        return (recipient_t){SIM_COMM_WORLD, {.handle = SIM_ERRORS_ARE_FATAL}};
    return (recipient_t){object->handle, *object->errhandler};
}

void errhandler_blame(const object_t *object)
{
    *LIBRARY_PART(blamed) = recipient_for(object);
}

static bool is_fatal(const errhandler_t *handler)
{
    return handler->handle == SIM_ERRORS_ARE_FATAL || handler->handle == SIM_ERRORS_ABORT;
}

static int call_function(recipient_t recipient, int code)
{
    const errhandler_t *handler = &recipient.handler;
    if (handler->handle == SIM_ERRORS_RETURN)
        return code;
    return abi_handle_error(handler->callback, handler->kind, recipient.handle, code);
}

int errhandler_raise(call_t call, handle_t culprit, int code, void *return_address)
{
    recipient_t *blamed = LIBRARY_PART(blamed);
    recipient_t recipient = blamed->handle ? *blamed : recipient_for(find_culprit(culprit));
    blamed->handle = HANDLE_NULL;
    if (!is_fatal(&recipient.handler))
        return call_function(recipient, code);

    char text[MAX_ERROR_TEXT];
    error_describe(code, text);
    if (!text[0])
        snprintf(text, sizeof text, "the program's own error %d", code);
    runtime_enter(call, return_address);
    runtime_abort(error_class(code) <= abi_limits.last_error_class ? error_class(code) : abi_constant(SIM_ERR_OTHER),
                  text);
}

static int create(handle_kind_t kind, function_t *function, errhandler_handle_t *errhandler)
{
    REQUIRE_POINTER(function);
    REQUIRE_POINTER(errhandler);
    errhandler_t *handler = heap_alloc(sizeof *handler);
    *errhandler = handle_new(HANDLE_ERRHANDLER, handler);
    *handler = (errhandler_t){.handle = *errhandler, .references = 1, .kind = kind, .callback.function = function};
    return SIM_SUCCESS;
}

static int get_owner(handle_kind_t kind, handle_t handle, object_t **object_p)
{
    if (kind != HANDLE_FILE || handle != HANDLE_NULL)
        return object_get(kind, handle, object_p);
    *object_p = errhandler_null_file();
    return SIM_SUCCESS;
}

static int set_on(handle_kind_t kind, handle_t handle, errhandler_handle_t errhandler)
{
    object_t *object;
    errhandler_t *handler;
    TRY(get_owner(kind, handle, &object));
    TRY(get(errhandler, &handler));
    if (handler->callback.function && handler->kind != kind)
        return fail(SIM_ERR_ARG, "the error handler was made for another kind of object");
    assign(object, handler);
    return SIM_SUCCESS;
}

static int get_from(handle_kind_t kind, handle_t handle, errhandler_handle_t *errhandler)
{
    object_t *object;
    TRY(get_owner(kind, handle, &object));
    REQUIRE_POINTER(errhandler);
    *errhandler = object->errhandler ? retain(object->errhandler)->handle : SIM_ERRORS_ARE_FATAL;
    return SIM_SUCCESS;
}

static int call_on(handle_kind_t kind, handle_t handle, int code)
{
    object_t *object;
    TRY(get_owner(kind, handle, &object));
    recipient_t recipient = recipient_for(object);
    /* The caller raises a fatal one, because it knows the source line. */
    if (is_fatal(&recipient.handler))
        return code != SIM_SUCCESS ? code : fail(SIM_ERR_OTHER, "the program called a fatal error handler");
    call_function(recipient, code);
    return SIM_SUCCESS;
}

int impl_Errhandler_free(errhandler_handle_t *errhandler)
{
    errhandler_t *handler;
    REQUIRE_POINTER(errhandler);
    TRY(get(*errhandler, &handler));
    errhandler_release(handler);
    *errhandler = HANDLE_NULL;
    return SIM_SUCCESS;
}

callback_t *errhandler_callback(errhandler_handle_t errhandler)
{
    errhandler_t *handler = handle_find(HANDLE_ERRHANDLER, errhandler);
    return handler ? &handler->callback : NULL;
}

#define CALLS_OF_KIND(Kind, kind) \
    int impl_##Kind##_create_errhandler(function_t *function, errhandler_handle_t *errhandler) \
    { \
        return create(kind, function, errhandler); \
    } \
    int impl_##Kind##_set_errhandler(handle_t object, errhandler_handle_t errhandler) \
    { \
        return set_on(kind, object, errhandler); \
    } \
    int impl_##Kind##_get_errhandler(handle_t object, errhandler_handle_t *errhandler) \
    { \
        return get_from(kind, object, errhandler); \
    } \
    int impl_##Kind##_call_errhandler(handle_t object, int code) \
    { \
        return call_on(kind, object, code); \
    } \
    int impl_##Kind##_create_errhandler_x(function_t *function, function_t *destructor, void *state, \
                                          errhandler_handle_t *errhandler) \
    { \
        TRY(create(kind, function, errhandler)); \
        errhandler_callback(*errhandler)->closure = closure_new(state, destructor); \
        return SIM_SUCCESS; \
    }

CALLS_OF_KIND(Comm, HANDLE_COMM)
CALLS_OF_KIND(Win, HANDLE_WINDOW)
CALLS_OF_KIND(File, HANDLE_FILE)
CALLS_OF_KIND(Session, HANDLE_SESSION)
