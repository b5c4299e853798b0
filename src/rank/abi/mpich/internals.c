/* What MPICH's Fortran and C++ libraries, of versions 4.0 to 5.0, use beyond the standard. */
#include "rank/abi/mpich/abi.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static const int special_weights[2];
EXPORT int *const MPI_UNWEIGHTED = (int *)&special_weights[0];
EXPORT int *const MPI_WEIGHTS_EMPTY = (int *)&special_weights[1];

/* The Fortran bindings set these. */
EXPORT MPI_Fint *MPI_F_STATUS_IGNORE;
EXPORT MPI_Fint *MPI_F_STATUSES_IGNORE;

EXPORT int *MPIR_C_MPI_UNWEIGHTED;
EXPORT int *MPIR_C_MPI_WEIGHTS_EMPTY;

/* Only their addresses matter. */
EXPORT MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ;
EXPORT MPI_F08_status MPIR_F08_MPI_STATUSES_IGNORE_OBJ[1];
EXPORT int MPIR_F08_MPI_IN_PLACE;
EXPORT int MPIR_F08_MPI_BOTTOM;
EXPORT MPI_F08_status *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
EXPORT MPI_F08_status *MPI_F08_STATUSES_IGNORE = MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

EXPORT struct MPIR_T_pvar_handle_s *const MPI_T_PVAR_ALL_HANDLES = (void *)ALL_PVAR_HANDLES;

EXPORT int MPIR_fortran_true = 1;
EXPORT int MPIR_fortran_false = 0;

/* For mpichversion. */
EXPORT const char MPII_Version_string[] = MPICH_VERSION, MPII_Version_custom[] = PACKAGE_STRING;
EXPORT const char MPII_Version_date[] = "", MPII_Version_ABI[] = "", MPII_Version_configure[] = "";
EXPORT const char MPII_Version_device[] = "", MPII_Version_CC[] = "", MPII_Version_CXX[] = "";
EXPORT const char MPII_Version_F77[] = "", MPII_Version_FC[] = "";

/* Sets the constants of mpi_f08 that a program may have its own, empty, definition of. */
void abi_open(void)
{
    MPIR_C_MPI_UNWEIGHTED = MPI_UNWEIGHTED;
    MPIR_C_MPI_WEIGHTS_EMPTY = MPI_WEIGHTS_EMPTY;
}

/* MPICH's value_form_t. */
typedef enum { FORM_POINTER = 0, FORM_ADDRESS_INTEGER = 1, FORM_INTEGER = 3 } form_t;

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

typedef int copy_proxy_t(function_t *function, int handle, int keyval, void *state, form_t form, void *value,
                         void **copy, int *flag);
typedef int delete_proxy_t(function_t *function, int handle, int keyval, form_t form, void *value, void *state);
typedef void op_proxy_t(void *in, void *inout, int count, MPI_Datatype datatype, function_t *function);
typedef void errhandler_proxy_t(int cxx_kind, void *handle, int *code, function_t *function);

static int copy_by_proxy(callback_t copy, handle_t object, int keyval, void *state, attribute_value_t attribute,
                         void **copy_p, int *wanted_p)
{
    return ((copy_proxy_t *)copy.proxy)(copy.function, (int)handle_to_abi(handle_kind(object), object), keyval, state,
                                        form_to_abi(attribute.form), attribute.value, copy_p, wanted_p);
}

static int delete_by_proxy(callback_t delete, handle_t object, int keyval, void *state, attribute_value_t attribute)
{
    return ((delete_proxy_t *)delete.proxy)(delete.function, (int)handle_to_abi(handle_kind(object), object), keyval,
                                            form_to_abi(attribute.form), attribute.value, state);
}

static int handle_error_by_proxy(callback_t handler, handle_kind_t kind, uintptr_t object, int code)
{
    enum { CXX_COMM, CXX_FILE, CXX_WINDOW };
    if (!handler.function)
        return code; /* which the C++ bindings throw */
    int cxx_kind = kind == HANDLE_WINDOW ? CXX_WINDOW : kind == HANDLE_FILE ? CXX_FILE : CXX_COMM;
    ((errhandler_proxy_t *)handler.proxy)(cxx_kind, &object, &code, handler.function);
    return MPI_SUCCESS; /* or they would raise it again */
}

static void reduce_by_proxy(callback_t operation, void *in, void *inout, int count, MPI_Datatype datatype)
{
    ((op_proxy_t *)operation.proxy)(in, inout, count, datatype, operation.function);
}

const proxies_t proxies = {copy_by_proxy, delete_by_proxy, handle_error_by_proxy, reduce_by_proxy};

static void set_proxy(callback_t *callback, function_t *proxy)
{
    if (callback)
        callback->proxy = proxy;
}

static void set_fortran(callback_t *callback)
{
    if (callback)
        callback->is_fortran = true;
}

