/* A shim is a library with the name and the ABI of one MPI, which passes each call on to the rank's library. It is the
 * functions that bindings.awk writes, shim.c, callbacks.c, tools.c, and that ABI's folder. These are its conversions:
 * KIND_to_core makes the library's value from the program's, and KIND_to_abi the reverse.
 *
 * They are the same for every ABI, and go by MPI's names. The folder's abi.h includes this file, once it has defined:
 *
 *   - MPI's types, and the MPI_ names of rank/mpi/core/api.h: a handle that the ABI lacks is null;
 *   - ABI_NAME, ABI_PROFILE, LIBRARY_VERSION, STANDARD_ABI_VERSION and _SUBVERSION, LAST_ERROR_CLASS, DUP_FUNCTION,
 *     ALL_PVAR_HANDLES;
 *   - any_handle_t, the C type of a communicator, a window and a datatype;
 *   - created_handle and created_index, between the program's handle and an index;
 *   - handle_to_integer and handle_from_integer, between the program's handle and Fortran's;
 *   - abi_status_bytes, abi_status_cancelled, abi_status_set_count and abi_status_is_ignored;
 *   - own_X, for each function X that it implements itself, on the program's arguments.
 *
 * The folder also defines abi_open and `proxies`, and lists in symbols.def how its functions differ from MPI's. */
#ifndef RMASIM_RANK_ABI_SHIM_H
#define RMASIM_RANK_ABI_SHIM_H

#include "command/assertions.h"
#include "command/command.h"
#include "rank/abi/core.h"

#include <limits.h>

/* For `fail`. */
#define error_new core.error_new

extern const abi_t abi;
extern const call_name_t refused_calls[];

/* Begins the definition of PMPI_X, with MPI_X as its weak alias. Their C names differ, so they do not clash with the
 * declarations and macros of an mpi.h. */
