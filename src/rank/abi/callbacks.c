/* Calls the program's functions, by the convention of their language. It is compiled once for each ABI. The functions
 * of communicators, windows and datatypes differ only in their kind of handle, so each type here stands for all three.
 */
#include ABI_HEADER

typedef int copy_t(any_handle_t object, int keyval, void *state, void *value, void *copy, int *wanted);
typedef int delete_t(any_handle_t object, int keyval, void *value, void *state);
typedef void errhandler_function_t(void *object, int *code, ...);

/* Fortran's subroutines take references, and store their error. An attribute or a state is an integer of either width,
 * and both start at the same address. */
typedef void fortran_copy_t(int *object, int *keyval, void *state, void *value, void *copy, int *wanted, int *error);
typedef void fortran_delete_t(int *object, int *keyval, void *value, void *state, int *error);
typedef void fortran_request_t(void *state, void *argument, int *error);
typedef void fortran_release_t(void *state, int *error);

static int integer_of(handle_kind_t kind, handle_t handle)
{
    return handle_to_integer(kind, handle_to_abi(kind, handle));
}

static int copy_in_fortran(callback_t copy, int object, int keyval, void *state, void *value, void **copy_p,
                           int *wanted_p)
{
    int error = MPI_SUCCESS;
    intptr_t result = 0;
    ((fortran_copy_t *)copy.function)(&object, &keyval, &state, &value, &result, wanted_p, &error);
    *copy_p = (void *)(copy.is_large ? result : (int)result);
    return error;
}

int abi_copy_attribute(callback_t copy, handle_t object, keyval_handle_t key, void *state, attribute_value_t attribute,
                       void **copy_p, int *wanted_p)
{
    handle_kind_t kind = handle_kind(object);
    int keyval = keyval_to_abi(key);
    /* It keeps the value's form, which a C function cannot. */
    if (copy.function == (function_t *)DUP_FUNCTION) {
        *copy_p = attribute.value;
        *wanted_p = true;
        return MPI_SUCCESS;
    }
    if (copy.proxy)
        return proxies.copy_attribute(copy, object, keyval, state, attribute, copy_p, wanted_p);
    if (copy.is_fortran)
        return copy_in_fortran(copy, integer_of(kind, object), keyval, state, attribute.value, copy_p, wanted_p);
    return ((copy_t *)copy.function)((any_handle_t)handle_to_abi(kind, object), keyval, state,
                                     attribute_seen_from_c(&attribute), copy_p, wanted_p);
}

int abi_delete_attribute(callback_t delete, handle_t object, keyval_handle_t key, void *state,
                         attribute_value_t attribute)
{
    handle_kind_t kind = handle_kind(object);
    int keyval = keyval_to_abi(key), error = MPI_SUCCESS;
    if (delete.proxy)
        return proxies.delete_attribute(delete, object, keyval, state, attribute);
    if (!delete.is_fortran)
        return ((delete_t *)delete.function)((any_handle_t)handle_to_abi(kind, object), keyval,
                                             attribute_seen_from_c(&attribute), state);
    ((fortran_delete_t *)delete.function)(&(int){integer_of(kind, object)}, &keyval, &attribute.value, &state, &error);
    return error;
}

int abi_handle_error(callback_t handler, handle_kind_t kind, handle_t object, int code)
{
    handle_kind_t object_kind = object == HANDLE_NULL ? kind : handle_kind(object);
    uintptr_t handle = handler.function ? handle_to_abi(object_kind, object) : 0;
    if (handler.proxy || !handler.function)
        return proxies.handle_error ? proxies.handle_error(handler, kind, handle, code) : code;
    if (handler.closure && kind == HANDLE_FILE)
        ((void (*)(MPI_File, int, void *))handler.function)((MPI_File)handle, code, handler.closure->state);
    else if (handler.closure)
        ((void (*)(any_handle_t, int, void *))handler.function)((any_handle_t)handle, code, handler.closure->state);
    else if (handler.is_fortran)
        ((void (*)(int *, int *))handler.function)(&(int){handle_to_integer(object_kind, handle)}, &code);
    else
        ((errhandler_function_t *)handler.function)(&handle, &code, NULL);
    return code;
}

void abi_reduce(callback_t operation, void *in, void *inout, int64_t count, type_handle_t type)
{
    MPI_Datatype datatype = type_to_abi(type);
    function_t *function = operation.function;
    if (operation.proxy)
        proxies.reduce(operation, in, inout, (int)count, datatype);
    else if (operation.closure)
        ((void (*)(void *, void *, MPI_Count, MPI_Datatype, void *))function)(in, inout, count, datatype,
                                                                              operation.closure->state);
    else if (operation.is_fortran)
        ((void (*)(void *, void *, int *, int *))function)(in, inout, &(int){(int)count},
                                                           &(int){integer_of(HANDLE_TYPE, type)});
    else if (operation.is_large)
        ((void (*)(void *, void *, MPI_Count *, MPI_Datatype *))function)(in, inout, &(MPI_Count){count}, &datatype);
    else
        ((void (*)(void *, void *, int *, MPI_Datatype *))function)(in, inout, &(int){(int)count}, &datatype);
}

int abi_query_request(callback_t query, void *state, status_t *status)
{
    _Alignas(int64_t) MPI_Status given = {0};
    int error = MPI_SUCCESS;
    status->written = STATUS_ENVELOPE | STATUS_COUNT | STATUS_ERROR;
    status_to_abi(status, &given);
    if (query.is_fortran)
        ((fortran_request_t *)query.function)(state, &given, &error);
    else
        error = ((int (*)(void *, MPI_Status *))query.function)(state, &given);
    *status = status_to_core(&given);
    return error;
}

int abi_cancel_request(callback_t cancel, void *state, bool is_complete)
{
    int error = MPI_SUCCESS;
    if (!cancel.is_fortran)
        return ((int (*)(void *, int))cancel.function)(state, is_complete);
    ((fortran_request_t *)cancel.function)(state, &(int){is_complete}, &error);
    return error;
}

int abi_free_request(callback_t release, void *state)
{
    int error = MPI_SUCCESS;
    if (!release.is_fortran)
        return ((int (*)(void *))release.function)(state);
    ((fortran_release_t *)release.function)(state, &error);
    return error;
}
