/* Attributes in MPICH's languages. The handles and callbacks of all three kinds of object have the same C types. */
#include "rank/abi/shim.h"
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/errhandler.h"
#include "rank/mpi/datatype/datatype.h"

/* MPICH's value_form_t. */
typedef enum { FORM_POINTER = 0, FORM_ADDRESS_INTEGER = 1, FORM_INTEGER = 3 } form_t;

/* They call a keyval's function by its language's convention. */
typedef int copy_proxy_t(MPI_Copy_function *function, int handle, int keyval, void *state, form_t form, void *value,
                         void **copy, int *flag);
typedef int delete_proxy_t(MPI_Delete_function *function, int handle, int keyval, form_t form, void *value,
                           void *state);

static value_form_t form_to_core(form_t form)
{
    if (form == FORM_POINTER)
        return VALUE_POINTER;
    return form == FORM_INTEGER ? VALUE_INTEGER : VALUE_ADDRESS_INTEGER;
}

static form_t form_to_abi(value_form_t form)
{
    if (form == VALUE_POINTER)
        return FORM_POINTER;
    return form == VALUE_INTEGER ? FORM_INTEGER : FORM_ADDRESS_INTEGER;
}

EXPORT int MPIR_Dup_fn(MPI_Comm oldcomm, int keyval, void *extra_state, void *attribute_val_in, void *attribute_val_out,
                       int *flag)
{
    (void)oldcomm, (void)keyval, (void)extra_state;
    *(void **)attribute_val_out = attribute_val_in;
    *flag = 1;
    return MPI_SUCCESS;
}

int abi_copy_attribute(callback_t copy, handle_t object, keyval_handle_t key, void *state, attribute_value_t attribute,
                       void **copy_p, int *wanted_p)
{
    MPI_Copy_function *function = (MPI_Copy_function *)copy.function;
    int handle = (int)abi_handle(handle_kind(object), object), keyval = keyval_to_abi(key);
    if (function == MPIR_Dup_fn)
        return function(handle, keyval, state, attribute.value, copy_p, wanted_p);
    if (copy.proxy)
        return ((copy_proxy_t *)copy.proxy)(function, handle, keyval, state, form_to_abi(attribute.form),
                                            attribute.value, copy_p, wanted_p);
    return function(handle, keyval, state, attribute_seen_from_c(&attribute), copy_p, wanted_p);
}

int abi_delete_attribute(callback_t delete, handle_t object, keyval_handle_t key, void *state,
                         attribute_value_t attribute)
{
    MPI_Delete_function *function = (MPI_Delete_function *)delete.function;
    int handle = (int)abi_handle(handle_kind(object), object), keyval = keyval_to_abi(key);
    if (delete.proxy)
        return ((delete_proxy_t *)delete.proxy)(function, handle, keyval, form_to_abi(attribute.form), attribute.value,
                                                state);
    return function(handle, keyval, attribute_seen_from_c(&attribute), state);
}

static int find(handle_kind_t kind, handle_t handle, object_t **object_p)
{
    return (kind == HANDLE_TYPE ? datatype_get_object : object_get)(kind, handle, object_p);
}

/* Fortran's predefined keys are those of C, which are odd, plus 1. */
static int get(handle_kind_t kind, handle_t handle, int key, void *value, int *flag, form_t form)
{
    object_t *object;
    TRY(find(kind, handle, &object));
    if (kind == HANDLE_COMM && key >= MPI_TAG_UB && key <= MPI_APPNUM + 1 && key % 2 == 0) {
        key--;
    } else if (kind == HANDLE_WINDOW && key >= MPI_WIN_BASE && key <= MPI_WIN_MODEL + 1 && key % 2 == 0) {
        key--;
        form = FORM_ADDRESS_INTEGER;
    }
    return attribute_get(object, keyval_to_core(key), value, flag, form_to_core(form));
}

static int set(handle_kind_t kind, handle_t handle, int key, void *value, form_t form)
{
    object_t *object;
    TRY(find(kind, handle, &object));
    return attribute_set(object, keyval_to_core(key), value, form_to_core(form));
}

int own_Comm_get_attr(MPI_Comm comm, int key, void *value, int *flag)
{
    return get(HANDLE_COMM, comm_to_core(comm), key, value, flag, FORM_POINTER);
}

int own_Win_get_attr(MPI_Win win, int key, void *value, int *flag)
{
    return get(HANDLE_WINDOW, window_to_core(win), key, value, flag, FORM_POINTER);
}

/* The rest is what MPICH's Fortran and C++ libraries call beyond mpi.h. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

EXPORT void MPII_Keyval_set_proxy(int keyval, copy_proxy_t *copy_proxy, delete_proxy_t *delete_proxy)
{
    keyval_set_proxies(keyval_to_core(keyval), (function_t *)copy_proxy, (function_t *)delete_proxy);
}

static int raise_if_failed(call_t call, handle_t handle, int code)
{
    if (code == MPI_SUCCESS)
        return code;
    return errhandler_raise(call, handle_kind(handle) == HANDLE_TYPE ? HANDLE_NULL : handle, code, NULL);
}

#define LANGUAGE_CALLS(Kind, KIND, to_core) \
    EXPORT int MPII_##Kind##_get_attr(int object, int key, void *value, int *flag, form_t form) \
    { \
        handle_t handle = to_core(object); \
        return raise_if_failed(CALL_##Kind##_get_attr, handle, get(KIND, handle, key, value, flag, form)); \
    } \
    EXPORT int MPII_##Kind##_set_attr(int object, int key, void *value, form_t form) \
    { \
        handle_t handle = to_core(object); \
        return raise_if_failed(CALL_##Kind##_set_attr, handle, set(KIND, handle, key, value, form)); \
    }

LANGUAGE_CALLS(Comm, HANDLE_COMM, comm_to_core)
LANGUAGE_CALLS(Type, HANDLE_TYPE, type_to_core)
LANGUAGE_CALLS(Win, HANDLE_WINDOW, window_to_core)