#define MPI_FUNCTION(result, name, parameters) \
    EXPORT result shim_##name parameters __asm__("P" #name); \
    EXPORT __typeof__(shim_##name) weak_##name __asm__(#name) __attribute__((weak, alias("P" #name))); \
    result shim_##name parameters

#define MPI_SYNONYM(name, other) \
    EXPORT __typeof__(shim_##other) shim_##name __asm__("P" #name) __attribute__((alias("P" #other))); \
    EXPORT __typeof__(shim_##other) weak_##name __asm__(#name) __attribute__((weak, alias("P" #other)))

#define EXPORT_AS(name, function) \
    EXPORT __typeof__(function) shim_##name __asm__(#name) __attribute__((alias(#function)))

/* Under each name that a Fortran compiler may give it. */
#define EXPORT_TO_FORTRAN(NAME, name, function) \
    EXPORT_AS(NAME, function); \
    EXPORT_AS(name, function); \
    EXPORT_AS(name##_, function); \
    EXPORT_AS(name##__, function)

/* As RUNTIME_LOCK. */
#define SHIM_LOCK __attribute__((cleanup(shim_unlock), unused)) bool is_locked = core.runtime_lock()

static inline void shim_unlock(const bool *is_locked)
{
    core.runtime_unlock(is_locked);
}

/* How the bindings of other languages want a callback called that has a proxy. Like those of rank/mpi/core/abi.h. */
typedef struct {
    int (*copy_attribute)(callback_t copy, handle_t object, int keyval, void *state, attribute_value_t attribute,
                          void **copy_p, int *wanted_p);
    int (*delete_attribute)(callback_t delete, handle_t object, int keyval, void *state, attribute_value_t attribute);
    int (*handle_error)(callback_t handler, handle_kind_t kind, uintptr_t object, int code);
    void (*reduce)(callback_t operation, void *in, void *inout, int count, MPI_Datatype datatype);
} proxies_t;

extern const proxies_t proxies;

int own_Get_version(int *version, int *subversion);
int own_Abi_get_version(int *major, int *minor);
int own_Get_library_version(char *version, int *length);
int own_Status_c2f(const void *from, void *to);
int own_Status_f2c(const void *from, void *to);
int own_Status_c2f08(const void *from, void *to);
int own_Status_f082c(const void *from, void *to);
int own_Status_f2f08(const void *from, void *to);
int own_Status_f082f(const void *from, void *to);

/* For the functions of MPI_T, which run no error handler. tool_refuse returns the code, if MPI_T is initialized. */
int tool_refuse(int code);
int tool_count(int *count);
int tool_use_pvar(const void *session, const void *handle, bool takes_all);
int own_T_init_thread(int required, int *provided);
int own_T_finalize(void);
int own_T_pvar_session_create(void **session);
int own_T_pvar_session_free(void **session);

/* For the internal functions that bindings call. shim_raise runs the error handler if the code is an error. */
int shim_raise(call_t call, handle_t culprit, int code);
int shim_get_attribute(handle_kind_t kind, handle_t handle, int keyval, void *value, int *flag, value_form_t form);
int shim_set_attribute(handle_kind_t kind, handle_t handle, int keyval, void *value, value_form_t form);

uintptr_t handle_to_abi(handle_kind_t kind, handle_t handle);

/* What a call's result is until the call sets it. */
#define HANDLE_UNSET UINT64_MAX

/* clang-format off */
#define IF_ABI_RETURN_CORE(name) if (value == MPI_##name) return SIM_##name;
#define CASE_CORE_RETURN_ABI(name) case SIM_##name: return MPI_##name;
/* clang-format on */

#define HANDLE_CONVERSIONS(kind, KIND, its_t, null) \
    static inline handle_t kind##_to_core(its_t value) \
    { \
        uintptr_t index = created_index(HANDLE_##KIND, (uintptr_t)value); \
        if (index < MAX_OBJECT_ID) \
            return HANDLE(HANDLE_CREATED, HANDLE_##KIND, index); \
        if (value == (null)) \
            return HANDLE_NULL; \
        PREDEFINED_##KIND##S(IF_ABI_RETURN_CORE); \
        return HANDLE(HANDLE_INVALID, HANDLE_##KIND, (uintptr_t)value); \
    } \
    static inline its_t kind##_to_abi(handle_t handle) \
    { \
        if (handle_origin(handle) == HANDLE_CREATED) \
            return (its_t)created_handle(HANDLE_##KIND, handle_index(handle)); \
        switch (handle) { \
            PREDEFINED_##KIND##S(CASE_CORE_RETURN_ABI); \
        case HANDLE_NULL: \
            return null; \
        default: \
            return (its_t)(intptr_t)handle_index(handle); \
        } \
    }

#define HANDLE_KINDS(X) \
    X(comm, COMM, MPI_Comm, MPI_COMM_NULL) \
    X(group, GROUP, MPI_Group, MPI_GROUP_NULL) \
    X(type, TYPE, MPI_Datatype, MPI_DATATYPE_NULL) \
    X(op, OP, MPI_Op, MPI_OP_NULL) \
    X(info, INFO, MPI_Info, MPI_INFO_NULL) \
    X(window, WINDOW, MPI_Win, MPI_WIN_NULL) \
    X(request, REQUEST, MPI_Request, MPI_REQUEST_NULL) \
    X(message, MESSAGE, MPI_Message, MPI_MESSAGE_NULL) \
    X(errhandler, ERRHANDLER, MPI_Errhandler, MPI_ERRHANDLER_NULL) \
    X(file, FILE, MPI_File, MPI_FILE_NULL) \
    X(session, SESSION, MPI_Session, MPI_SESSION_NULL) \
    X(keyval, KEYVAL, int, MPI_KEYVAL_INVALID)

HANDLE_KINDS(HANDLE_CONVERSIONS)

/* A number that happens to be one of the library's constants must not pass for it. abi_constant is the way back. */
#define CONSTANT_CONVERSION(set, SET) \
    static inline int set##_to_core(int value) \
    { \
        SET##_CONSTANTS(IF_ABI_RETURN_CORE); \
        return is_constant(value) ? INT_MIN : value; \
    }

CONSTANT_CONVERSION(number, NUMBER)
CONSTANT_CONVERSION(rank, RANK)
CONSTANT_CONVERSION(tag, TAG)
CONSTANT_CONVERSION(thread_level, THREAD_LEVEL)
CONSTANT_CONVERSION(split_type, SPLIT_TYPE)
CONSTANT_CONVERSION(lock_type, LOCK_TYPE)
CONSTANT_CONVERSION(order, ORDER)
CONSTANT_CONVERSION(distribution, DISTRIBUTION)
CONSTANT_CONVERSION(darg, DARG)
CONSTANT_CONVERSION(typeclass, TYPECLASS)
CONSTANT_CONVERSION(whence, WHENCE)

#define ACCESS_MODE_IS_SET(name) .name = (modes & MPI_MODE_##name) != 0,
#define ACCESS_MODE_BIT(name) | MPI_MODE_##name

static inline amode_t amode_to_core(int modes)
{
    return (amode_t){ACCESS_MODES(ACCESS_MODE_IS_SET).has_other_bits = modes & ~(0 ACCESS_MODES(ACCESS_MODE_BIT)),
                     .given = modes};
}

static inline int64_t displacement_to_core(MPI_Offset displacement)
{
    return displacement == MPI_DISPLACEMENT_CURRENT ? SIM_DISPLACEMENT_CURRENT : displacement;
}

static inline assertions_t assertions_to_core(int modes)
{
    assertion_modes_t values = ASSERTION_MODES(MPI_MODE_);
    return (assertions_t){assertions_from_modes(values, modes), assertions_are_known(values, modes) ? 0 : modes};
}

static inline void *buffer_to_core(const void *buffer)
{
    if (buffer == MPI_IN_PLACE)
        return SIM_IN_PLACE;
    return buffer == MPI_BOTTOM ? NULL : (void *)buffer;
}

static inline int *weights_to_core(const int *weights)
{
    if (weights == MPI_UNWEIGHTED)
        return SIM_UNWEIGHTED;
    return weights == MPI_WEIGHTS_EMPTY ? SIM_WEIGHTS_EMPTY : (int *)weights;
}

static inline status_t status_to_core(const MPI_Status *status)
{
    return (status_t){.source = rank_to_core(status->MPI_SOURCE),
                      .tag = tag_to_core(status->MPI_TAG),
                      .error = status->MPI_ERROR,
                      .bytes = abi_status_bytes(status),
                      .cancelled = abi_status_cancelled(status)};
}

/* Sets only the parts that were written. */
static inline void status_to_abi(const status_t *own, MPI_Status *status)
{
    if (own->written & STATUS_ENVELOPE) {
        status->MPI_SOURCE = abi_constant(own->source);
        status->MPI_TAG = abi_constant(own->tag);
    }
    if (own->written & STATUS_COUNT)
        abi_status_set_count(status, own->bytes, own->cancelled);
    if (own->written & STATUS_ERROR)
        status->MPI_ERROR = own->error;
}

#endif