EXPORT void MPII_Keyval_set_proxy(int keyval, function_t *copy_proxy, function_t *delete_proxy)
{
    SHIM_LOCK;
    keyval_callbacks_t *callbacks = core.keyval_callbacks(keyval_to_core(keyval));
    if (callbacks) {
        callbacks->copy.proxy = copy_proxy;
        callbacks->delete.proxy = delete_proxy;
    }
}

EXPORT void MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, function_t *proxy)
{
    SHIM_LOCK;
    set_proxy(core.errhandler_callback(errhandler_to_core(errhandler)), proxy);
}

EXPORT void MPII_Op_set_cxx(MPI_Op op, function_t *proxy)
{
    SHIM_LOCK;
    set_proxy(core.op_callback(op_to_core(op)), proxy);
}

EXPORT void MPII_Errhandler_set_fc(MPI_Errhandler errhandler)
{
    SHIM_LOCK;
    set_fortran(core.errhandler_callback(errhandler_to_core(errhandler)));
}

EXPORT void MPII_Op_set_fc(MPI_Op op)
{
    SHIM_LOCK;
    set_fortran(core.op_callback(op_to_core(op)));
}

EXPORT void MPII_Grequest_set_lang_f77(MPI_Request request)
{
    SHIM_LOCK;
    core.grequest_set_fortran(request_to_core(request));
}

EXPORT int MPIR_Dup_fn(MPI_Comm oldcomm, int keyval, void *extra_state, void *attribute_val_in, void *attribute_val_out,
                       int *flag)
{
    (void)oldcomm, (void)keyval, (void)extra_state;
    *(void **)attribute_val_out = attribute_val_in;
    *flag = 1;
    return MPI_SUCCESS;
}

/* Fortran's predefined keys are those of C, which are odd, plus 1. */
static int get(handle_kind_t kind, handle_t handle, int key, void *value, int *flag, form_t form)
{
    if (kind == HANDLE_COMM && key >= MPI_TAG_UB && key <= MPI_APPNUM + 1 && key % 2 == 0) {
        key--;
    } else if (kind == HANDLE_WINDOW && key >= MPI_WIN_BASE && key <= MPI_WIN_MODEL + 1 && key % 2 == 0) {
        key--;
        form = FORM_ADDRESS_INTEGER;
    }
    return shim_get_attribute(kind, handle, key, value, flag, form_to_core(form));
}

int own_Comm_get_attr(MPI_Comm comm, int key, void *value, int *flag)
{
    return get(HANDLE_COMM, comm_to_core(comm), key, value, flag, FORM_POINTER);
}

int own_Win_get_attr(MPI_Win win, int key, void *value, int *flag)
{
    return get(HANDLE_WINDOW, window_to_core(win), key, value, flag, FORM_POINTER);
}

#define LANGUAGE_CALLS(Kind, KIND, to_core) \
    EXPORT int MPII_##Kind##_get_attr(int object, int key, void *value, int *flag, form_t form) \
    { \
        handle_t handle = to_core(object); \
        core.binding_require_running(&abi, CALL_##Kind##_get_attr); \
        return shim_raise(CALL_##Kind##_get_attr, handle, get(KIND, handle, key, value, flag, form)); \
    } \
    EXPORT int MPII_##Kind##_set_attr(int object, int key, void *value, form_t form) \
    { \
        handle_t handle = to_core(object); \
        core.binding_require_running(&abi, CALL_##Kind##_set_attr); \
        return shim_raise(CALL_##Kind##_set_attr, handle, \
                          shim_set_attribute(KIND, handle, key, value, form_to_core(form))); \
    }

LANGUAGE_CALLS(Comm, HANDLE_COMM, comm_to_core)
LANGUAGE_CALLS(Type, HANDLE_TYPE, type_to_core)
LANGUAGE_CALLS(Win, HANDLE_WINDOW, window_to_core)

/* The bindings raise their own errors through these. A program has none of the objects that they take. */
EXPORT int MPIR_Err_create_code(int last_code, int is_fatal, const char *function, int line, int class, ...)
{
    (void)last_code, (void)is_fatal, (void)function, (void)line;
    return class;
}

EXPORT int MPIR_Err_return_comm(void *object, const char *function, int code)
{
    (void)object, (void)function;
    core.binding_use_abi(&abi);
    return shim_raise(CALL_NONE, HANDLE_NULL, code);
}

EXPORT_AS(MPIR_Err_return_comm_create_from_group, MPIR_Err_return_comm);
EXPORT_AS(MPIR_Err_return_file, MPIR_Err_return_comm);
EXPORT_AS(MPIR_Err_return_group, MPIR_Err_return_comm);
EXPORT_AS(MPIR_Err_return_session, MPIR_Err_return_comm);
EXPORT_AS(MPIR_Err_return_session_init, MPIR_Err_return_comm);
EXPORT_AS(MPIR_Err_return_win, MPIR_Err_return_comm);
